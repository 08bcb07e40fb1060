"""Puts a mutant into functions that are already loaded, by replacing their code.

Each stays the object that it was, so decorators, properties and `from m import f` need no care.
"""

from __future__ import annotations

import gc
import sys
from types import (
    AsyncGeneratorType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
)

from . import probes, sources

Swaps = list[tuple[FunctionType, CodeType]]
FRAMES = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}


class Loaded:
    """The project's functions in this process."""

    def __init__(self) -> None:
        self.modules = {name: code for it in sources.ALL for name, code in it.loaded.items()}
        self.codes: dict[tuple[str, str, int], list[CodeType]] = {}
        for module in self.modules.values():
            for code in probes.codes(module):
                self.codes.setdefault(key(code), []).append(code)
        self.functions: dict[tuple[str, str, int], list[FunctionType]] = {}
        # The first lines of code that cannot be replaced: it is running, or a copy, or one of twins.
        self.fixed: set[tuple[str, int]] = set()
        for thing in gc.get_objects():
            kind = type(thing)
            if kind is FunctionType:
                self.add(thing)
            elif (
                kind is GeneratorType or kind is CoroutineType or kind is AsyncGeneratorType
            ) and (suspended := getattr(thing, FRAMES[kind])):
                self.fix(suspended.f_code)
        frame: FrameType | None = sys._getframe()
        while frame:
            self.fix(frame.f_code)
            frame = frame.f_back

    def add(self, function: FunctionType) -> None:
        code = function.__code__
        if code.co_filename in self.modules:
            known = self.codes.get(key(code), [])
            if len(known) == 1 and known[0] is code:
                self.functions.setdefault(key(code), []).append(function)
            else:
                self.fix(code)

    def fix(self, code: CodeType) -> None:
        self.fixed.add((code.co_filename, code.co_firstlineno))

    def unswappable(self) -> list[int]:
        return [
            mutant
            for source in sources.ALL
            for name in source.loaded
            for mutant, (outermost, scopes) in source.table()["scopes"].items()
            if not outermost or any((name, line) in self.fixed for _, line in scopes)
        ]

    def swaps(self, mutant: int) -> Swaps:
        """A module that is loaded later gets the mutant from the loader."""
        source, swaps = sources.of_mutant(mutant), []
        for name, module in source.loaded.items():
            outermost, scopes = source.table()["scopes"].get(mutant, (None, ()))
            live = [it for scope in scopes for it in self.functions.get((name, *scope), ())]
            if outermost and live:
                old = [function.__code__ for function in live]
                change = source.mutants()[mutant]
                new = probes.patch_function(source.text(), change, outermost, module, old)
                by_key = {key(code): code for code in probes.codes(new)}
                swaps += [(function, by_key[key(function.__code__)]) for function in live]
        if any(function.__code__.co_freevars != code.co_freevars for function, code in swaps):
            raise ValueError("its function would close over other variables")
        return swaps


def key(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_name, code.co_firstlineno
