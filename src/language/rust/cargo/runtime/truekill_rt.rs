//! The crate that instrumented code calls. It is no module of truekill: its text is embedded, and
//! compiled by the project's own toolchain. So it keeps to edition 2018 and needs only libc.
//!
//! It maps one file, the channel, which says which mutant is on and takes reach, loop counts
//! and the results of conditions.
#![no_std]

use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicU64};

/// Leaves a line in rustc's dep-info if, and only if, the call is compiled.
#[macro_export]
macro_rules! on {
    ($id:literal) => {
        $crate::option_env!($crate::concat!("TRUEKILL_BUILT_", $id))
    };
}

#[doc(hidden)]
pub use core::{concat, option_env};

/// Stands in for the channel outside a pass, as in a build script.
static DETACHED: Header = NO_CHANNEL;
const NO_CHANNEL: Header = Header {
    mutants: 0,
    active: NO_MUTANT,
    first_tally: 0,
    tallies: 0,
    loop_limit: !0,
    cpu_floor_ns: 0,
    cpu_limit_ns: 0,
    loops: AtomicU64::new(0),
    hung: AtomicU64::new(0),
};

static CHANNEL: AtomicPtr<Header> = AtomicPtr::new(null_mut());

/// Records that a site was reached. Bit k of `mask` stands for its mutant `first + k`. Returns the
/// k of the one that is switched on, or 64.
#[inline(always)]
pub fn pick(first: u32, mask: u64) -> u32 {
    let entry = core::ptr::addr_of!(IS_OFF) as usize + (first as usize & (SITES - 1));
    // SAFETY: it is inside the table. It only ever turns true, and the site is right either way.
    if unsafe { *(entry as *const bool) } { 64 } else { pick_and_record(first, mask) }
}

const SITES: usize = 1 << 12;
/// By the low bits of a site's first mutant: whether it is known to need no call. They are no
/// atomics, since loading one is a call in a build that is not optimised.
static mut IS_OFF: [bool; SITES] = [false; SITES];

#[inline(never)]
fn pick_and_record(first: u32, mask: u64) -> u32 {
    let channel = channel();
    // SAFETY: the channel is never unmapped, and has `mutants` bytes after its tallies.
    unsafe {
        let mut rest = if (*channel).mutants == 0 { 0 } else { mask };
        let reach = (channel.add(1) as *const Tally).add((*channel).tallies as usize);
        while rest != 0 {
            let id = first + rest.trailing_zeros();
            if id < (*channel).mutants {
                let reached = &*(reach as *const AtomicU8).add(id as usize);
                // Reading first keeps the cache line shared between threads.
                if reached.load(Relaxed) == 0 {
                    reached.store(1, Relaxed);
                }
            }
            rest &= rest - 1;
        }
        let k = (*channel).active.wrapping_sub(first);
        let on = k < 64 && mask >> k & 1 == 1;
        // A mutant may spin in a loop that is not instrumented, such as an iterator's `collect`.
        if on || (*channel).mutants != 0 {
            tick();
        } else if k < 64 || k as usize % SITES >= 64 || (*channel).active == NO_MUTANT {
            // Otherwise the site with the mutant may share this entry.
            IS_OFF[first as usize % SITES] = true;
        }
        if on { k } else { 64 }
    }
}

const EVERY_CONDITION: u32 = !0;
const NO_CONDITION: u32 = !1;

/// The condition that `saw` passes to `tally`. It is no atomic, since loading one is a call in a
/// build that is not optimised.
static mut WATCHED: u32 = EVERY_CONDITION;

/// Tallies the value of a condition, if that is wanted, and returns it.
#[inline(always)]
pub fn saw(condition: u32, value: bool) -> bool {
    // SAFETY: only `attach` writes this word, and `tally` is right with its old value or its new.
    let watched = unsafe { WATCHED };
    if watched == condition || watched == EVERY_CONDITION {
        tally(condition, value);
    }
    value
}

#[inline(never)]
fn tally(condition: u32, value: bool) {
    let channel = channel();
    // SAFETY: the channel is never unmapped, and has that many tallies after its header.
    unsafe {
        let index = condition.wrapping_sub((*channel).first_tally);
        if index < (*channel).tallies {
            let tally = &*(channel.add(1) as *const Tally).add(index as usize);
            if value { &tally.yes } else { &tally.no }.fetch_add(1, Relaxed);
            let order = tally.order.load(Relaxed).wrapping_mul(31).wrapping_add(value as u64);
            tally.order.store(order, Relaxed);
        }
    }
}

const BATCH: u32 = 1024;

#[repr(align(128))]
struct Counter(AtomicU32);

const ZERO: Counter = Counter(AtomicU32::new(0));
static COUNTERS: [Counter; 64] = [ZERO; 64];

/// Counts one turn of a loop.
pub fn tick() {
    // Without std there are no thread-locals, but each thread has a stack of its own.
    let stack = 0u8;
    let counter = &COUNTERS[(&stack as *const u8 as usize >> 21) % COUNTERS.len()].0;
    let count = counter.load(Relaxed).wrapping_add(1);
    counter.store(count, Relaxed);
    if count % BATCH == 0 {
        end_batch(counter);
    }
}

/// The channel of the fork that `endless` makes. No other process sets it.
static mut IN_FORK: Option<Header> = None;

#[cold]
#[inline(never)]
fn end_batch(counter: &AtomicU32) {
    // SAFETY: only that fork writes the static, and it has one thread.
    unsafe {
        match *core::ptr::addr_of!(IN_FORK) {
            Some(_) => endless::check(),
            None => report_loops(),
        }
        // There every turn is a batch.
        if (*core::ptr::addr_of!(IN_FORK)).is_some() {
            counter.store(BATCH - 1, Relaxed);
        }
    }
}

/// The fewest turns at which a proof is tried again.
static NEXT_PROOF: AtomicU64 = AtomicU64::new(50_000);

/// Ends a process that loops without end. It exits, since a test could catch a panic.
#[inline(never)]
fn report_loops() {
    // SAFETY: the channel is never unmapped, and `time` is as large as any `timespec`.
    unsafe {
        let channel = &*channel();
        let (loops, active) = (channel.loops.fetch_add(BATCH as u64, Relaxed), channel.active);
        // That is twice the turns that the test makes with no mutant.
        if active != NO_MUTANT && loops >= NEXT_PROOF.load(Relaxed).max(channel.loop_limit / 50) {
            NEXT_PROOF.store(loops.saturating_mul(16), Relaxed);
            let saved = *errno();
            let is_endless = endless::prove();
            *errno() = saved;
            match is_endless {
                Some(true) => end_as(channel, ENDLESS),
                Some(false) => {}
                None => {
                    let own = (*core::ptr::addr_of_mut!(IN_FORK)).insert(Header { active, ..NO_CHANNEL });
                    return CHANNEL.store(own, Release);
                }
            }
        }
        if loops < channel.loop_limit {
            return;
        }
        // From here on the limit on CPU time is the one below.
        if loops - channel.loop_limit < BATCH as u64 {
            setitimer(ITIMER_PROF, [0; 4].as_ptr(), null_mut());
        }
        let mut time = [0isize; 4];
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, time.as_mut_ptr());
        let (used, floor) = (time[0] as u64 * 1_000_000_000 + time[1] as u64, channel.cpu_floor_ns);
        // A loop that fills no memory may consist mostly of switches, which slow it down.
        if used >= floor && (used >= 2 * floor || has_filled_memory()) {
            end_as(channel, STILL_LOOPING);
        }
    }
}

unsafe fn has_filled_memory() -> bool {
    // No `struct rusage` is larger. Its peak of resident memory follows two times.
    let mut usage = [0isize; 24];
    getrusage(0, usage.as_mut_ptr());
    usage[4] > if cfg!(target_os = "linux") { 32 << 10 } else { 32 << 20 }
}

unsafe fn end_as(channel: &Header, why: u64) -> ! {
    channel.hung.store(why, Relaxed);
    _exit(124)
}

#[inline(always)]
fn channel() -> *const Header {
    let channel = CHANNEL.load(Acquire);
    if channel.is_null() { attach() } else { channel }
}

/// It neither allocates nor locks, for the caller may be an allocator or a signal handler. Two
/// threads that race here map the same file twice, which does no harm.
#[cold]
fn attach() -> *const Header {
    // SAFETY: errno is this thread's own. The caller may be about to read it.
    unsafe {
        let saved = *errno();
        let channel = find().unwrap_or(&DETACHED);
        WATCHED = match (*channel).tallies {
            0 => NO_CONDITION,
            1 => (*channel).first_tally,
            _ => EVERY_CONDITION,
        };
        CHANNEL.store(channel as *mut Header, Release);
        limit_process((*channel).cpu_limit_ns);
        *errno() = saved;
        channel
    }
}

/// Has the kernel send SIGPROF at the limit, and keeps a mutant's crashes from dumping core.
unsafe fn limit_process(cpu_ns: u64) {
    if cpu_ns != 0 {
        let (seconds, micros) = (cpu_ns / 1_000_000_000, cpu_ns % 1_000_000_000 / 1000);
        setitimer(ITIMER_PROF, [0, 0, seconds as isize, micros as isize].as_ptr(), null_mut());
        setrlimit(RLIMIT_CORE, [0, 0].as_ptr());
    }
}

/// A channel is named by the mark of the job's supervisor. The environment says what that is;
/// where it was cleared, Linux still has it as the limit on file locks.
unsafe fn find() -> Option<*const Header> {
    let named = getenv(b"TRUEKILL_CHANNEL\0".as_ptr());
    let mut mark = [0, 0];
    if !named.is_null() {
        let digits = core::slice::from_raw_parts(named, strlen(named));
        mark[0] = digits.iter().fold(0u64, |n, digit| n.wrapping_mul(10) + (digit & 15) as u64);
    } else if cfg!(target_os = "linux") {
        getrlimit(RLIMIT_LOCKS, mark.as_mut_ptr());
    }

    const DIR: &str = concat!(env!("TRUEKILL_CHANNELS"), "/");
    let hex = (0..16).rev().map(|at| b"0123456789abcdef"[(mark[0] >> (4 * at) & 15) as usize]);
    let mut path = [0u8; DIR.len() + 17];
    for (slot, byte) in path.iter_mut().zip(DIR.bytes().chain(hex)) {
        *slot = byte;
    }
    let file = Some(open(path.as_ptr(), O_RDWR)).filter(|file| *file >= 0)?;
    let length = lseek(file, 0, SEEK_END) as usize;
    let mapped = mmap(null_mut(), length, PROT_READ_WRITE, MAP_SHARED, file, 0);
    close(file);
    if mapped as isize == -1 { None } else { Some(mapped as *const Header) }
}

const ITIMER_PROF: i32 = 2;
const RLIMIT_CORE: i32 = 4;
const RLIMIT_LOCKS: i32 = 10;
const O_RDWR: i32 = 2;
const SEEK_END: i32 = 2;
const PROT_READ_WRITE: i32 = 3;
const MAP_SHARED: i32 = 1;
const CLOCK_PROCESS_CPUTIME_ID: i32 = if cfg!(target_os = "linux") { 2 } else { 12 };

extern "C" {
    #[cfg_attr(target_os = "linux", link_name = "__errno_location")]
    #[cfg_attr(not(target_os = "linux"), link_name = "__error")]
    fn errno() -> *mut i32;
    fn getenv(name: *const u8) -> *const u8;
    fn strlen(text: *const u8) -> usize;
    #[cfg_attr(target_env = "gnu", link_name = "getrlimit64")]
    fn getrlimit(resource: i32, limits: *mut u64) -> i32;
    fn getrusage(whose: i32, usage: *mut isize) -> i32;
    fn setrlimit(resource: i32, limits: *const u64) -> i32;
    fn setitimer(timer: i32, new: *const isize, old: *mut isize) -> i32;
    fn open(path: *const u8, flags: i32, ...) -> i32;
    fn lseek(file: i32, offset: isize, whence: i32) -> isize;
    fn close(file: i32) -> i32;
    fn mmap(at: *mut u8, length: usize, prot: i32, flags: i32, file: i32, from: isize) -> *mut u8;
    fn clock_gettime(clock: i32, time: *mut isize) -> i32;
    fn _exit(status: i32) -> !;
}

/// What a function that returns `impl Iterator` returns once instrumented: its own iterator, or
/// the none or one item of a mutant, under one type.
pub enum Items<I: Iterator> {
    Original(I),
    Mutant(core::option::IntoIter<I::Item>),
}

impl<I: Iterator> Items<I> {
    pub fn first_of(mut items: impl Iterator<Item = I::Item>) -> Self {
        Items::Mutant(items.next().into_iter())
    }
}

/// Passes on the methods that an iterator may do in a way of its own.
macro_rules! pass_on {
    ($items:expr, $($call:tt)*) => {
        match $items {
            Items::Original(items) => items.$($call)*,
            Items::Mutant(items) => items.$($call)*,
        }
    };
}

impl<I: Iterator> Iterator for Items<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        pass_on!(self, next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        pass_on!(self, size_hint())
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        pass_on!(self, nth(n))
    }

    fn count(self) -> usize {
        pass_on!(self, count())
    }

    fn last(self) -> Option<I::Item> {
        pass_on!(self, last())
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, start: B, step: F) -> B {
        pass_on!(self, fold(start, step))
    }
}
