#!/usr/bin/env bash
# A short version of the stress trials.
set -euo pipefail

python3 bench/stress.py signals --runs 30
python3 bench/stress.py crowd --runs 12
python3 bench/stress.py user --runs 12
python3 bench/stress.py disk --runs 8
