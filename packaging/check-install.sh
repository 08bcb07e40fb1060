#!/usr/bin/env bash
# Installs truekill in each way that docs/install.md gives, outside the checkout, and uses it.
# Usage: packaging/check-install.sh [git] [package] [wheel]     (default: all three)
#
# Needs cargo, python3 and the package registries. Commit first: `git` installs HEAD. Builds use
# the dev profile and the checkout's target directory, so that the dependencies are compiled once.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
build=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python3 -m venv tools
tools/bin/pip install --quiet 'maturin>=1.9,<2' jsonschema

# Runs every command of the truekill in this directory, and `cargo truekill`.
use() {
    PATH=$work/tools/bin:$PATH TRUEKILL=$1/truekill "$root/.ci/checks/schemas.sh"
    test "$(PATH=$1:$PATH cargo truekill --version)" = "$("$1/truekill" --version)"
}

cargo_install() {
    cargo install --quiet --locked --debug --target-dir "$build" --root "$work/$1" "${@:2}"
    use "$work/$1/bin"
}

from_git() {
    cargo_install git --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" truekill
}

from_package() {
    (cd "$root" && cargo package --quiet --locked --no-verify --target-dir "$build")
    mkdir unpacked
    version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    tar -xzf "$build/package/truekill-$version.crate" -C unpacked --strip-components 1
    cargo_install package --path unpacked
    "$root/packaging/tarball.sh" package/bin .
}

from_wheel() {
    (cd "$root" && "$work/tools/bin/maturin" build --quiet --profile dev --strip \
        --target-dir "$build" --out "$work/wheels")
    python3 -m venv fresh
    fresh/bin/pip install --quiet wheels/*.whl pytest
    use "$work/fresh/bin"
    (mkdir project && cd project && PATH=$work/fresh/bin:/usr/bin:/bin score_a_pytest_project)
}

mutant() {
    printf -- '--- a/calc.py\n+++ b/calc.py\n@@\n-    return %s\n+    return %s\n' "$2" "$3" \
        >"mutants/$1.patch"
}

# With no config: one mutant must be killed by the test that covers it, and one must survive.
score_a_pytest_project() {
    printf '[tool.pytest.ini_options]\npythonpath = ["."]\n' >pyproject.toml
    printf 'def add(a, b):\n    return a + b\n\n\ndef half(a):\n    return a / 2\n' >calc.py
    printf 'from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n' >test_calc.py
    mkdir mutants
    mutant minus 'a + b' 'a - b'
    mutant third 'a / 2' 'a / 3'
    git init --quiet
    git add .
    git -c user.name=check -c user.email=check@example.invalid commit --quiet -m 'Add a project'
    status=0
    truekill score --json >../score.json || status=$?
    test "$status" = 2
    python - ../score.json <<'PYTHON'
import json, sys
rows = {row["mutant"]: row for row in json.load(open(sys.argv[1]))["rows"]}
assert {name: row["verdict"] for name, row in rows.items()} == {"minus": "killed", "third": "survived"}
assert "test_add" in str(rows["minus"]["killed_by"])
PYTHON
}

(($#)) || set -- git package wheel
for way; do
    began=$SECONDS
    case $way in
    git) from_git ;;
    package) from_package ;;
    wheel) from_wheel ;;
    *) echo "unknown way to install: $way" >&2 && exit 1 ;;
    esac
    echo "$way: installed and used in $((SECONDS - began)) s"
done
