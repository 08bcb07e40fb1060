//! How each runner is given a seed, and asked to shuffle.

use super::*;

#[test]
fn a_seed_is_passed_only_where_it_leaves_the_schedule_alone() {
    let seeded = |command| line(command, None, &Extras { seed: Some(7), ..extras() });
    assert_eq!(seeded("mix test"), "mix test --seed 7");
    assert_eq!(seeded("mix test --seed 0"), "mix test --seed 0");
    assert_eq!(seeded("rspec"), "rspec");
    assert_eq!(seeded("rspec --order rand"), "rspec --order rand --seed 7");
    assert_eq!(seeded("rspec --order rand:3"), "rspec --order rand:3");
    assert_eq!(seeded("go test -json -count=1"), "go test -json -count=1");
    assert_eq!(words(&seeded("vitest run")), ["vitest", "run", "--sequence.seed=7"]);
}

#[test]
fn a_projects_own_settings_decide_about_its_seed() {
    let root = tempfile::tempdir().unwrap();
    let seeded = |command, file: &str, text| {
        let file = root.path().join(file);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
        line(command, None, &Extras { root: root.path(), seed: Some(7), ..extras() }).contains('7')
    };
    assert!(seeded("jest", "node_modules/jest/package.json", r#"{"version": "29.2.0"}"#));
    assert!(!seeded("jest", "node_modules/jest/package.json", r#"{"version": "27.5.1"}"#));
    assert!(seeded("rspec", "spec/spec_helper.rb", "config.order = :random\n"));
    assert!(!seeded("rspec", "spec/spec_helper.rb", "=begin\nconfig.order = :random\n=end\n"));
    assert!(seeded("rspec", "spec/spec_helper.rb", "=begin a\n=end b\nconfig.order = :random\n"));
    assert!(!seeded("rspec", "spec/spec_helper.rb", "=begin a\nconfig.order = :random\n=end\n"));
    assert!(!seeded("mix test", "test/test_helper.exs", "ExUnit.start(seed: 0)\n"));
}

#[test]
fn shuffling_uses_the_seed() {
    let shuffled =
        |command| line(command, None, &Extras { seed: Some(7), shuffle: true, ..extras() });
    assert_eq!(words(&shuffled("go test")), words("go test -count=1 -json -shuffle=7"));
    assert_eq!(words(&shuffled("jest")), words("jest --randomize --seed=7"));
    assert_eq!(
        words(&shuffled("vitest")),
        words("vitest --sequence.shuffle.tests --sequence.seed=7")
    );
    assert_eq!(shuffled("rspec"), "rspec --seed 7");
    assert!(shuffled("cargo test").contains(r#".runner=["sh", "/p/libtest.sh", "7"]"#));
}

#[test]
fn a_commands_own_shuffling_gets_the_seed_unless_it_has_one() {
    for (command, shuffle, added) in [
        ("go test -json -count=1 -shuffle=on", false, " '-shuffle=7'"),
        ("rspec --order=random", false, " --seed 7"),
        ("vitest --sequence.shuffle.files", true, " --sequence.seed=7"),
        ("vitest --sequence.seed=1", false, ""),
    ] {
        let line = line(command, None, &Extras { seed: Some((1 << 31) + 7), shuffle, ..extras() });
        assert_eq!(words(&line), words(&format!("{command}{added}")));
    }
}
