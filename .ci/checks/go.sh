#!/usr/bin/env bash
# A sample of Go's mutants gets the verdicts that `git apply` and plain `go test` give.
set -euo pipefail

unformatted=$(git ls-files -z '*.go' ':!tests/data' | xargs -0 gofmt -l)
[ -z "$unformatted" ] || { echo "run gofmt on: $unformatted"; exit 1; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp tests/cli/generated_runs/fixtures/traps*.go "$work"
printf 'module example.test/traps\n\ngo 1.18\n' > "$work/go.mod"
git -C "$work" init --quiet
git -C "$work" add .
git -C "$work" -c user.name=ci -c user.email=ci@example.invalid commit --quiet -m 'Add the traps'
python3 bench/go_and_elixir.py agree --sample 8 "$work"
