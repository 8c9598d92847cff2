# An audit by one model on two nodes of eight GPUs. On each node, with VLLM_API_KEY set:
#   deploy/vllm.sh Qwen/Qwen3-32B 2 4 --host ITS_PRIVATE_ADDRESS --reasoning-parser qwen3
# Where the audit worker runs, set VLLM_API_KEY too, and allow it to go to both:
#   ASSAY_KEY_ADDRESSES=VLLM_API_KEY=http://gpu-1:8000,VLLM_API_KEY=http://gpu-2:8000
suite: vllm-audit
datasets:
  - {name: tickets, train: ../suites/data/tickets.csv, text: [subject, body], label: queue}
audits:
  - model: openai:Qwen/Qwen3-32B
    base_url: [http://gpu-1:8000/v1, http://gpu-2:8000/v1]
    api_key_env: VLLM_API_KEY
    concurrency: 64
    rows: 1000
    price: 0
