#!/usr/bin/env bash
# A sample of Python's generated mutants gets the verdicts that `git apply` and plain pytest give.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 bench/python_packages.py agreement --work "$work" --sample 8 itsdangerous
