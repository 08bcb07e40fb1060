"""What it takes for a fork of the test runner to behave as the runner itself would."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import os
import random
import signal
import stat
import sys
import threading
from typing import Any

from . import state

PR_SET_CHILD_SUBREAPER = 36
# Audit events whose first argument is a file that may be made. Another program may make any.
WRITING = ("open", "os.mkdir", "sqlite3.connect", "subprocess.Popen", "os.system")


def descriptors() -> dict[int, os.stat_result]:
    found = {}
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):
            found[int(name)] = os.fstat(int(name))
    return found


def has_children() -> bool:
    """Collects those that have ended."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def join_threads(within: float | None) -> bool:
    """Waits for the threads that Python waits for at its exit, and says whether they have ended."""

    def others() -> list[threading.Thread]:
        return [it for it in threading.enumerate() if not it.daemon and it is not current]

    current = threading.current_thread()
    if others():
        # A finalizer may stop a thread, and executors stop theirs in these callbacks.
        gc.collect()
        for callback in reversed(getattr(threading, "_threading_atexits", ())):
            callback()
    for thread in others():
        thread.join(within)
        if thread.is_alive():
            return False
    return True


def adopt_orphans(wanted: bool) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, int(wanted), 0, 0, 0)


class Forks:
    """It is made when the process starts, and `ready` is called where it is to fork."""

    def __init__(self) -> None:
        self.accept_descriptors()
        self.offsets: dict[int, int] = {}
        self.folder = ""
        # A fork seeds `random` anew, which is wrong if the suite has seeded it.
        self.is_seeded = False
        self.random: Any = None
        self.seed = random.seed
        random.seed = self.note_seed
        # What it may have made, and then the folders among that.
        self.written: list[str] = []
        self.made_folders: list[str] = []
        sys.addaudithook(self.note_writing)

    def accept_descriptors(self) -> None:
        """Those that are open now are no obstacle."""
        self.inherited = {(it.st_dev, it.st_ino) for it in descriptors().values()}

    def note_writing(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.folder or event not in WRITING or event == "open" and not arguments[2] & os.O_CREAT:
            return
        if event in ("subprocess.Popen", "os.system") or str(arguments[0]).startswith("file:"):
            self.written.append(os.devnull)
        elif not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if "__pycache__" not in path and not path.startswith((state.JOB, "/dev/")):
                self.written.append(path)

    def may_have_written(self) -> bool:
        """A reset takes such files away. A launcher's do not count, and folders can be made again."""
        return any(os.path.lexists(path) and not os.path.isdir(path) for path in self.written)

    def note_seed(self, a: Any = None, version: int = 2) -> None:
        self.is_seeded = a is not None
        self.seed(a, version)

    def obstacle(self) -> str | None:
        tasks = os.listdir("/proc/self/task") if sys.platform == "linux" else []
        if max(threading.active_count(), len(tasks)) > 1:
            return "starts a thread"
        if has_children():
            return "starts a process"
        for found in descriptors().values():
            is_plain = stat.S_IFMT(found.st_mode) in (stat.S_IFREG, stat.S_IFCHR, stat.S_IFDIR)
            if not is_plain and (found.st_dev, found.st_ino) not in self.inherited:
                return "opens a socket or a pipe"
        return None

    def ready(self) -> None:
        if random.seed == self.note_seed:
            random.seed = self.seed
        self.folder = os.getcwd()
        self.made_folders = [path for path in self.written if os.path.isdir(path)]
        files = (number for number, it in descriptors().items() if stat.S_ISREG(it.st_mode))
        self.offsets = {number: os.lseek(number, 0, os.SEEK_CUR) for number in files}
        self.random = random.getstate() if self.is_seeded else None
        adopt_orphans(True)
        sys.stdout.flush()
        sys.stderr.flush()

    def fork(self) -> int:
        child = os.fork()
        if not child:
            os.setpgid(0, 0)
            self.make_ready_for_a_run()
        return child

    def make_ready_for_a_run(self) -> None:
        for folder in self.made_folders:
            os.makedirs(folder, exist_ok=True)
        # A reset may have put a new folder in the place of this one.
        os.chdir(self.folder)
        if self.random:
            random.setstate(self.random)
        else:
            self.seed()

    def rewind(self) -> None:
        """Forks share their place in each open file."""
        for number, offset in self.offsets.items():
            os.lseek(number, offset, os.SEEK_SET)

    def clear_up(self, child: int) -> bool:
        """Ends what a fork has left running, and says whether any process is beyond that."""
        self.rewind()
        with contextlib.suppress(ProcessLookupError, PermissionError, ChildProcessError):
            os.killpg(child, signal.SIGKILL)
            while True:
                os.waitpid(-child, 0)
        return has_children()
