#!/usr/bin/env bash
# Fuzzes each target for SECONDS, one on each core. Exits 2 if any input fails.
set -euo pipefail
seconds=${1:?usage: fuzz/run.sh SECONDS [TARGET...]}
shift
[ $# -gt 0 ] || set -- patch output archive signoff
cd "$(dirname "$0")/.."
work=$PWD/fuzz/target
fuzzer=("$work/debug/truekill-fuzz" -timeout=10 -rss_limit_mb=2048)

# Each of these writes its target's first inputs into the folder $1.
seed_patch() {
    cp fuzz/seeds/patch/* mutants/*.patch examples/*/mutants/*.patch "$1"
}

seed_output() {
    local case runner status
    for case in tests/data/runner-outputs/*/*; do
        runner=$(basename "${case%/*}")
        status=$(sed -n 's/.*"exit": *\([0-9]*\).*/\1/p' "$case/expected.json")
        {
            echo "$runner ${status:-134}"
            cat "$case/stdout.txt"
            echo %%
            cat "$case/stderr.txt"
        } > "$1/$runner-${case##*/}"
        if [ -f "$case/junit.xml" ]; then
            echo "junit 0" | cat - "$case/junit.xml" > "$1/$runner-${case##*/}.xml"
        fi
    done
    printf 'regex 1\nok a\nFAIL b\n2 tests\nagain\n%%%%\nerror: c\n' > "$1/regex"
}

seed_archive() {
    local archive
    for archive in tests/cli/reports/version-1/*; do
        cp "$archive/events.jsonl" "$1/${archive##*/}"
    done
    cat tests/cli/reports/version-1/merged/chains/*/events.jsonl > "$1/shards"
}

seed_signoff() {
    cp tests/data/version-1.signoff "$1"
}

run() {
    local dir=$work/$1 log=$work/$1/log find
    rm -rf "${dir:?}"/{finds,tmp}
    mkdir -p "$dir"/{corpus,finds,tmp}
    "seed_$1" "$dir/corpus"
    export TRUEKILL_FUZZ=$1 TMPDIR=$dir/tmp RUST_BACKTRACE=0
    # In a child process, so that the search goes on after a find.
    "${fuzzer[@]}" -fork=1 -ignore_crashes=1 -ignore_timeouts=1 -ignore_ooms=1 -max_len=12000 \
        -max_total_time="$seconds" -artifact_prefix="$dir/finds/" "$dir/corpus" > "$log" 2>&1 || true
    grep '^#[0-9]*: cov' "$log" | tail -n 1 | sed "s/^/$1 /" | grep . || echo "$1 FAILS: see $log"
    # The smallest input for each place that fails.
    find "$dir/finds" -type f ! -name 'slow-*' -printf '%s %p\n' | sort -n | cut -d ' ' -f 2- |
        while read -r find; do
            place=$("${fuzzer[@]}" "$find" 2>&1 | grep -om1 'panicked at .*\|libFuzzer: .*' || true)
            printf '%s FAILS: %s\t%s\n' "$1" "$place" "$find"
        done | sort -s -u -t $'\t' -k 1,1
}

cp Cargo.lock fuzz/
RUSTC_WRAPPER=$PWD/fuzz/rustc.sh cargo build --manifest-path fuzz/Cargo.toml --target-dir "$work"

# libFuzzer looks at its memory once a second. This stops one huge allocation.
ulimit -v $((4 << 20))
for target; do
    while [ "$(jobs -r | wc -l)" -ge "$(nproc)" ]; do wait -n; done
    run "$target" &
done | tee "$work/summary"
if grep -q FAILS "$work/summary"; then exit 2; fi
