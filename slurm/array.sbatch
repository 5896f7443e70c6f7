#!/bin/bash
# One small run for each line of a list, such as each input file. Task N takes line N. In the
# arguments, {} stands for that line, and {name} for it without its folder and extension:
#
#   ls raw/*.h5 >files.txt
#   sbatch --array="1-$(wc -l <files.txt)%20" slurm/array.sbatch files.txt \
#       jobs/standardize.rf 'input={}' 'output=clean/{name}.h5'
#
# %20 lets 20 run at a time. To treat the files as one array instead, give one run input=@files.txt.
#
#SBATCH --job-name=riffle
#SBATCH --output=riffle-%A-%a.log
#SBATCH --time=00:30:00
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#
# For a GPU each, remove one # here:
##SBATCH --gpus-per-node=1

set -euo pipefail
: "${2:?usage: sbatch --array=1-N array.sbatch LIST JOB [name=value ...] [riffle options]}"
number=${SLURM_ARRAY_TASK_ID:?submit this script with --array=1-N}

line=
((number == 0)) || line=$(sed -n "${number}p" <"$1")
: "${line:?$1 has no line $number}"
name=${line##*/}
name=${name%.*}

arguments=()
for argument in "${@:2}"; do
    argument=${argument//'{name}'/"$name"}
    arguments+=("${argument//'{}'/"$line"}")
done

# One rank needs neither srun nor MPI. RIFFLE names the program if it is not on the PATH.
exec "${RIFFLE:-riffle}" run "${arguments[@]}"
