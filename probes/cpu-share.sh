#!/usr/bin/env bash
# Spins for a second or so, and prints the share of one core that it got, to the nearest 5%.
set -euo pipefail
export LC_ALL=C

spin() {
    local until=$((SECONDS + 2))
    while ((SECONDS < until)); do :; done
}

TIMEFORMAT=%P
percent=$({ time spin; } 2>&1)
echo "$(((${percent%.*} + 2) / 5 * 5))% of a core"
