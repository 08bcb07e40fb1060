#!/usr/bin/env bash
# Our formatter is formatted and compiles cleanly, and a sample of Elixir's mutants gets the verdicts
# that `git apply` and plain `mix test` give.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mix format --check-formatted src/runner/plugins/exunit.exs
elixirc --warnings-as-errors -o "$work/beams" src/runner/plugins/exunit.exs

mkdir -p "$work"/fees/{lib,test}
cat > "$work/fees/mix.exs" <<'END'
defmodule Fees.MixProject do
  use Mix.Project
  def project, do: [app: :fees, version: "0.1.0"]
end
END
cat > "$work/fees/lib/fees.ex" <<'END'
defmodule Fees do
  def of(size) when size > 10, do: size * 2
  def of(size), do: size
end
END
echo 'ExUnit.start()' > "$work/fees/test/test_helper.exs"
cat > "$work/fees/test/fees_test.exs" <<'END'
defmodule FeesTest do
  use ExUnit.Case
  test "doubles", do: assert(Fees.of(20) == 40)
end
END
git -C "$work/fees" init --quiet
git -C "$work/fees" add .
git -C "$work/fees" -c user.name=ci -c user.email=ci@example.invalid commit --quiet -m 'Add fees'
python3 bench/go_and_elixir.py agree --sample 3 "$work/fees"
