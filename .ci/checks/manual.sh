#!/usr/bin/env bash
# The walk-throughs do what they say.
set -euo pipefail

python3 .ci/transcripts.py docs/generated.md docs/survivors.md docs/score.md docs/rate.md docs/reports.md docs/runners.md
