#!/usr/bin/env bash
# The fuzzer is a crate of its own, so the format and lint steps pass it by.
set -euo pipefail

cargo fmt --check --manifest-path fuzz/Cargo.toml
cp Cargo.lock fuzz/
# Nothing is linked, so libFuzzer itself need not be compiled.
CUSTOM_LIBFUZZER_PATH=$PWD/target/libfuzzer.a RUSTC_WRAPPER=$PWD/fuzz/rustc.sh \
    cargo clippy --quiet --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
