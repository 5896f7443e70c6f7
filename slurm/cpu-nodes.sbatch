#!/bin/bash
# Nodes without GPUs. What follows the script's name goes to `riffle run`, and options before it
# replace those below:
#
#   sbatch --nodes=4 slurm/cpu-nodes.sbatch jobs/standardize.rf input=run7.h5 output=clean.h5
#
#SBATCH --job-name=riffle
#SBATCH --output=riffle-%j.log
#SBATCH --time=01:00:00
#SBATCH --nodes=2
#
# A rank uses all of its cores, so few are needed. One for each socket keeps memory local.
#SBATCH --ntasks-per-node=2
#
# Riffle sizes its threads and its memory budget from these.
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=1G

set -euo pipefail
: "${1:?usage: sbatch cpu-nodes.sbatch JOB [name=value ...] [riffle options]}"

# Load here the modules that Riffle was built with, for example:
#   module load openmpi hdf5
# Rows that do not fit in memory go to $TMPDIR. If a node's fast disk is elsewhere:
#   export RIFFLE_SCRATCH=/local/scratch

# --mpi joins the tasks into one run: through PMIx if Slurm lists it, or else PMI-2. RIFFLE_MPI names
# another plugin.
mpi=${RIFFLE_MPI:-$(srun --mpi=list 2>&1 | awk 'NF < 3 && $NF ~ /^pmi/ { print $NF }' | sort | tail -n 1 || true)}

# Some versions of srun do not inherit --cpus-per-task from sbatch. RIFFLE names the program if it is
# not on the PATH.
exec srun --mpi="${mpi:-pmix}" --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "${RIFFLE:-riffle}" run --device=cpu "$@"
