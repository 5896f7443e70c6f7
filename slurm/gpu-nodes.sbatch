#!/bin/bash
# Several nodes, with a rank on each GPU. gpu-node.sbatch explains what is not explained here.
#
#   sbatch --nodes=8 slurm/gpu-nodes.sbatch jobs/standardize.rf 'input=snap.*.h5' output=clean.h5
#
# Every node must see the inputs and the output's folder. One file limits the speed of writing, so
# give a large output shards=N in the job.
#
#SBATCH --job-name=riffle
#SBATCH --output=riffle-%j.log
#SBATCH --time=01:00:00
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G

set -euo pipefail
: "${1:?usage: sbatch gpu-nodes.sbatch JOB [name=value ...] [riffle options]}"

# If NCCL picks the wrong network, name the right one:
#   export NCCL_SOCKET_IFNAME=ib0
export NCCL_DEBUG=${NCCL_DEBUG:-WARN}

mpi=${RIFFLE_MPI:-$(srun --mpi=list 2>&1 | awk 'NF < 3 && $NF ~ /^pmi/ { print $NF }' | sort | tail -n 1 || true)}
launch=(srun --mpi="${mpi:-pmix}" --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}")

# A few seconds that put each rank's GPU and libraries in the log, try NCCL between the nodes, and
# end the job here if a node is unfit.
"${launch[@]}" "${RIFFLE:-riffle}" doctor --device=cuda >&2

exec "${launch[@]}" "${RIFFLE:-riffle}" run --device=cuda "$@"
