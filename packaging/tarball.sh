#!/usr/bin/env bash
# Packs built programs with their completions, man pages and schemas, laid out like /usr/local.
# Usage: packaging/tarball.sh BIN_DIR OUT_DIR
set -euo pipefail
bin=${1:?usage: tarball.sh BIN_DIR OUT_DIR} out=${2:?usage: tarball.sh BIN_DIR OUT_DIR}
name=$("$bin/truekill" --version | tr ' ' -)-$(uname -m)-linux
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
share=$work/$name/share

install -D -t "$work/$name/bin" "$bin/truekill" "$bin/cargo-truekill"
mkdir -p "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
"$bin/truekill" completions bash >"$share/bash-completion/completions/truekill"
"$bin/truekill" completions zsh >"$share/zsh/site-functions/_truekill"
"$bin/truekill" completions fish >"$share/fish/vendor_completions.d/truekill.fish"
"$bin/truekill" man --out "$share/man/man1"
"$bin/truekill" schema --out "$share/truekill/schemas"
tar -C "$work" --owner=0 --group=0 -czf "$out/$name.tar.gz" "$name"
