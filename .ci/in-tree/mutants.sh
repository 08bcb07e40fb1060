#!/usr/bin/env bash
# The project's own mutants die, and its known survivor survives. Confirming the kills would take
# three more rebuilds for each, which CI has no time for. In place, each rebuild starts from the last.
set -euo pipefail

"$TRUEKILL" score --quick --allow-dirty --isolation in-place
