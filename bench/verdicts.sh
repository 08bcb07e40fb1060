#!/usr/bin/env bash
# The simulation behind the figures in docs/verdicts.md. It is seeded, so they come out the same
# on any machine, and it fails if one of them misses its limit.
#
#   bench/verdicts.sh [TRIALS [FILTER]]    default: 100000 trials of every case
set -euo pipefail
cd "$(dirname "$0")/.."

# Only this crate needs optimising, so the dependencies are those that `cargo test` has built.
TRUEKILL_TRIALS=${1:-100000} cargo test --lib --config 'profile.dev.package.truekill.opt-level=2' \
    -- --nocapture "schedule::tests::simulation::${2:-}"
