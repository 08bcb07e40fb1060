// Appended to `truekill_rt.rs`. A test binary whose last argument is `--truekill-serve` stops before
// `main` and forks once for each request, which takes half as long as starting it anew. `forks.rs`
// is the other end. It needs glibc, which hands a constructor the very arguments that std reads.
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
mod fork_server {
    use super::{REQUEST_BYTES, close, open, strlen};

    const STDOUT: i32 = 1;
    const STDERR: i32 = 2;
    const WNOHANG: i32 = 1;
    const PR_SET_CHILD_SUBREAPER: i32 = 36;

    /// Only `serve` touches it, while the process has one thread. A child's arguments point into it,
    /// so it must outlive that call.
    static mut REQUEST: [u8; REQUEST_BYTES] = [0; REQUEST_BYTES];

    // Ahead of the program's own constructors, so that those run afresh for each test.
    #[used]
    #[link_section = ".init_array.00098"]
    static ENTRY: unsafe extern "C" fn(i32, *mut *const u8) = serve;

    /// Returns only in a process that should run its `main`. Stdout is a socket to truekill.
    ///
    /// # Safety
    ///
    /// Only glibc calls it, with `count` valid strings in `arguments`, an array that may be written.
    unsafe extern "C" fn serve(count: i32, arguments: *mut *const u8) {
        if count < 2 {
            return;
        }
        // SAFETY: there are at least two arguments, each ended by a zero.
        let last = arguments.add(count as usize - 1);
        if core::slice::from_raw_parts(*last, strlen(*last)) != b"--truekill-serve" {
            return;
        }
        if !has_one_thread() || prctl(PR_SET_CHILD_SUBREAPER, 1usize) != 0 {
            super::_exit(1);
        }
        let request = core::ptr::addr_of_mut!(REQUEST) as *mut u8;
        // A reset may have put a new directory in the place of this one.
        let mut directory = [0u8; 4096];
        // SAFETY: it writes no more than the buffer holds. After a failure that is an empty string.
        getcwd(directory.as_mut_ptr(), directory.len());
        while read(STDOUT, request, REQUEST_BYTES) == REQUEST_BYTES as isize {
            // SAFETY: the process has one thread, so the child inherits no lock that is held.
            let child = fork();
            if child == 0 {
                setpgid(0, 0);
                chdir(directory.as_ptr());
                dup2(STDERR, STDOUT);
                // SAFETY: truekill ends both strings of a request inside it. No other thread can be
                // reading the environment, and std has not yet read the arguments.
                setenv(b"TRUEKILL_SEED\0".as_ptr(), request, 1);
                *last = request.add(strlen(request) + 1);
                return;
            }
            // SAFETY: on the 64-bit targets above, `struct rusage` is 18 such words.
            let (mut status, mut usage) = (0, [0i64; 18]);
            if child < 0 || wait4(child, &mut status, 0, usage.as_mut_ptr()) != child {
                break;
            }
            let micros = (usage[0] + usage[2]) * 1_000_000 + usage[1] + usage[3];
            let orphans = wait4(-1, &mut 0, WNOHANG, usage.as_mut_ptr()) >= 0;
            write(STDOUT, [status as i64, micros, orphans as i64].as_ptr() as *const u8, 24);
        }
        super::_exit(0);
    }

    /// A shared library may have started threads, which a fork would lose.
    ///
    /// # Safety
    ///
    /// It has no precondition: it reads into its own buffer, and a failure leaves that empty.
    unsafe fn has_one_thread() -> bool {
        let (file, mut status) = (open(b"/proc/self/status\0".as_ptr(), 0), [0u8; 4096]);
        read(file, status.as_mut_ptr(), status.len());
        close(file);
        status.windows(11).any(|line| line == b"Threads:\t1\n")
    }

    extern "C" {
        fn chdir(path: *const u8) -> i32;
        fn dup2(old: i32, new: i32) -> i32;
        fn fork() -> i32;
        fn getcwd(buffer: *mut u8, length: usize) -> *mut u8;
        fn prctl(option: i32, ...) -> i32;
        fn read(file: i32, buffer: *mut u8, length: usize) -> isize;
        fn setenv(name: *const u8, value: *const u8, overwrite: i32) -> i32;
        fn setpgid(process: i32, group: i32) -> i32;
        fn wait4(process: i32, status: *mut i32, options: i32, usage: *mut i64) -> i32;
        fn write(file: i32, buffer: *const u8, length: usize) -> isize;
    }
}
