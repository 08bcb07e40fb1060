#!/usr/bin/env bash
# The last step of action.yml.
set -euo pipefail

archive=$(mktemp -d "$RUNNER_TEMP/truekill.XXXXXX")/archive
echo "archive=$archive" >> "$GITHUB_OUTPUT"

# xargs honours quotes and expands nothing, so a branch's name in `args` cannot run as code.
xargs -r printf '%s\0' <<< "${INPUT_ARGS//$'\n'/ }" > "$archive.args"
mapfile -d '' args < "$archive.args"

status=0
if [ -n "$INPUT_MERGE" ]; then
    truekill merge "$INPUT_MERGE"/*/ --out "$archive" || status=$?
else
    truekill "$INPUT_COMMAND" --out "$archive" ${INPUT_SHARD:+--shard "$INPUT_SHARD"} "${args[@]}" || status=$?
fi

# A finding (2) and a missing verdict (3) are in the archive. Anything else left nothing to report.
[[ $status == [023] ]] || exit "$status"
[ -n "$INPUT_SHARD" ] || truekill report "$archive" --format github --gate
