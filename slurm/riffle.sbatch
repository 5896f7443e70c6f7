#!/bin/bash
# Runs a Riffle job with one rank on each GPU. What follows the script's name goes to `riffle run`:
#
#   sbatch slurm/riffle.sbatch jobs/standardize.rf input=run7.h5 output=clean.h5
#
# Options before the script's name replace those below. For 4 nodes of 8 GPUs:
#
#   sbatch --nodes=4 --ntasks-per-node=8 --gpus-per-node=8 slurm/riffle.sbatch ...
#
#SBATCH --job-name=riffle
#SBATCH --output=riffle-%j.log
#SBATCH --time=01:00:00
#SBATCH --nodes=1
#
# Keep these two equal. Ask for GPUs by node, not by task: a rank that is shown only its own GPU
# cannot reach the others directly through NCCL. On CPU nodes, delete the GPU line.
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#
# Riffle sizes its threads and its memory budget from these. Cores do the reading, so GPU runs
# need them too.
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G

set -euo pipefail

if (($# == 0)); then
    echo "usage: sbatch riffle.sbatch JOB [name=value ...] [riffle options]" >&2
    exit 2
fi

# Load here the modules that Riffle was built with, for example:
#   module load openmpi hdf5 cuda nccl
# Rows that do not fit in memory go to $TMPDIR. If a node's fast disk is elsewhere:
#   export RIFFLE_SCRATCH=/local/scratch

# Without --mpi=pmix, each task would run the whole job by itself. Some versions of srun do not
# inherit --cpus-per-task from sbatch. RIFFLE names the program if it is not on the PATH.
exec srun --mpi=pmix --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "${RIFFLE:-riffle}" run "$@"
