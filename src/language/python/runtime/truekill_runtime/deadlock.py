"""Waits for a fork, and ends it early if every thread of it waits for something that cannot come.

It needs Linux. Elsewhere, and for any other kind of wait, the limit on wall time decides.
"""

from __future__ import annotations

import os
import select
import signal

from . import state

# By machine: the numbers of futex, and of epoll_wait and epoll_pwait.
CALLS = {"x86_64": ("202", ("232", "281")), "aarch64": ("98", ("22",))}
INTERVAL = 0.05


def watch(child: int) -> bool:
    """Returns once the fork has ended or cannot be watched, and says whether it was deadlocked."""
    try:
        ended = os.pidfd_open(child)
    except (AttributeError, OSError):
        return False
    poll, before = select.poll(), None
    poll.register(ended)
    try:
        while not poll.poll(1000 * INTERVAL):
            is_due = 0 < state.header[state.IDLE_AFTER] < state.real.clock() * 1e6
            now = stuck_threads(child) if is_due else None
            # Threads are read one at a time, so none may have run since the last look.
            if now and now == before:
                os.kill(child, signal.SIGKILL)
                return True
            before = now
        return False
    finally:
        os.close(ended)


def stuck_threads(child: int) -> list[bytes] | None:
    """How long each thread has run, if all are stuck."""
    try:
        threads = [f"/proc/{child}/task/{it}" for it in os.listdir(f"/proc/{child}/task")]
        return (
            [state.read(f"{it}/schedstat") for it in threads]
            if all(map(is_stuck, threads))
            else None
        )
    except (OSError, KeyError):
        return None


def is_stuck(thread: str) -> bool:
    """It waits with no time limit: for a lock, or in an event loop that has only its own wake-up."""
    futex, epoll = CALLS[os.uname().machine]
    call, *arguments = state.read(f"{thread}/syscall").decode().split()
    if state.read(f"{thread}/children"):
        return False
    if call in epoll and arguments[3].endswith("ffffffff"):
        return state.read(f"{thread}/fdinfo/{int(arguments[0], 16)}").count(b"tfd:") == 1
    return call == futex and arguments[3] == "0x0"
