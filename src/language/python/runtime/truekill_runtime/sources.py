"""The files that have mutants, and the loader that compiles them. It writes no bytecode beside them."""

from __future__ import annotations

import _imp
import marshal
import os
import sys
from _frozen_importlib_external import SourceFileLoader
from types import CodeType

from . import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .probes import Mutant, Table


class Source:
    def __init__(self, number: int) -> None:
        self.number = number
        self.path, self.first, self.end = state.FILES[number]
        self.planned = os.path.join(state.PLAN, str(number))
        self._table: Table | None = None
        self._mutants: dict[int, Mutant] | None = None
        self._patched: tuple[int, bytes] | None = None
        # The code that was loaded with no mutant, by the name under which its file was found.
        self.loaded: dict[str, CodeType] = {}

    def text(self) -> bytes:
        return state.read(self.planned + ".txt")

    def mutants(self) -> dict[int, Mutant]:
        if self._mutants is None:
            import json

            self._mutants = dict(
                enumerate(json.loads(state.read(self.planned + ".json")), self.first)
            )
        return self._mutants

    def table(self) -> Table:
        """It is made once for each job and version of Python."""
        if self._table is None:
            kept = f"{state.JOB}/{self.number}.{sys.implementation.cache_tag}.{sys.flags.optimize}"
            try:
                self._table = marshal.loads(state.read(kept))
            except OSError:
                from . import probes

                self._table = probes.instrument(self.text(), self.path, self.mutants())
                keep(kept, marshal.dumps(self._table))  # type: ignore[arg-type]
        assert self._table is not None
        return self._table

    def patched(self, mutant: int) -> bytes:
        if self._patched is None or self._patched[0] != mutant:
            from . import probes

            code = probes.patch_module(self.text(), self.path, self.mutants()[mutant])
            self._patched = mutant, marshal.dumps(code)
        return self._patched[1]

    def code(self, filename: str) -> CodeType:
        mutant = state.header[state.MUTANT] - 1
        is_mutated = self.first <= mutant < self.end
        if not is_mutated and filename in self.loaded:
            return self.loaded[filename]
        code: CodeType = marshal.loads(self.patched(mutant) if is_mutated else self.table()["code"])
        _imp._fix_co_filename(code, filename)  # type: ignore[attr-defined]
        ours[id(code)] = code
        if not is_mutated:
            self.loaded[filename] = code
        return code


ALL = [Source(number) for number in range(len(state.FILES))]
BY_NAME: dict[str, list[Source]] = {}
for _source in ALL:
    BY_NAME.setdefault(os.path.basename(_source.path), []).append(_source)

ours: dict[int, CodeType] = {}
before_import: Callable[[], None] | None = None


def keep(path: str, data: bytes) -> None:
    temporary = f"{path}.{state.real.getpid()}"
    file = state.real.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    state.write(file, data)
    state.real.close(file)
    state.real.replace(temporary, path)


def of_mutant(mutant: int) -> Source:
    low, high = 0, len(ALL) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if mutant < ALL[middle].end else (middle + 1, high)
    return ALL[low]


def at(filename: str) -> Source | None:
    """The source in this file, or the one of which it is an installed copy."""
    named = BY_NAME.get(filename.rpartition("/")[2])
    if not named:
        return None
    path = os.path.realpath(filename)
    for source in named:
        if source.path == path:
            return source
    installed = path.rpartition("/site-packages")
    for source in named if installed[1] else ():
        if source.path.endswith(installed[2]) and state.read(path) == source.text():
            return source
    return None


def install() -> None:
    ordinary = SourceFileLoader.get_code

    def get_code(loader: Any, name: str) -> CodeType | None:
        filename = os.fspath(loader.path)
        source = at(filename)
        # A subclass may rewrite the code, as run-time type checkers do.
        if source and type(loader).source_to_code is SourceFileLoader.source_to_code:
            if before_import:
                before_import()
            if loader.get_data(filename) == source.text():
                try:
                    return source.code(filename)
                except (SyntaxError, RecursionError):
                    pass
        return ordinary(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def watch_other_loaders() -> None:
    """Flags a file that is run in another way, as a script is. Only a patch on disk changes that."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and isinstance(code := arguments[0], CodeType):
            source = code.co_name == "<module>" and id(code) not in ours and at(code.co_filename)
            if source:
                flag_unseen([source])

    sys.addaudithook(hear)


def flag_unseen(files: list[Source]) -> None:
    for source in files:
        state.flags[state.MUTANTS + source.number] = 1
