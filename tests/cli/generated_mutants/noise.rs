//! Noise, mutants that change nothing, and comments that ask to skip code.

use std::collections::BTreeSet;

use serde_json::json;

use super::{each, library, listed};

/// The lines that have mutants with these arguments must be just those that end in `// kept`.
#[track_caller]
fn keeps(code: &str, args: &[&str]) {
    let mutants = listed(&library(code), args);
    let with_mutants: BTreeSet<_> = mutants.iter().map(|it| it["line"].as_u64().unwrap()).collect();
    for (line, number) in code.lines().zip(1..) {
        assert_eq!(
            with_mutants.contains(&number),
            line.ends_with("// kept"),
            "{line}: {mutants:#?}"
        );
    }
}

const NO_BODIES: [&str; 2] = ["--exclude-re", ".-body-"];

#[test]
fn noise_gets_no_mutants_and_the_code_around_it_does() {
    let code = r#"impl Store { fn new(&mut self) {
        let mut removed = 0;
        let mut kept = 0; // kept
        removed += 1;
        kept += 1; // kept
        let share = removed * 100;
        if removed > 100 { warn!("{share} of {}", kept - 1); } else { log::debug!("{}", 1 + 1); }
        if kept > 100 { warn!("full"); return; } // kept
        if let Err(error) = self.send(3) { error!("{error}"); } // kept
        for key in &self.keys[1..] { tracing::trace!(key = key + 1); }
        match kept { 0 => info!("none"), _ => {} }
        info_span!("job").in_scope(|| run(1)); // kept
        self.metrics.hits.inc_by(2);
        tracing_subscriber::fmt::try_init()?;
        counter!("hits").increment(1);
        self.counter.increment(1); // kept
        debug_assert!(kept < 10);
        if cfg!(debug_assertions) { self.check(1); }
        #[cfg(debug_assertions)] self.check(2);
        assert!(kept < 10); // kept
        assert!(ready, "line {}", line + 1);
        let room = kept * 2;
        let all = Vec::with_capacity(room);
        all.reserve(kept + 1);
        let _ = Err(Error::Parse(format!("line {}", line + 1)));
        let _ = Err(Error::At(line + 1)); // kept
        let _ = format!("line {}", line + 1); // kept
        println!("{}", line + 1); // kept
    } }
    impl fmt::Debug for Store { fn fmt(&self) -> R { f.field(self.len > 0); f.finish() } }
    impl Display for ParseError { fn fmt(&self) -> R { write!(f, "{}", self.line + 1) } }
    impl Display for Store { fn fmt(&self) -> R { write!(f, "{}", self.line + 1) } } // kept
    fn report(count: u8) { if count > 1 { info!("many") } }"#;
    keeps(code, &[]);
}

#[test]
fn a_guard_with_an_effect_keeps_the_mutants_that_lose_the_effect() {
    let project = library("fn f() { if !seen.insert(key) { warn!(\"twice\") } }");
    let forced =
        ["true", "false"].map(|it| format!("replace condition !seen.insert(key) with {it} in f"));
    assert_eq!(each("description", &project, &NO_BODIES), forced);
}

#[test]
fn a_name_that_the_project_defines_for_more_than_logging_is_no_noise() {
    let code = "fn f() {
        if a > 1 { error!(\"no\"); } // kept
        if a > 1 { warn!(\"no\"); }
        seats.reserve(2); // kept
        log::append(2); // kept
    }
    mod log {}
    impl Seats { fn reserve(&mut self, count: u8) {} }
    macro_rules! error { ($text:expr) => { return Err($text) } }
    macro_rules! warn { ($text:expr) => { eprintln!($text) } }";
    keeps(code, &NO_BODIES);
}

#[test]
fn noise_is_made_when_it_is_asked_for_and_renames_nothing() {
    let project = library(
        "fn f() {\n    if a > 1 {\n        warn!(\"a\")\n    }\n    if a > 1 {\n        g()\n    }\n}",
    );
    let (quiet, all) = (each("name", &project, &[]), each("name", &project, &["--include-noise"]));
    assert_eq!((quiet.len(), all.len()), (8, 15));
    assert_eq!(quiet[1..], all[8..]);
    assert_eq!(each("name", &project, &["--family", "cargo-mutants"]).len(), 7);
    project.truekill(&["show", &all[1]]).exits(0);
    project.write("truekill.toml", format!("[generated.accept]\n{} = 'Only a warning.'", all[1]));
    assert_eq!(each("name", &project, &[]).len(), 9);
}

#[test]
fn a_score_counts_noise_and_a_gate_says_why_its_lines_have_no_mutant() {
    let code = |more: &str| {
        format!(
            "pub fn f(a: u8) -> bool {{\n{more}    a == 1\n}}\n#[test] fn t() {{ assert!(f(1) && !f(0)); }}\n"
        )
    };
    let project = library(&code(""));
    project.write("src/lib.rs", code("    debug_assert!(a != 9);\n"));
    let gate = project
        .truekill(&["score", "--since", "HEAD", "--json", "--family", "binary"])
        .exits(0)
        .json();
    assert_eq!(gate["totals"]["noise"], json!({"debug assertions": 1}));
    assert!(gate.to_string().contains("src/lib.rs:2: it is only a debug assertion"), "{gate:#}");
    let name = &each("name", &project, &["--include-noise", "--family", "binary"])[0];
    let named = project.truekill(&["score", name, "--dry-run"]).exits(0);
    assert!(named.stdout.contains(name), "{}", named.stdout);
}

#[test]
fn mutants_that_the_source_shows_to_change_nothing_are_not_made() {
    let code = "fn f(a: u32, b: u32, x: f64, y: f64) {
        let _ = (1 << 0, a * 1, a + 0);
        let _ = a << 1; // kept
        let _ = (a << 6) | (b & 0x3f);
        let _ = (a << 5) | (b & 0x3f); // kept
        let _ = (a << 8) | (b & 0x80) as i8 as u32; // kept
        let _ = if a < b { a } else { b };
        let _ = if x < y { x } else { y }; // kept
        let _ = if a >= b { a - b } else { 0 };
        let _ = if a >= b { a - b } else { 1 }; // kept
        if x != y { return x < y; }
        if x != y { x += 1; return x < y; } // kept
        if a > 9 { a = 9; }
        if a > 9 { a = 0; } // kept
        let _ = if a < b { 1 } else { 1 };
        let _ = match e { E::A => 0, _ => 0 };
        let _ = match e { E::A => 0, _ if ready => 1, _ => 0 }; // kept
    }
    fn g() -> Vec<u8> { Vec::new() }";
    let telling =
        r"<< with >> in|\* with /|\+ with -|\| with \^|< with <=|> with >=|>= with > |arm|vec!\[\]";
    keeps(code, &["--include-noise", "--re", telling, "--exclude-re", ":[456]:.*<<"]);
}

#[test]
fn a_comment_skips_its_line_or_the_item_below() {
    let code = "// truekill: skip, since only the hardware shows it
    #[inline]
    fn a<T, U>(x: T) -> bool where T: Into<U>, U: Eq {
        !x
    }
    fn b() {
        g(1); // truekill: skip
        g(\"// truekill: skip\", 1); // kept
        /* truekill: skip */
        let x = y
            .skip(1);
        // truekill: skip
        if a { g(1) } else {
            g(2)
        }
        *z = x // kept
            // truekill: skip
            .take(
                2)
            .skip(1); // kept
        match x {
            // truekill: skip
            0 => g(
                1),
            _ => P { a: 1, // kept
                // truekill: skip
                b: 2
                    + 3,
                c: 4 }, // kept
        }
        // truekill: skip
    }
    fn c() { g(1) } // kept";
    keeps(code, &NO_BODIES);
    keeps(&format!("\u{feff}{}", code.replace('\n', "\r\n")), &NO_BODIES);
    let bodies = each("description", &library(code), &["--family", "body"]);
    assert_eq!(bodies, ["replace b with ()", "replace c with ()"]);
}
