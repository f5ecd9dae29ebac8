#!/bin/bash
# Sweeps strong and weak scaling from one rank to the whole allocation. From the source tree, with
# cairn-bench on the PATH:
#
#   sbatch --nodes=16 --ntasks-per-node=32 bench/scaling.sbatch DIRECTORY [FLAGS OF scaling.py]
#
# DIRECTORY is on the file system to measure, and every node sees it. Ranks go to the nodes in turn,
# so each doubling adds nodes until all are in use. The strong sweep's fields are 4 GiB in all, and
# one rank holds them twice; the weak sweep's are 512 MiB for each rank, also held twice.
# Afterwards, draw the results with: bench/plot.py scaling-JOB/scaling.json scaling.png
#
#SBATCH --job-name=cairn-scaling
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=16
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=01:00:00
#SBATCH --output=scaling-%j.log
set -euo pipefail

if [ $# -lt 1 ]; then
    echo "usage: sbatch bench/scaling.sbatch DIRECTORY [FLAGS OF scaling.py]" >&2
    exit 2
fi

# Slurm runs a copy of this file, so the script is found from where the job was submitted.
exec python3 "$SLURM_SUBMIT_DIR/bench/scaling.py" \
    --bench cairn-bench \
    --launcher "srun --ntasks={ranks} --distribution=cyclic --kill-on-bad-exit" \
    --max-ranks "$SLURM_NTASKS" \
    --strong-size 512 \
    --weak-size 256 \
    --output "scaling-$SLURM_JOB_ID" \
    --no-plot \
    "$@"
