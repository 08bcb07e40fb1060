#!/usr/bin/env bash
# Times a whole rehearsal with --jobs 4 against one plain run of the same job: 8 items, 3 seconds
# of sleep. The two alternate. Fails if the ratio of their medians is over 6.
# Usage: TRUEKILL=path/to/truekill bench/rehearse.sh [ROUNDS]
set -euo pipefail
truekill=$(realpath "${TRUEKILL:-target/release/truekill}")
jobs=$(realpath "$(dirname "$0")/../examples/jobs")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

TIMEFORMAT=%R
timed() { { time "${@:2}" >log 2>&1; } 2>>"$1" || { cat log >&2; exit 1; }; }
median() { sort -n "$1" | awk '{ t[NR] = $1 } END { print (t[int((NR + 1) / 2)] + t[int(NR / 2) + 1]) / 2 }'; }

for round in $(seq "${1:-5}"); do
    mkdir "plain-$round"
    timed plain env -u LAB_PROVIDER_URL "$jobs/careful.sh" "plain-$round"
    timed rehearsal "$truekill" rehearse --project "$jobs" --expect-outputs 8 --jobs 4 \
        --out "archive-$round" -- ./careful.sh '{workdir}'
done

awk -v plain="$(median plain)" -v rehearsal="$(median rehearsal)" 'BEGIN {
    printf "plain run %.2f s, rehearsal %.2f s: %.2f times\n", plain, rehearsal, rehearsal / plain
    exit rehearsal > 6 * plain
}'
