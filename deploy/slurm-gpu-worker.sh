#!/usr/bin/env bash
# Joins a node's GPUs to a fleet until the job ends. With `assay` on the PATH:
#   sbatch --gpus-per-node=8 deploy/slurm-gpu-worker.sh SETTINGS [--gpus-per-worker 2]
# SETTINGS is a copy of assay.env.example. Add --array=1-4 for four nodes.
#
#SBATCH --job-name=assay-gpu
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-gpu=4
#SBATCH --mem-per-gpu=32G
#SBATCH --time=08:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:TERM@600
set -euo pipefail

set -a
# shellcheck source=/dev/null
source "${1:?give the file of settings as the first argument}"
set +a
: "${ASSAY_ARTIFACTS_URL:?must name a store that the whole fleet can reach}"
: "${CUDA_VISIBLE_DEVICES:?Slurm gave this job no GPU}"

# With exec, the worker itself gets the signal ten minutes before the end, and finishes its units.
exec assay worker --pool=gpu "${@:2}"
