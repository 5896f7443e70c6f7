#!/bin/bash
# One node, with a rank on each GPU. What follows the script's name goes to `riffle run`, and options
# before it replace those below:
#
#   sbatch --account=lab --partition=gpu --time=4:00:00 slurm/gpu-node.sbatch \
#       jobs/standardize.rf input=run7.h5 output=clean.h5
#
#SBATCH --job-name=riffle
#SBATCH --output=riffle-%j.log
#SBATCH --time=01:00:00
#SBATCH --nodes=1
#
# Keep these two equal. Ask for GPUs by node, not by task: a rank that is shown only its own GPU
# cannot reach the others directly through NCCL.
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#
# Riffle sizes its threads and its memory budget from these. Cores do the reading and decoding, so
# GPU runs need them too.
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G

set -euo pipefail
: "${1:?usage: sbatch gpu-node.sbatch JOB [name=value ...] [riffle options]}"

# Load here the modules that Riffle was built with, for example:
#   module load openmpi hdf5 cuda nccl
# Rows that do not fit in memory go to $TMPDIR. If a node's fast disk is elsewhere:
#   export RIFFLE_SCRATCH=/local/scratch

# --mpi joins the tasks into one run: through PMIx if Slurm lists it, or else PMI-2. RIFFLE_MPI names
# another plugin.
mpi=${RIFFLE_MPI:-$(srun --mpi=list 2>&1 | awk 'NF < 3 && $NF ~ /^pmi/ { print $NF }' | sort | tail -n 1 || true)}

# Some versions of srun do not inherit --cpus-per-task from sbatch. RIFFLE names the program if it is
# not on the PATH. With --device=cuda, a GPU that cannot be used is an error, not a slow run.
exec srun --mpi="${mpi:-pmix}" --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "${RIFFLE:-riffle}" run --device=cuda "$@"
