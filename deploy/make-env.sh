#!/usr/bin/env bash
# Writes the .env that compose.yaml reads, with new passwords.
set -euo pipefail
cd "$(dirname "$0")"

if [[ -e .env ]]; then
  echo "$PWD/.env exists already, and Postgres keeps the password that it first saw." >&2
  exit 1
fi
umask 077
{
  for name in {REDIS,POSTGRES,ASSAY_FLOWER}_PASSWORD ASSAY_DASHBOARD_TOKEN ASSAY_HASH_SECRET; do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
  done
  ((EUID == 0)) || echo "USER_ID=$EUID"
} >.env
echo "Wrote $PWD/.env"
