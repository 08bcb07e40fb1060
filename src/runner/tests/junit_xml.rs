//! JUnit reports: which files are read, and what each element means.

use std::fs;

use super::*;

fn imported(producer: &str, inside: &str) -> Reading {
    let mut reports = saved::Reports::default();
    reports.read(format!("<testsuite name='{producer}'>{inside}</testsuite>").as_bytes());
    reports.finish(&*AGAIN)
}

#[test]
fn each_element_of_a_report_has_its_meaning() {
    let case = |inside| format!("<testcase name='a'>{inside}</testcase>");
    for (inside, expected) in [
        (String::new(), "no tests"),
        (case("<failure>\n 1 &lt; <![CDATA[2]]>\n    at a.js</failure>"), "red; 1 run; -a: 1 < 2"),
        (case("<failure>want 1\ngot 2\n\tat A.b</failure>"), "red; 1 run; -a: want 1\ngot 2"),
        (case("<failure message='first'/><error message='second'/>"), "red; 1 run; -a: first"),
        (case("<flakyFailure/><rerunError/>"), "green; 1 run; +a; a x2"),
        (case("<error message='collection failure'/>"), "build error; a did not load"),
        (case("<system-out>noise</system-out><failure>own</failure>"), "red; 1 run; -a: own"),
        (case("<failure/><system-out>noise</system-out>"), "red; 1 run; -a"),
        (case("<failure message=' '>text</failure>"), "red; 1 run; -a: text"),
        (case("") + "<error/>", "red; 1 run; +a"),
        (case("") + "<testcase name='b' status='notrun'/>", "green; 1 run; 1 skipped; +a"),
    ] {
        let reading = imported("", &inside);
        assert_eq!((&*told(&reading), reading.repeats["again"]), (expected, None));
    }
}

#[test]
fn a_test_is_named_as_its_producer_names_it() {
    for (producer, class, name, expected) in [
        ("pytest", "tests.test_a.Outer.Inner", "x", "tests/test_a.py::Outer::Inner::x"),
        ("pytest", "", "x", "x"),
        ("Mocha Tests", "cart", "adds", "cart adds"),
        ("Mocha Tests", "cart", "cart adds", "[cart] cart adds"),
        ("", "adds", "adds", "adds"),
        ("", "test", "adds", "adds"),
        ("", "Cart", "adds", "[Cart] adds"),
    ] {
        let reading = imported(producer, &format!("<testcase classname='{class}' name='{name}'/>"));
        assert_eq!(told(&reading), format!("green; 1 run; +{expected}"));
    }
}

#[test]
fn xml_is_told_from_a_log_by_its_start() {
    assert!(saved::is_xml(b"\xef\xbb\xbf\n<?xml version"));
    assert!(!saved::is_xml(b"<stdin>:1: warning"));
}

#[test]
fn reports_are_found_by_file_folder_or_glob() {
    let write_all = |root: &Path| {
        fs::create_dir_all(root.join("out/deep/not.xml")).unwrap();
        for file in ["out/a.xml", "out/b.txt", "out/deep/c.XML"] {
            let xml = format!("<testsuite><testcase name='{file}'/></testsuite>");
            fs::write(root.join(file), xml).unwrap();
        }
    };
    for (glob, expected) in [
        ("out/b.txt", "green; 1 run; +out/b.txt"),
        ("out", "green; 2 run; +out/a.xml; +out/deep/c.XML"),
        ("out/*.xml", "green; 1 run; +out/a.xml"),
        ("**/c.*", "green; 1 run; +out/deep/c.XML"),
        ("*.xml", "cut short; the pass wrote no JUnit file at *.xml"),
    ] {
        let root = tempfile::tempdir().unwrap();
        let format = Format::named("junit", Some(glob), None).unwrap();
        let reader = Reader::new(&format, root.path(), &*AGAIN, &Invocation::default());
        write_all(root.path());
        let reading = finish(reader, "", 0);
        assert_eq!(told(&reading), expected);
        assert_eq!(reading.repeats["again"], reading.runner.is_none().then_some(0));
        let found = ["out/a.xml", "out/deep/c.XML"].map(|file| root.path().join(file));
        assert_eq!(saved::reports_in(root.path()), found);
    }
}

#[test]
fn only_reports_that_the_pass_wrote_are_read() {
    let root = tempfile::tempdir().unwrap();
    let report = |name: &str, inside: &str| {
        let xml = format!("<testsuite><testcase name='{name}'>{inside}</testcase></testsuite>");
        fs::write(root.path().join(format!("{name}.xml")), xml).unwrap();
    };
    let format = Format::named("junit", Some("**/*.xml"), None).unwrap();
    let begin = || Reader::new(&format, root.path(), &[], &Invocation::default());
    report("old", "<failure/>");
    report("new", "");
    assert_eq!(finish(begin(), "", 0).outcome.red(), None);
    assert_eq!(finish(begin(), "", 1).outcome, PassOutcome::BuildFailed);

    let reader = begin();
    report("new", "");
    assert_eq!(completed(&finish(reader, "", 0)).passed, [TestId::named("new")]);

    let reader = begin();
    fs::write(root.path().join("new.xml"), "<testsuite><testcase name='a'/>").unwrap();
    let reading = finish(reader, "", 0);
    assert_eq!(reading.outcome.red(), None);
    assert!(reading.detail.unwrap().starts_with("new.xml: the XML is"));
}

#[test]
fn xml_of_another_kind_beside_the_reports_is_passed_over() {
    let mut reports = saved::Reports::default();
    reports.read(&b"<testng-results><suite name='a'/></testng-results>"[..]);
    reports.read(&b"<testsuite><testcase name='a'/></testsuite>"[..]);
    assert_eq!(told(&reports.finish(&[])), "green; 1 run; +a");
}

#[test]
fn what_follows_a_long_text_is_read_wherever_the_cut_falls() {
    for shift in 0..12 {
        let long = "x".repeat(shift) + &"é&amp;]-> ".repeat(4000);
        let inside = format!(
            "<!--{long}--><testcase name='a' note=\"{long}\"><system-out>{long}</system-out>\
             <system-err><![CDATA[<'{long}]]]></system-err><failure message='no'/></testcase>"
        );
        assert_eq!(told(&imported("", &inside)), "red; 1 run; -a: no");
    }
}

#[test]
fn xml_past_a_limit_is_refused() {
    for (inside, limit) in [
        ("<a>".repeat(64), "limit of 64"),
        (format!("<a{}/>", " ".repeat(2 << 20)), "limit of 1 MiB"),
    ] {
        assert!(told(&imported("", &inside)).ends_with(limit));
    }
}
