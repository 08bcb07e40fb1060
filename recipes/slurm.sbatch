#!/bin/sh
# Scores in four array tasks. Submit it from a checkout that every node sees, on a file system
# with working locks. Arguments after the directory go to `truekill score`.
#
#   sbatch --wait slurm.sbatch ../shards
#   truekill merge ../shards/* --out ../merged && truekill report ../merged --gate
#
# To run a lost task again: sbatch --array=3 slurm.sbatch ../shards
# For another number of shards: SHARDS=8 sbatch --array=1-8 slurm.sbatch ../shards
#
#SBATCH --job-name=truekill
#SBATCH --array=1-4
#SBATCH --cpus-per-task=1
#SBATCH --output=../truekill-%A-%a.log

results=${1:?name a directory outside the checkout for the archives}
shift

# The number of shards is not taken from the array, which has fewer tasks when some are resubmitted.
shard=$SLURM_ARRAY_TASK_ID/${SHARDS:-4}
archive=$results/$SLURM_ARRAY_TASK_ID
[ ! -e "$archive" ] || { echo "$archive exists. Remove it to run shard $shard again." >&2; exit 1; }

# Hidden until it is whole, so that a task that is requeued or resubmitted starts clean.
mkdir -p "$results" && draft=$(mktemp -d "$results/.$SLURM_ARRAY_TASK_ID-XXXXXX") || exit 1

# With --jobs, a task need not wait for the others to be done with the checkout.
truekill score --shard "$shard" --jobs 1 --out "$draft/archive" "$@"
status=$?

# A finding (2) or a missing verdict (3) is for the merged archive to tell.
case $status in 0 | 2 | 3) ;; *) exit $status ;; esac
mv -T "$draft/archive" "$archive" && rmdir "$draft"
