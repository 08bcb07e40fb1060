// What both ends of the channel must agree on. truekill includes this file, and it is appended to
// `truekill_rt.rs`.

/// The value of `active` while no mutant is on.
const NO_MUTANT: u32 = 1 << 31;
/// The values of `hung`: a process has met the limit on loops, or is proven never to leave one.
pub const STILL_LOOPING: u64 = 1;
pub const ENDLESS: u64 = 2;
/// The size of a request to the fork server: a seed in decimal and a test's name, each ended by a zero.
pub const REQUEST_BYTES: usize = 1024;

/// The head of the channel. The tallies follow, and then one byte of reach per mutant.
#[repr(C)]
struct Header {
    /// How many bytes of reach there are; 0 when reach is not wanted.
    mutants: u32,
    active: u32,
    /// The conditions that are tallied: the number of the first, and how many.
    first_tally: u32,
    tallies: u32,
    loop_limit: u64,
    cpu_floor_ns: u64,
    /// The CPU time after which the process is ended, whether it loops or not; 0 for none.
    cpu_limit_ns: u64,
    /// The runtime's answers: the turns of loops, and why it ended a process, if it did.
    loops: AtomicU64,
    hung: AtomicU64,
}

/// What one condition gave.
#[repr(C)]
struct Tally {
    yes: AtomicU64,
    no: AtomicU64,
    order: AtomicU64,
}

