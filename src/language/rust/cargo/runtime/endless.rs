// Appended to `truekill_rt.rs`. Proves that a loop never ends, which spares waiting a second for it.
//
// A fork of the process runs on for a few thousand turns, cut off from system calls, the clock and
// shared memory. If its registers and memory come back to an earlier state, they always will.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod endless {
    use super::{_exit, close, open, setitimer, ITIMER_PROF};
    use core::ptr::{addr_of_mut, null_mut};
    use core::slice::from_raw_parts;

    const X86: bool = cfg!(target_arch = "x86_64");
    const FUTEX: &[u8] = if X86 { b"202" } else { b"98" };
    const EXIT_GROUP: u32 = if X86 { 231 } else { 94 };
    /// The signals that std and the C library handle in every program.
    const USUAL_HANDLERS: usize = 0x3_8000_0440;
    const SIGSEGV: i32 = 11;
    const SIGSYS: i32 = 31;
    const PR_SET_SECCOMP: i32 = 22;
    const PR_SET_TSC: i32 = 26;
    const PR_SET_NO_NEW_PRIVS: i32 = 38;

    /// The fork's exit code for a state that came back.
    const PROVEN: i32 = 77;
    /// What one attempt may cost.
    const MOST_TURNS: u32 = 1 << 13;
    const MOST_MISMATCHES: u32 = 4;
    const MOST_BYTES: usize = 32 << 20;
    const MOST_MICROS: isize = 100_000;
    /// How much of the stack is compared at each turn, before all memory is.
    const TOP_OF_STACK: usize = 2048;

    /// The fork's notes, which are no part of the state.
    #[repr(C, align(8))]
    struct Notes {
        /// The private memory that can be written, as starts and ends.
        regions: [(usize, usize); 128],
        turns: u32,
        mismatches: u32,
        /// Hashes of the top of the stack and of all memory, at an earlier turn.
        saved: (u64, u64),
    }

    /// Only the fork touches it, and that has one thread.
    static mut NOTES: Notes = Notes { regions: [(0, 0); 128], turns: 0, mismatches: 0, saved: (0, 0) };

    /// Whether this thread will loop for ever. It also returns in the fork, with `None`; the caller
    /// must then go back to the loop, and call `check` at every turn.
    pub unsafe fn prove() -> Option<bool> {
        if !is_left_to_itself() {
            return Some(false);
        }
        let (child, mut status) = (fork(), 0);
        if child != 0 {
            return Some(child > 0 && waitpid(child, &mut status, 0) == child && status == PROVEN << 8);
        }
        if list_memory().is_none() || !cut_off() {
            _exit(0);
        }
        None
    }

    /// Nothing can change its memory or end it: it is the test's own process, it handles no signal,
    /// and any main thread beside this one waits for it with no timer.
    #[inline(never)]
    unsafe fn is_left_to_itself() -> bool {
        let mut buffer = [0; 4096];
        let status = read_file(b"/proc/self/status\0", &mut buffer);
        let value = |name: &[u8]| {
            let line = status.split(|it| *it == b'\n').find(|line| line.starts_with(name))?;
            hex(line.get(name.len() + 1..)?)
        };
        let (threads, handlers) = (value(b"Threads:"), value(b"SigCgt:"));
        let call = read_file(b"/proc/self/syscall\0", &mut buffer);
        let mut words = call.split(|it| *it == b' ');
        let main_waits = words.next() == Some(FUTEX) && words.nth(3) == Some(b"0x0");
        getpgid(0) == getpid()
            && handlers.map_or(false, |it| it & !USUAL_HANDLERS == 0)
            && (threads == Some(1) || threads == Some(2) && main_waits)
    }

    /// Notes the private memory, and unmaps what others can write: shared memory and the clock.
    #[inline(never)]
    unsafe fn list_memory() -> Option<()> {
        let mut buffer = [0; 32 << 10];
        let room = buffer.len();
        let maps = Some(read_file(b"/proc/self/maps\0", &mut buffer)).filter(|it| it.len() < room)?;
        let (mut free, mut bytes) = ((*addr_of_mut!(NOTES)).regions.iter_mut(), 0);
        for line in maps.split(|it| *it == b'\n').filter(|line| !line.is_empty()) {
            let mut words = line.splitn(4, |it| *it == b'-' || *it == b' ');
            let (start, end) = (words.next()?, words.next()?);
            let mode = line.get(start.len() + end.len() + 2..)?.get(..4)?;
            let (start, end) = (hex(start)?, hex(end)?);
            if mode[3] == b's' || line.windows(5).any(|it| it == b"[vvar") {
                Some(munmap(start, end - start)).filter(|it| *it == 0)?;
            } else if mode[1] == b'w' {
                *free.next()? = (start, end);
                bytes += end - start;
            }
        }
        Some(()).filter(|()| 0 < bytes && bytes <= MOST_BYTES)
    }

    /// From here on, any system call or fault ends the fork with nothing proven.
    unsafe fn cut_off() -> bool {
        #[repr(C)]
        struct Instruction(u16, u8, u8, u32);
        #[repr(C)]
        struct Program(u16, *const Instruction);
        extern "C" fn give_up(_: i32) {
            // SAFETY: it may be called in a signal handler.
            unsafe { _exit(0) }
        }
        // Load the call's number; allow it if it is the exit; else raise SIGSYS.
        let filter = [
            Instruction(0x20, 0, 0, 0),
            Instruction(0x15, 0, 1, EXIT_GROUP),
            Instruction(0x06, 0, 0, 0x7fff_0000),
            Instruction(0x06, 0, 0, 0x0003_0000),
        ];
        signal(SIGSEGV, give_up);
        signal(SIGSYS, give_up);
        setitimer(ITIMER_PROF, [0, 0, 0, MOST_MICROS].as_ptr(), null_mut());
        (!X86 || prctl(PR_SET_TSC, 2usize) == 0)
            && prctl(PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) == 0
            && prctl(PR_SET_SECCOMP, 2usize, &Program(4, filter.as_ptr())) == 0
    }

    /// Puts the registers on the stack, where everything from them upwards is the program's.
    #[inline(never)]
    pub unsafe fn check() {
        let mut registers = [0usize; 48];
        _setjmp(registers.as_mut_ptr());
        compare(registers.as_ptr() as usize);
        // This keeps the frame in place during that call.
        core::ptr::read_volatile(&registers[0]);
    }

    /// Compares with a saved state. That is saved twice, in case the first came before the cycle.
    #[inline(never)]
    unsafe fn compare(top: usize) {
        let notes = &mut *addr_of_mut!(NOTES);
        let stack = notes.regions.iter().find(|it| it.0 <= top && top < it.1);
        let stack = *stack.unwrap_or_else(|| _exit(0));
        let near = hash(top as u64, top, stack.1.min(top + TOP_OF_STACK));
        let own = addr_of_mut!(NOTES) as usize;
        let all = |regions: &[(usize, usize)]| {
            regions.iter().fold(0, |sum, &(start, end)| match () {
                // Below the top, such a mapping holds only frames that have ended.
                () if (start, end) == stack => hash(sum, top, end),
                () => {
                    let before = hash(sum, start, end.min(own));
                    hash(before, start.max(own + core::mem::size_of::<Notes>()), end)
                }
            })
        };
        notes.turns += 1;
        if [16, 512].contains(&notes.turns) {
            notes.saved = (near, all(&notes.regions));
        } else if notes.turns > 16 && near == notes.saved.0 {
            if all(&notes.regions) == notes.saved.1 {
                _exit(PROVEN);
            }
            notes.mismatches += 1;
        }
        if notes.turns > MOST_TURNS || notes.mismatches > MOST_MISMATCHES {
            _exit(0);
        }
    }

    unsafe fn hash(seed: u64, start: usize, end: usize) -> u64 {
        (start..end).step_by(8).fold(seed, |sum, at| {
            let word = core::ptr::read_volatile(at as *const u64);
            (sum ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        })
    }

    unsafe fn read_file<'a>(path: &[u8], buffer: &'a mut [u8]) -> &'a [u8] {
        let (file, mut length) = (open(path.as_ptr(), 0), 0);
        while let more @ 1..=isize::MAX = read(file, buffer.as_mut_ptr().add(length), buffer.len() - length) {
            length += more as usize;
        }
        close(file);
        from_raw_parts(buffer.as_ptr(), length)
    }

    fn hex(digits: &[u8]) -> Option<usize> {
        usize::from_str_radix(core::str::from_utf8(digits).ok()?, 16).ok()
    }

    extern "C" {
        fn _setjmp(registers: *mut usize) -> i32;
        fn fork() -> i32;
        fn getpgid(process: i32) -> i32;
        fn getpid() -> i32;
        fn munmap(start: usize, length: usize) -> i32;
        fn prctl(option: i32, ...) -> i32;
        fn read(file: i32, buffer: *mut u8, length: usize) -> isize;
        fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
        fn waitpid(process: i32, status: *mut i32, options: i32) -> i32;
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod endless {
    pub unsafe fn prove() -> Option<bool> {
        Some(false)
    }

    pub unsafe fn check() {}
}
