//! Results that a build tool replays.

use super::*;

const GREEN: &str = "1..1\nok 1 - a\n";

#[test]
fn a_replayed_result_is_no_run() {
    let replayed = |why| format!("cut short; a cache replayed {why}");
    check(&[
        (
            "a:test: cache hit, replaying logs 1a\na:test: 1..1\na:test: ok 1 - a\n",
            0,
            &replayed("`test`; give turbo --force"),
        ),
        (
            &format!("> nx run a:test  [local cache]\n{GREEN}"),
            0,
            &replayed("`test`; give nx --skip-nx-cache"),
        ),
        (
            "> Task :a:test FROM-CACHE\n",
            0,
            &replayed("`:a:test`; give gradle cleanTest --no-build-cache"),
        ),
        (
            "//a:t  (cached) PASSED in 0.1s\nExecuted 0 out of 1 test: 1 test passes.\n",
            0,
            "cut short; +//a:t; bazel replayed cached results; give it --nocache_test_results",
        ),
    ]);
}

#[test]
fn a_cached_build_leaves_the_tests_a_run() {
    let green = "green; 1 run; +a";
    check(&[
        (
            "a:build: cache hit, replaying logs 1a\na:test: cache bypass, force executing 2b\na:test: 1..1\na:test: ok 1 - a\n",
            0,
            green,
        ),
        (&format!("> nx run a:build  [local cache]\n{GREEN}"), 0, green),
        (
            &format!("> Task :compileTestJava FROM-CACHE\n> Task :cleanTest UP-TO-DATE\n{GREEN}"),
            0,
            green,
        ),
        (
            "//a:t  PASSED in 0.1s\n//a:u  FAILED in 0.1s\nExecuted 2 out of 2 tests: 1 fails.\n",
            3,
            "red; 2 run; -//a:u: FAILED; +//a:t",
        ),
    ]);
}

#[test]
fn caches_are_turned_off_behind_any_wrapper() {
    for (file, name, value) in [
        ("turbo.json", "TURBO_FORCE", "true"),
        ("nx.json", "NX_SKIP_NX_CACHE", "true"),
        ("build.gradle", "GRADLE_OPTS", "-Dorg.gradle.caching=false"),
    ] {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join(file), "").unwrap();
        let extras = Extras { root: root.path(), ..extras() };
        let env = shell("make test").invocation(None, &extras).env(&[].into());
        assert!(env.iter().any(|set| set.0 == name && set.1.contains(value)), "{env:?}");
    }
    assert_eq!(
        narrowed("bazel test //...", None, &["//a:t"]),
        "bazel test --nocache_test_results //a:t"
    );
}
