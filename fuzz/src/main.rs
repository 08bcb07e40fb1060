//! The libFuzzer binary. `$TRUEKILL_FUZZ` names the target, one of those in truekill's `src/fuzz/`.

#![no_main]

mod edit;

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use truekill::fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("TRUEKILL_FUZZ").unwrap_or_default();
    let found = TARGETS.into_iter().find(|(name, _)| *name == wanted);
    let names = TARGETS.map(|(name, _)| name).join(", ");
    found.unwrap_or_else(|| panic!("set TRUEKILL_FUZZ to one of: {names}")).1
});

fuzz_target!(|input: &[u8]| TARGET(input));

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let random = &mut fastrand::Rng::with_seed(seed.into());
    let edited = random.bool().then(|| edit::one_token(&buffer[..size], random)).flatten();
    match edited.filter(|edited| edited.len() <= most) {
        Some(edited) => {
            buffer[..edited.len()].copy_from_slice(&edited);
            edited.len()
        }
        None => fuzzer_mutate(buffer, size, most),
    }
});
