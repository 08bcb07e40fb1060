//! Mix projects. Listing their mutants needs no toolchain.

use super::Scored;
use crate::support::Project;

fn manifest(name: &str, settings: &str) -> String {
    format!(
        "defmodule {name}.MixProject do\n  use Mix.Project\n  def project, do: [{settings}]\nend\n"
    )
}

#[test]
fn clauses_guards_and_stages_are_mutated_but_not_patterns_types_or_noise() {
    let code = r#"defmodule Shop do
  @moduledoc "Words."
  @limit 3
  @spec fee(1) :: 2
  def fee(0), do: nil
  def fee(<<n::8>>) when n > @limit do
    if n, do: Logger.info("large")
    notify(&add/2)
    n |> round()
  end
  def open?(x), do: (case x do
    {:ok, 5} -> raise "words"
    _ -> not x
  end)
end
"#;
    let project =
        Project::with(&[("mix.exs", ""), ("lib/shop.ex", code), ("test/support/a.ex", code)]);
    let listed = project.truekill(&["list", "--json"]).exits(0).json();
    let mutants = listed["mutants"].as_array().unwrap().iter();
    let expected = [
        "replace 3 with 4 in limit",
        "delete clause fee(0) in fee",
        "delete clause fee(<<n::8>>) when n > @limit in fee",
        "replace n > @limit with true in fee",
        "replace > with <= in fee",
        "replace > with >= in fee",
        "replace the body with nil in fee",
        "delete notify(&add/2) in fee",
        "delete round() in fee",
        "replace the body with true in open?",
        "replace the body with false in open?",
        "delete clause {:ok, 5} in open?",
        "delete clause _ in open?",
        "replace not x with x in open?",
    ];
    assert_eq!(Vec::from_iter(mutants.map(|it| it["description"].as_str().unwrap())), expected);
}

#[test]
#[ignore = "needs elixir"]
fn a_slow_suite_tries_the_tests_of_the_mutants_module_first() {
    let tests = |module: &str, count: u32, body: &str| {
        format!(
            "defmodule {module} do\n  use ExUnit.Case\n  for n <- 1..{count}, do: test(\"t#{{n}}\", do: {body})\nend\n"
        )
    };
    let project = Project::with(&[
        (".gitignore", "_build\n"),
        ("mix.exs", &manifest("Shop", "app: :shop, version: \"0.1.0\"")),
        ("lib/cart.ex", "defmodule Cart do\n  def total(x), do: x\nend\n"),
        ("test/test_helper.exs", "ExUnit.start()\n"),
        ("test/cart_test.exs", &tests("CartTest", 1, "assert(Cart.total(1) == 1)")),
        ("test/slow_test.exs", &tests("SlowTest", 8, "Process.sleep(250)")),
    ]);
    let scored = Scored::of(&project, "body", &["--quick"]);
    let archive = std::path::PathBuf::from(
        scored.killed("total", "t1").ran.json()["archive"].as_str().unwrap(),
    );
    let events = std::fs::read_to_string(archive.join("events.jsonl")).unwrap();
    let searches = Vec::from_iter(events.lines().filter(|it| it.contains(r#""purpose":"search""#)));
    assert!(matches!(searches[..], [only] if only.contains(r#""tests":1,"#)), "{searches:#?}");
}

#[test]
#[ignore = "needs elixir"]
fn an_umbrella_is_judged_by_its_tests_and_a_mere_warning_is_no_kill() {
    let strict = "app: :one, version: \"0.1.0\", elixirc_options: [warnings_as_errors: true]";
    let test = "defmodule OneTest do\n  use ExUnit.Case\n  test \"checks\", do: assert(One.checked(1) == 1)\n  \
                test \"runs\", do: One.loose(1)\nend\n";
    let project = Project::with(&[
        (".gitignore", "_build\n"),
        ("mix.exs", &manifest("All", "apps_path: \"apps\"")),
        ("apps/one/mix.exs", &manifest("One", strict)),
        (
            "apps/one/lib/one.ex",
            "defmodule One do\n  def checked(x), do: x\n  def loose(x), do: x\nend\n",
        ),
        ("apps/one/test/test_helper.exs", "ExUnit.start()\n"),
        ("apps/one/test/one_test.exs", test),
    ]);
    Scored::of(&project, "body", &["--quick"])
        .killed("checked", "checks")
        .has("loose", &["survived"]);
}

#[test]
#[ignore = "needs elixir"]
fn an_elixir_test_that_checks_nothing_and_flakes_kills_nothing() {
    let test = "defmodule OneTest do\n  use ExUnit.Case\n  test \"flakes\" do\n    One.loose(1)\n    \
                assert :erlang.phash2(System.get_env(\"TRUEKILL_SEED\"), 100) >= 40\n  end\nend\n";
    let project = Project::with(&[
        (".gitignore", "_build\n"),
        ("mix.exs", &manifest("One", "app: :one, version: \"0.1.0\"")),
        ("lib/one.ex", "defmodule One do\n  def loose(x), do: x\nend\n"),
        ("test/test_helper.exs", "ExUnit.start()\n"),
        ("test/one_test.exs", test),
    ]);
    let scored =
        Scored::of(&project, "body", &["--seed", "1", "--passes", "4", "--max-passes", "8"]);
    let row = &scored.rows[0];
    assert!(["survived", "unproven"].contains(&row["verdict"].as_str().unwrap()), "{row:#}");
    assert!(scored.ran.stdout.contains("test flakes"), "it never flaked: {row:#}");
}
