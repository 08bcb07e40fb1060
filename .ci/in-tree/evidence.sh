#!/usr/bin/env bash
# The committed slices hold to their archives, and the project's own mutants still apply.
set -euo pipefail

"$TRUEKILL" verify slices/*/
"$TRUEKILL" check --allow-dirty
