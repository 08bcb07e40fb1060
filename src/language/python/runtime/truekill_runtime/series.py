"""Runs the tests of one request in a fork, and reports on each."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from . import server, sources, state
from .forking import join_threads
from .server import SERVER, Request, Test

Item = TypeVar("Item")
LONGEST_MESSAGE = 2000
ADDRESS = re.compile(r" at 0x[0-9a-f]+>")


class Reach:
    """The flags that the present test has raised."""

    def __init__(self) -> None:
        self.own: set[int] = set()
        self.lasting: set[int] = set()

    def take(self, is_shared: bool = False) -> None:
        """Code that was run for a fixture which tests share may bear on any of them."""
        if SERVER.request and SERVER.request["recording"]:
            flags = state.take_flags()
            self.own.update(flags)
            self.lasting.update(flags if is_shared else ())


def mutants(flags: set[int]) -> tuple[list[int], list[int], list[int]]:
    """The mutants and the conditions behind these flags, and the files that went unseen."""
    reached, conditions, unseen = [], [], []
    for flag in flags:
        if flag >= state.MUTANTS:
            unseen.append(flag - state.MUTANTS)
        else:
            probe = sources.of_mutant(flag).table()["probes"][flag]
            reached += probe[0]
            conditions += probe[1]
    return reached, conditions, unseen


def cpu_time() -> float:
    times = state.real.times()
    return float(state.real.cpu() + times.children_user + times.children_system)


class Driver(ABC, Generic[Item]):
    """What a test framework has collected, and how it runs that."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        # Why a file or class could not be collected, by the start of its tests' families.
        self.errors: dict[str, str] = {}
        self.reach = Reach()
        self.by_place: dict[int, list[Item]] | None = None

    @abstractmethod
    def name(self, item: Item) -> str: ...

    @abstractmethod
    def family(self, item: Item) -> str: ...

    @abstractmethod
    def place(self, item: Item) -> tuple[str | None, int | None]: ...

    @abstractmethod
    def run(self, item: Item, following: Item | None) -> str | None:
        """Says why it failed. Fixtures that the `following` test does not share are torn down."""

    @abstractmethod
    def abandon(self) -> None:
        """Tears down what was kept for a test that will not run."""

    @abstractmethod
    def forget(self) -> None:
        """Comes between two runs in one process. Files that the first has made are taken away."""

    def match(self) -> dict[int, list[Item]]:
        """A case's name may hold something that varies, and a mutant may add or remove cases."""
        if self.by_place is None:
            places: dict[str, list[int]] = {}
            for place, test in enumerate(SERVER.known):
                places.setdefault(test["name"], []).append(place)
            self.by_place, new = {}, []
            for item in self.items:
                if same := places.get(self.name(item)):
                    self.by_place[same.pop(0)] = [item]
                else:
                    new.append(item)
            last = {test["family"]: place for place, test in enumerate(SERVER.known)}
            spare: dict[str, list[int]] = {}
            for place, test in enumerate(SERVER.known if new else ()):
                if place not in self.by_place:
                    spare.setdefault(test["family"], []).append(place)
            for item in new:
                family = self.family(item)
                if family in last:
                    place = spare[family].pop(0) if spare.get(family) else last[family]
                    self.by_place.setdefault(place, []).append(item)
        return self.by_place

    def prepare(self, request: Request) -> None:
        """Work that is done before the fork is done once. pytest remembers a test's place."""
        for item in self.match().get(request["tests"][0][0], ()):
            self.place(item)

    def serve(self) -> None:
        """Returns only in the process that began the session, so that it can end it."""
        is_own_session = SERVER.request is not None
        SERVER.reach(server.COLLECTED, self.prepare)
        while SERVER.request and SERVER.request["warm"]:
            warm = SERVER.next_warm_request()
            self.report_loading(warm)
            self.run_all(warm)
            self.forget()
        if request := SERVER.request:
            self.report_loading(request)
            if request["tests"]:
                self.run_all(request)
            if not is_own_session:
                state.real.exit(0)
            server.arm(request["loading"])

    def report_loading(self, request: Request) -> None:
        at_load: list[int] = []
        unseen: list[int] = []
        unswappable: list[int] = []
        if request["recording"]:
            at_load, conditions, unseen = mutants({*SERVER.flags, *state.take_flags()})
            for condition in conditions:
                state.take_tally(condition)
            unswappable = SERVER.loaded.unswappable() if SERVER.loaded else []
        listed = () if request["tests"] else self.items
        tests = [self.describe(item) for item in listed]
        errors = {} if request["tests"] else self.errors
        cpu, loops = SERVER.cpu + state.real.cpu(), SERVER.loops + state.header[state.LOOPS]
        SERVER.send(
            "loaded",
            at_load=at_load,
            unswappable=unswappable,
            unseen=unseen,
            tests=tests,
            errors=errors,
            cpu=cpu,
            loops=loops,
        )

    def describe(self, item: Item) -> Test:
        file, line = self.place(item)
        return {"name": self.name(item), "family": self.family(item), "file": file, "line": line}

    def run_all(self, request: Request) -> None:
        by_place, tests = self.match(), request["tests"]
        mutant = request["mutant"]
        watched = (
            None if mutant is None else sources.of_mutant(mutant).mutants()[mutant]["condition"]
        )
        if watched:
            state.take_tally(watched["id"])
        following = iter([item for place, _ in tests for item in by_place.get(place, ())][1:])
        reaching = []
        for position, (place, guard) in enumerate(tests):
            self.reach = Reach()
            started, cpu = state.real.clock(), cpu_time()
            server.arm(guard)
            failure = None if place in by_place else self.absence(place, request)
            for item in by_place.get(place, ()):
                failure = self.run(item, next(following, None)) or failure
            if request["joins"] and not failure and position == len(tests) - 1:
                join_threads(None)
            server.disarm()
            if state.real.getpid() != SERVER.pid or state.header[state.LOOPED]:
                state.real.exit(1)
            if self.errors and not failure and position == len(tests) - 1 and mutant is not None:
                failure = next(iter(self.errors.values()))
            self.reach.take()
            reached, conditions, unseen = mutants(self.reach.own)
            conditions = [watched["id"]] if watched else sorted(set(conditions))
            SERVER.send(
                "test",
                failure=failure and ADDRESS.sub(">", failure[:LONGEST_MESSAGE]),
                elapsed=state.real.clock() - started,
                cpu=cpu_time() - cpu,
                loops=state.header[state.LOOPS],
                reached=reached,
                lasting=mutants(self.reach.lasting)[0],
                unseen=unseen,
                outcomes=[[it, *state.take_tally(it)] for it in conditions],
            )
            if failure and not request["recording"]:
                server.arm(guard)
                self.abandon()
                return server.disarm()
            if reached and request["twice"]:
                reaching.append((position, by_place[place]))
        self.run_again(reaching)
        if request["recording"] and not join_threads(1):
            SERVER.send("threads")

    def absence(self, place: int, request: Request) -> str | None:
        """A test that a mutant has made vanish fails no more than it would under the runner."""
        family = SERVER.known[place]["family"]
        error = next((why for start, why in self.errors.items() if family.startswith(start)), None)
        return error or ("it was not collected" if request["mutant"] is None else None)

    def run_again(self, tests: list[tuple[int, list[Item]]]) -> None:
        """What a test reaches only the first time has left something, which others may use."""
        following = iter([item for _, items in tests for item in items][1:])
        for position, items in tests:
            self.reach = Reach()
            for item in items:
                self.run(item, next(following, None))
            self.reach.take()
            SERVER.send("again", position=position, reached=mutants(self.reach.own)[0])
