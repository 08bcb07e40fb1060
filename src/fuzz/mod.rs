//! The fuzz targets. Each takes any bytes, and panics if a parser breaks a promise.
//! fuzz/README.md has the form of each input.

mod archive;
mod output;
mod patch;
mod signoff;

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 4] = [
    ("patch", patch::check),
    ("output", output::check),
    ("archive", archive::check),
    ("signoff", signoff::check),
];

/// What stands before the first `%%` that ends a line, and what follows that line.
fn halves(input: &[u8]) -> (&[u8], Option<&[u8]>) {
    match memchr::memmem::find(input, b"%%\n") {
        Some(at) => (&input[..at], Some(&input[at + 3..])),
        None => (input, None),
    }
}

fn with_crlf(text: &[u8]) -> Vec<u8> {
    text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
}

#[test]
fn sound_samples_keep_every_promise() {
    let samples: [&[u8]; 4] = [
        b"Why: w\n--- a/x\n+++ b/x\n@@\n a\n-b\n+c\n%%\nz\na\nb\n",
        b"tap 1\n1..2\nok 1 - a\nnot ok 2 - b\n%%\n# why\n",
        include_bytes!("../../tests/cli/reports/version-1/imported/events.jsonl"),
        include_bytes!("../../tests/data/version-1.signoff"),
    ];
    for ((_, check), sample) in TARGETS.into_iter().zip(samples) {
        check(sample);
    }
}
