//! Whole reports, compared with the files in `snapshots/`. The input is a stored archive in
//! `version-1/`, or one that the test writes. `INSTA_UPDATE=always` accepts a change of output.

use insta::assert_snapshot;

use super::samples::on_samples;
use super::written::Written;
use crate::support::Ran;

fn assert_output(name: &str, ran: &Ran) {
    // JSON is indented, so that a change shows as a few lines.
    let text =
        if ran.stdout.starts_with('{') { format!("{:#}", ran.json()) } else { ran.stdout.clone() };
    let text = text.replace(concat!('"', env!("CARGO_PKG_VERSION"), '"'), "\"VERSION\"");
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        assert_snapshot!(name, text);
    });
}

#[test]
fn each_kind_of_stored_archive_in_each_text_format() {
    for sample in ["score", "rate", "probe", "rehearsal"] {
        for format in ["terminal", "markdown", "junit"] {
            let ran = on_samples(&["report", sample, "--format", format]).exits(0);
            assert_output(&format!("{sample}-{format}"), &ran);
        }
    }
}

#[test]
fn a_kill_a_survivor_and_an_unproven_mutant_in_each_format_for_ci() {
    let score = Written::score(&[("A", "killed"), ("B", "survived"), ("C", "unproven")]);
    let project = score.set("time", "2031-02-03T04:05:06Z".into()).alone();
    for format in ["markdown", "junit", "sarif", "stryker", "github"] {
        let ran = project.truekill(&["report", "run", "--format", format]).exits(0);
        assert_output(&format!("mixed-{format}"), &ran);
    }
}
