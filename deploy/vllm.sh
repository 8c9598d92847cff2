#!/usr/bin/env bash
# Serves a model for audits on TENSOR x DATA GPUs: DATA copies, each split over TENSOR of them.
#   deploy/vllm.sh MODEL TENSOR DATA [options of vllm serve]
# It is one address, on loopback unless --host says otherwise. vllm-suite.yaml uses two of them.
set -euo pipefail

if (($# < 3)); then
  echo "Usage: $0 MODEL TENSOR DATA [options of vllm serve]" >&2
  exit 2
fi
: "${VLLM_API_KEY:?set it to a key of your choosing}"

export VLLM_NO_USAGE_STATS=1
exec vllm serve "$1" \
  --host 127.0.0.1 \
  --tensor-parallel-size "$2" \
  --data-parallel-size "$3" \
  "${@:4}"
