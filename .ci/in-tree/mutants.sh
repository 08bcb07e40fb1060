#!/usr/bin/env bash
# Some of the project's own mutants die. Each costs a build of the unit tests, so CI has no time for
# all; evidence.sh shows that the rest still apply.
set -euo pipefail

"$TRUEKILL" score --allow-dirty red-test-excused unchained-links
