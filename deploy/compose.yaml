# A fleet on one host. Run make-env.sh first; docs/deploy.md has the rest.
name: assay

x-settings: &settings
  ASSAY_BROKER_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env.sh}@redis:6379/0
  ASSAY_DATABASE_URL: postgresql://assay:${POSTGRES_PASSWORD:?run deploy/make-env.sh}@postgres/assay
  ASSAY_ARTIFACTS_URL: /artifacts

x-hashing: &hashing # Not for the pages, which need no secret.
  <<: *settings
  ASSAY_HASH_SECRET: ${ASSAY_HASH_SECRET:-}

x-assay: &assay
  image: assay
  pull_policy: never # It is built below. An image of that name in a registry is a stranger's.
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: *hashing
  depends_on:
    redis: {condition: service_healthy}
    postgres: {condition: service_healthy}

x-worker: &worker
  <<: *assay
  restart: unless-stopped
  stop_grace_period: 10m # On SIGTERM a worker finishes its units.
  volumes: ["artifacts:/artifacts", "cache:/cache"]

x-worker-health: &worker-health
  interval: 1m
  timeout: 30s
  start_period: 2m

services:
  redis:
    image: redis:7.4-alpine
    command: [redis-server, /etc/redis.conf]
    configs: [{source: redis, target: /etc/redis.conf}]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env.sh}
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  postgres:
    image: postgres:17-alpine
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: assay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env.sh}
    volumes: ["ledger:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, which is closed while the database is being created.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=assay]
      interval: 5s
      start_period: 1m

  cpu:
    <<: *worker
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [EXTRAS, USER_ID]
    command: [worker, --pool=cpu]
    healthcheck:
      <<: *worker-health
      test: [CMD, assay, worker, --pool=cpu, --check]

  gpu:
    <<: *worker
    profiles: [gpu]
    command: [worker, --pool=gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
    healthcheck:
      <<: *worker-health
      test: [CMD, assay, worker, --pool=gpu, --check]

  audit:
    <<: *worker
    command: [worker, --pool=audit]
    env_file: [{path: audit.env, required: false}] # Only this worker gets the providers' keys.
    healthcheck:
      <<: *worker-health
      test: [CMD, assay, worker, --pool=audit, --check]

  flower:
    <<: *assay
    command: [flower, --address=0.0.0.0, --port=5555]
    environment:
      <<: *settings
      ASSAY_FLOWER_PASSWORD: ${ASSAY_FLOWER_PASSWORD:?run deploy/make-env.sh}
    ports: ["127.0.0.1:5555:5555"]
    restart: unless-stopped
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:5555/healthcheck")
      start_period: 1m

  dashboard:
    <<: *assay
    command: [serve, --address=0.0.0.0, --port=8400]
    environment:
      <<: *settings
      ASSAY_DASHBOARD_TOKEN: ${ASSAY_DASHBOARD_TOKEN:?run deploy/make-env.sh}
    ports: ["127.0.0.1:8400:8400"]
    volumes: ["artifacts:/artifacts:ro"]
    restart: unless-stopped
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8400/healthcheck")
      start_period: 1m

  # The command itself, in the folder that you are in: docker compose run --rm assay submit SUITE
  assay:
    <<: *assay
    profiles: [command]
    volumes: ["artifacts:/artifacts", "cache:/cache", "${PWD}:/work"]

configs:
  redis: # A file, because a command line is there for every user of the host to read.
    content: |
      requirepass ${REDIS_PASSWORD:?run deploy/make-env.sh}
      maxmemory-policy noeviction
      save ""

volumes:
  artifacts:
  cache:
  ledger:
