"""A fork that stays for many runs, since the first run in a process costs many times a later one.

`worker/warm.rs` says which runs it gets. It is no child of the server, for which any child that is
left after a run is an orphan.
"""

from __future__ import annotations

import os
from typing import BinaryIO

from . import state
from .forking import Forks, adopt_orphans, has_children

# Its answers: it awaits a request; a test has left a thread or a socket; or it has left a process.
WAITS, ENDS, HAS_ORPHANS = b"w", b"e", b"o"


class WarmFork:
    def __init__(self, forks: Forks) -> None:
        self.forks = forks
        # What this side reads and writes, if there is such a fork.
        self.pipes: tuple[BinaryIO, int] | None = None

    def start(self) -> bool:
        """Makes it if there is none, and returns true in it."""
        if self.pipes:
            return False
        requests, answers = os.pipe(), os.pipe()
        adopt_orphans(False)
        child = self.forks.fork()
        if not child and os.fork():
            os._exit(0)
        reads, writes = (answers, requests) if child else (requests, answers)
        os.close(reads[1])
        os.close(writes[0])
        self.pipes = open(reads[0], "rb"), writes[1]  # noqa: SIM115
        if child:
            os.waitpid(child, 0)
            self.pipes[0].read(1)
        else:
            self.forks.accept_descriptors()
        adopt_orphans(True)
        return not child

    def serve(self, request: bytes) -> bool:
        """In the server. Waits for the end of the run, and says whether that has left a process."""
        assert self.pipes
        try:
            state.write(self.pipes[1], request + b"\n")
            answer = self.pipes[0].read(1)
        except BrokenPipeError:
            answer = b""
        self.forks.rewind()
        if answer != WAITS:
            self.forget()
        # What a fork that has died has left is out of sight.
        return answer not in (WAITS, ENDS)

    def next(self) -> bytes:
        """In the fork. It ends if a test has left anything running, or with the server."""
        assert self.pipes
        reads, writes = self.pipes
        answer = HAS_ORPHANS if has_children() else ENDS if self.forks.obstacle() else WAITS
        state.write(writes, answer)
        request = reads.readline() if answer == WAITS else b""
        if not request:
            state.real.exit(0)
        self.forks.make_ready_for_a_run()
        return request

    def forget(self) -> None:
        if self.pipes:
            self.pipes[0].close()
            os.close(self.pipes[1])
            self.pipes = None
