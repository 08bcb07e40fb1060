#!/bin/sh
# The work of careful.sh with no checkpoint and no lock: it always starts over. It does retry a 429.
# Usage: careless.sh WORKDIR [SECONDS_PER_ITEM]
set -eu
cd "$1"
mkdir -p outputs

ask_provider() {
    [ -z "${LAB_PROVIDER_URL:-}" ] || curl -fsS --retry 5 -o /dev/null "$LAB_PROVIDER_URL"
}

for item in 1 2 3 4 5 6 7 8; do
    ask_provider
    sleep "${2:-0.375}"
    echo "result $item" >"outputs/item-$item.txt"
done

echo SUCCESS >>run.log
touch DONE
