/* Preloaded into truekill, this counts the calls that change a file. At call number $FAULT_AT it
   stops the process; or, with $FAULT_FULL set, it makes the disk seem full from then on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static long at;
static int full;
static atomic_long calls;

__attribute__((constructor)) static void start(void) {
    at = atol(getenv("FAULT_AT"));
    full = getenv("FAULT_FULL") != NULL;
    unsetenv("LD_PRELOAD");
}

static int fails(int needs_space) {
    if (full && !needs_space) return 0;
    long call = ++calls;
    if (!full && call == at) raise(SIGSTOP);
    return full && call >= at;
}

static int is_file(int fd) {
    struct stat found;
    return fstat(fd, &found) == 0 && S_ISREG(found.st_mode);
}

#define HOOK(type, name, parameters, arguments, fault)                 \
    type name parameters {                                             \
        if (fault) return errno = ENOSPC, -1;                          \
        return ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
    }

HOOK(ssize_t, write, (int fd, const void *from, size_t n), (fd, from, n), is_file(fd) && fails(1))
HOOK(ssize_t, pwrite64, (int fd, const void *from, size_t n, off64_t to), (fd, from, n, to), fails(1))
HOOK(int, mkdir, (const char *path, mode_t mode), (path, mode), access(path, F_OK) && fails(1))
HOOK(int, fsync, (int fd), (fd), fails(0))
HOOK(int, rename, (const char *from, const char *to), (from, to), fails(0))
HOOK(int, unlink, (const char *path), (path), fails(0))
HOOK(int, rmdir, (const char *path), (path), fails(0))
