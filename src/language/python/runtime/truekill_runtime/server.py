"""The test runner's own process. It stops at one point on its way, and forks there for each run.

Requests and events are lines of JSON in two named pipes. `server.rs` is the other end.
"""

from __future__ import annotations

import gc
import json
import os
import shutil
import signal
from collections.abc import Callable
from typing import TypedDict

from . import children, deadlock, sources, state
from .forking import Forks
from .swap import Loaded, Swaps
from .warm import WarmFork

# Where it may fork: before anything is loaded, before the first file with mutants, or before the tests.
START, IMPORT, COLLECTED = range(3)
# What tests keep for later runs goes here, and is removed after each.
CACHE, HYPOTHESIS = os.path.join(state.JOB, "cache"), os.path.join(state.JOB, "hypothesis")

# As `Limit` in server.rs.
Guard = tuple[int, float, float, float]


class Request(TypedDict):
    # Each by its place in the list of tests. With none, that list is wanted.
    tests: list[tuple[int, Guard]]
    loading: Guard
    mutant: int | None
    recording: bool
    # Those that reach anything are to run a second time.
    twice: bool
    shows_output: bool
    seed: str
    # It is for the one fork that stays, and not for a new one.
    warm: bool
    # The last test ends only once its threads have, as Python itself would at its exit.
    joins: bool


class Test(TypedDict):
    name: str
    # What it shares with the other cases of its function.
    family: str
    file: str | None
    line: int | None


encode = json.JSONEncoder().encode
decode = json.JSONDecoder().decode


class Server:
    def __init__(self, pipes: str, point: int) -> None:
        self.point = point
        self.requests = open(pipes + ".requests", "rb")  # noqa: SIM115
        self.events = os.open(pipes + ".events", os.O_WRONLY)
        self.forks = Forks()
        self.pid = os.getpid()
        # Only a fork has one.
        self.request: Request | None = None
        self.known: list[Test] = []
        # The flags that were raised before it forked.
        self.flags: list[int] = []
        self.cpu, self.loops = 0.0, 0
        self.loaded: Loaded | None = None
        self.swaps: dict[int, Swaps] = {}
        self.warm = WarmFork(self.forks)
        # In a fork: the code that its mutant has replaced.
        self.replaced: Swaps = []

    def send(self, event: str, **fields: object) -> None:
        # A fork may have been killed in the middle of a line.
        state.write(self.events, f"\n{encode({'event': event, **fields})}\n".encode())

    def reach(self, point: int, prepare: Callable[[Request], None] | None = None) -> None:
        """At its point it serves. It then returns only in a fork, or when truekill is done with it."""
        if point < self.point or self.request or os.getpid() != self.pid:
            return
        sources.before_import = None
        self.flags = state.take_flags()
        self.cpu, self.loops = state.real.cpu(), state.header[state.LOOPS]
        unseen = [flag - state.MUTANTS for flag in self.flags if flag >= state.MUTANTS]
        obstacle = self.forks.obstacle() if point > START else None
        has_written = point > START and self.forks.may_have_written()
        self.forks.ready()
        gc.collect()
        if point == COLLECTED:
            self.loaded = Loaded()
        # The collector would write to every object, and so have each fork copy every page.
        gc.freeze()
        self.send("ready", obstacle=obstacle, has_written=has_written, unseen=unseen)
        while line := self.requests.readline().strip():
            request: Request = decode(line.decode())
            if request["tests"] and not self.known:
                self.known = decode(state.read(os.path.join(state.PLAN, "tests.json")).decode())
            if request["tests"] and prepare:
                prepare(request)
            if self.serve(request):
                return
        if point < COLLECTED:
            os._exit(0)

    def serve(self, request: Request) -> bool:
        mutant = request["mutant"]
        try:
            swaps = [] if mutant is None else self.compile(mutant)
        except (SyntaxError, ValueError, KeyError) as error:
            self.send("refused", why=f"{type(error).__name__}: {error}")
            return False
        if request["recording"]:
            state.clear()
        state.header[state.MUTANT] = 0 if mutant is None else mutant + 1
        state.header[state.RECORDING] = request["recording"]
        state.header[state.LOOPED] = state.header[state.IDLE_AFTER] = 0
        if request["warm"]:
            if self.warm.start():
                return self.begin(request, [])
            status, cpu, deadlocked = 0, 0.0, False
            orphans = self.warm.serve(encode(request).encode())
        else:
            child = self.forks.fork()
            if not child:
                self.warm.forget()
                return self.begin(request, swaps)
            deadlocked = deadlock.watch(child)
            _, status, usage = os.wait4(child, 0)
            cpu, orphans = usage.ru_utime + usage.ru_stime, self.forks.clear_up(child)
        for folder in CACHE, os.path.join(HYPOTHESIS, "examples"):
            if os.access(folder, os.F_OK):
                shutil.rmtree(folder, ignore_errors=True)
        looped = state.header[state.LOOPS] if state.header[state.LOOPED] else None
        state.header[state.MUTANT] = state.header[state.LOOP_LIMIT] = 0
        self.send(
            "exit", status=status, cpu=cpu, looped=looped, deadlocked=deadlocked, orphans=orphans
        )
        return False

    def begin(self, request: Request, swaps: Swaps) -> bool:
        """In a fork, before its run."""
        self.request, self.pid = request, os.getpid()
        os.environ["TRUEKILL_SEED"] = request["seed"]
        self.replaced = [(function, function.__code__) for function, _ in swaps]
        for function, code in swaps:
            function.__code__ = code
        if request["recording"]:
            state.install()
        arm(request["loading"])
        return True

    def next_warm_request(self) -> Request:
        """In the fork that stays."""
        for function, code in self.replaced:
            function.__code__ = code
        request: Request = decode(self.warm.next().decode())
        self.begin(request, [] if request["mutant"] is None else self.compile(request["mutant"]))
        return request

    def compile(self, mutant: int) -> Swaps:
        """Here, so that the forks which confirm a kill need not."""
        if mutant not in self.swaps:
            source = sources.of_mutant(mutant)
            source.mutants()
            if not (self.loaded and source.loaded):
                source.patched(mutant)
            if len(self.swaps) >= 16:
                del self.swaps[next(iter(self.swaps))]
            self.swaps[mutant] = self.loaded.swaps(mutant) if self.loaded else []
        return self.swaps[mutant]


set_timer = signal.setitimer


def arm(guard: Guard) -> None:
    loops, looping_cpu, cpu, idle = guard
    state.cpu_before = state.real.cpu()
    state.header[state.LOOPS] = 0
    state.header[state.LOOP_LIMIT] = loops
    state.header[state.LOOPING_CPU] = int(looping_cpu * 1e6)
    state.header[state.IDLE_AFTER] = int((state.real.clock() + idle) * 1e6)
    set_timer(signal.ITIMER_PROF, cpu)


def disarm() -> None:
    set_timer(signal.ITIMER_PROF, 0)


SERVER: Server


def claim(orders: str) -> None:
    global SERVER
    runner, point, is_plain, pipes = decode(orders)
    state.clear()
    state.install()
    if is_plain:
        sources.BY_NAME.clear()
    else:
        sources.watch_other_loaders()
        children.follow()
    SERVER = Server(pipes, point)
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", HYPOTHESIS)
    if runner == "pytest":
        os.environ["PYTEST_ADDOPTS"] = (
            f"-p {__package__}.for_pytest {os.environ.get('PYTEST_ADDOPTS', '')}"
        )
    else:
        from . import for_unittest

        for_unittest.install()
    sources.before_import = lambda: SERVER.reach(IMPORT)
    SERVER.reach(START)
