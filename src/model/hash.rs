//! Content hashes, and seeds derived from them.

use std::fmt::Write;

use sha2::{Digest, Sha256};

pub fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold(String::with_capacity(64), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// A seed that depends only on `seed` and `labels`. It lies in 1..2^31, which every runner's
/// seed flag accepts, and avoids 0, which some take to mean "do not shuffle".
pub fn derive_seed(seed: u64, labels: &[u64]) -> u64 {
    // The finaliser of SplitMix64.
    let mix = |state: u64| {
        let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    };
    let state = labels.iter().fold(mix(seed), |state, label| mix(state ^ label));
    1 + state % 0x7fff_fffe
}
