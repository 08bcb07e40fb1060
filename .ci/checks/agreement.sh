#!/usr/bin/env bash
# A sample of generated mutants gets the verdicts that `git apply` and plain `cargo test` give.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 bench/agreement.py --work "$work" --crate strsim --same 8 --added 8
