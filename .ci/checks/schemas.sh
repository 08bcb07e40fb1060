#!/usr/bin/env bash
# Every command runs, and what it prints or archives fits the schema that truekill gives for it.
set -euo pipefail

python3 "$(dirname "$0")/../tour.py"
