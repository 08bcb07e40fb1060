#!/bin/sh
# Runs N shards from one checkout with GNU parallel, merges them, and exits as the whole run would.
#
#   parallel.sh 4 ../results score --since origin/main
set -eu
usage='usage: parallel.sh N NEW_DIRECTORY score|rate [ARGUMENT...]'
shards=${1:?$usage} results=${2:?$usage} command=${3:?$usage}
shift 3
mkdir "$results"

# parallel counts a shard with a survivor as failed. The merge names any shard that truly did.
seq "$shards" | parallel -q truekill "$command" --jobs 1 --shard "{}/$shards" --out "$results/shards/{}" "$@" >&2 || true

truekill merge "$results"/shards/* --out "$results/merged" > /dev/null || [ $? = 3 ]
truekill report "$results/merged" --gate
