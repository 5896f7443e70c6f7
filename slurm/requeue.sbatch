#!/bin/bash
# A run that may outlast its time limit, or be preempted. It saves a checkpoint, goes back into the
# queue, and resumes, until it is done. cpu-nodes.sbatch and gpu-node.sbatch explain the rest.
#
#   sbatch slurm/requeue.sbatch jobs/standardize.rf input=run7.h5 output=clean.h5
#
# For GPUs, add --ntasks-per-node=4 --gpus-per-node=4 before the script's name.
#
#SBATCH --job-name=riffle
#SBATCH --output=riffle-%j.log
#SBATCH --time=04:00:00
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#
# The ranks get SIGUSR1 two minutes before the limit. Allow more if a checkpoint takes longer, and
# keep the limit well above it.
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

set -euo pipefail
: "${1:?usage: sbatch requeue.sbatch JOB [name=value ...] [riffle options]}"

# Every node must see this folder. A requeued job keeps its number.
export RIFFLE_CHECKPOINT=${RIFFLE_CHECKPOINT:-riffle-$SLURM_JOB_ID.checkpoint}

mpi=${RIFFLE_MPI:-$(srun --mpi=list 2>&1 | awk 'NF < 3 && $NF ~ /^pmi/ { print $NF }' | sort | tail -n 1 || true)}

# If srun killed the other ranks when the first exits, their exit codes would hide the 75. Riffle
# itself ends a run that has lost a rank.
status=0
srun --mpi="${mpi:-pmix}" --kill-on-bad-exit=0 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "${RIFFLE:-riffle}" run "$@" || status=$?

# 75 means "stopped with a checkpoint". On scancel, Slurm ends this script too, so it gets no further.
if ((status == 75)); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
