#!/bin/sh
# Cargo's RUSTC_WRAPPER. It gives coverage counters to truekill alone, so that no dependency is
# built again for them. These flags need no nightly compiler.
if [ "${CARGO_PKG_NAME-}" = truekill ]; then
    set -- "$@" --cfg fuzzing -C passes=sancov-module
    for option in level=3 inline-8bit-counters pc-table trace-compares; do
        set -- "$@" -C "llvm-args=-sanitizer-coverage-$option"
    done
fi
exec "$@"
