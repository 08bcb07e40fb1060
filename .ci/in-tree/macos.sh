#!/usr/bin/env bash
# The code type-checks for macOS. Nothing is linked or run, so C code need not really be compiled.
set -euo pipefail

rust=$PWD/target/ci-tools/macos/bin
stub=$(mktemp)
trap 'rm -f "$stub"' EXIT
cat > "$stub" <<'END'
#!/bin/sh
for word; do
    case $word in
        '-?') exit 1 ;;
        *.o | *.a) : >> "$word" ;;
    esac
done
END
chmod +x "$stub"
SDKROOT=/ CC_aarch64_apple_darwin=$stub AR_aarch64_apple_darwin=$stub RUSTC=$rust/rustc \
    CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=cc \
    "$rust/cargo" check --quiet --target aarch64-apple-darwin --target-dir target/macos
