//! Fuzzes the readers with real output that is cut, spliced and corrupted.
//! `TRUEKILL_FUZZ_CASES` sets how many cases are tried.

use std::collections::HashSet;

use fastrand::Rng;

use super::corpus::cases;
use super::*;

fn sample(random: &mut Rng) -> Vec<Vec<u8>> {
    let case = &cases()[random.usize(..cases().len())];
    let xml = std::fs::read(case.folder.join("junit.xml")).ok().filter(|_| random.bool());
    let bytes = xml.unwrap_or_else(|| [&case.stdout[..], b"\n", &case.stderr].concat());
    bytes.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
}

fn mangled(random: &mut Rng) -> Vec<u8> {
    let scraps =
        ["é", "合", " ", "(", ")", "0", "4294967295", "#", " > ", "::", "\r", "\x1b[", "/"];
    let mut lines = sample(random);
    for _ in 0..random.usize(1..12) {
        let (at, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
        let line = &mut lines[at];
        let column = random.usize(..=line.len());
        match random.u8(..8) {
            0 => line.truncate(column),
            1 => drop(line.drain(..column)),
            2 => line.insert(column, random.u8(..)),
            3 | 4 => {
                drop(line.splice(column..column, scraps[random.usize(..scraps.len())].bytes()))
            }
            5 => lines.swap(at, other),
            6 => lines.insert(at, lines[other].clone()),
            _ => drop(lines.splice(at..at, sample(random))),
        }
    }
    lines.join(&b'\n')
}

#[test]
fn mangled_output_gives_a_consistent_result() {
    let wanted = std::env::var("TRUEKILL_FUZZ_CASES").map_or(1500, |cases| cases.parse().unwrap());
    for seed in 0..wanted {
        let random = &mut Rng::with_seed(seed);
        let output = mangled(random);
        let runner = known::RUNNERS[random.usize(..known::RUNNERS.len())];
        let format = if random.u8(..4) == 0 { Format::Runner(runner) } else { Format::Auto };
        let mut reader = Reader::new(&format, Path::new("."), &[], &Invocation::default());
        let (stdout, stderr) = output.split_at(random.usize(..=output.len()).max(output.len() / 2));
        reader.feed(Stream::Stdout, stdout);
        reader.running();
        reader.feed(Stream::Stderr, stderr);
        let status = random.i32(0..2);
        let mut reports = saved::Reports::default();
        reports.read(&output[..]);
        let readings = [
            (reader.finish(Exit::Code(status)), status),
            (saved::read_log(&output[..], &format, &[]).unwrap(), 0),
            (reports.finish(&[]), 0),
        ];
        for (reading, status) in readings {
            let Some(result) = reading.outcome.result() else { continue };
            let failures = result.failed.iter().map(|failure| &failure.test);
            let tests: Vec<&TestId> = failures.chain(&result.passed).collect();
            assert_eq!(tests.iter().collect::<HashSet<_>>().len(), tests.len(), "seed {seed}");
            assert!(result.red || (status == 0 && result.failed.is_empty()), "seed {seed}");
            let is_green = reading.outcome.red() == Some(false);
            assert!(!is_green || result.tests != Some(0), "seed {seed}");
        }
    }
}
