#!/bin/sh
# Cargo's runner for a shuffled pass: `libtest.sh SEED BINARY ARGUMENT...`.
# libtest shuffles only if RUSTC_BOOTSTRAP is set, and setting that for cargo would cause rebuilds.
seed=$1 binary=$2
shift 2
if grep -qF RUST_TEST_SHUFFLE_SEED "$binary"; then
    export RUSTC_BOOTSTRAP="${RUSTC_BOOTSTRAP--1}"
    exec "$binary" -Zunstable-options --shuffle-seed "$seed" "$@"
fi
exec "$binary" "$@"
