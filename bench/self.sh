#!/usr/bin/env bash
# Scores generated mutants of truekill's core against its unit tests. The survivors that have a
# reason are in truekill.toml. Arguments go to `truekill score`; the binary is $TRUEKILL.
set -euo pipefail
truekill=$(realpath "${TRUEKILL:-target/release/truekill}")
cd "$(dirname "$0")/.."

modules=()
for module in archive mutant runner schedule stats workspace; do
    modules+=(--file "src/$module")
done
# Every survivor would meet these slow tests, and the last four are those of other modules.
skipped=()
for name in simulation a_failure_amid chunking_and generate:: process:: repo:: report::; do
    skipped+=(--skip "$name")
done

# The tests take less time than optimising them would, and a kill needs no smallest input.
export CARGO_PROFILE_DEV_OPT_LEVEL=0 PROPTEST_MAX_SHRINK_ITERS=0
# Each mutant of a constant would need a build of its own. The other two end the test binary before
# its first test, so they get no verdict here; tests/cli/safety detects them.
excluded='^([A-Z_]+-|guardian_main-body-36765c8e|helper_main-body-8e22602e)'
exec "$truekill" score --generated --min-score 90 --exclude-re "$excluded" "${modules[@]}" "$@" \
    -- cargo test --lib -- "${skipped[@]}"
