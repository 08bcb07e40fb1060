//! `rate` on a Cargo project with no command of its own.

use super::cargo_project;

#[test]
fn a_rate_compiles_doctests_once_and_names_each_failure() {
    let lib = r#"
        /// ```
        /// let exe = std::env::current_exe().unwrap();
        /// std::fs::write("../doctest", std::fs::read_to_string("../doctest").unwrap_or_default()
        ///     + exe.to_str().unwrap() + "\n").unwrap();
        /// ```
        pub fn documented() {}

        #[test]
        fn steady() {}

        #[test]
        fn every_other_run() {
            if std::fs::remove_file("../flag").is_ok() { panic!("its turn") }
            std::fs::write("../flag", "").unwrap();
        }
    "#;
    let project = cargo_project(2021, "", &[("src/lib.rs", lib)]);
    let document = project.truekill(&["rate", "-n", "6", "--json"]).exits(2).json();
    let row = &document["rows"][0];
    assert_eq!((&row["runs"], &row["red"]), (&6.into(), &3.into()), "{row:#}");
    let test = &row["tests"][0];
    assert_eq!((&test["name"], &test["failed"]), (&"every_other_run".into(), &3.into()));

    let programs = std::fs::read_to_string(project.outside("doctest")).unwrap();
    let programs: Vec<_> = programs.lines().collect();
    assert_eq!(programs[..6], [programs[0]; 6]);
}
