#!/bin/sh
# Scores in four array tasks. Submit it from a checkout that every node sees, on a file system
# with working locks. Arguments after the directory go to `truekill score`.
#
#   sbatch --wait slurm.sbatch ../shards
#   truekill merge ../shards/* --out ../merged && truekill report ../merged --gate
#
#SBATCH --job-name=truekill
#SBATCH --array=1-4
#SBATCH --cpus-per-task=1
#SBATCH --output=../truekill-%A-%a.log

results=${1:?name a directory outside the checkout for the archives}
shift

# With --jobs, a task works in scratch copies, and the others need not wait for the checkout.
truekill score --shard auto --jobs 1 --out "$results/$SLURM_ARRAY_TASK_ID" "$@"
status=$?

# A finding (2) or a missing verdict (3) is for the merged archive to tell.
case $status in 0 | 2 | 3) ;; *) exit $status ;; esac
