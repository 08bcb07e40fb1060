"""Takes over where unittest's runner, or Django's, is about to run the tests that it has collected."""

from __future__ import annotations

import copy
import sys
import traceback
import unittest
import warnings
from collections.abc import Iterator
from typing import Any

from . import state
from .series import Driver


class Result(unittest.TestResult):
    """What is run outside a test is run for its whole class or module."""

    def __init__(self, driver: Unittest) -> None:
        super().__init__()
        self.driver = driver

    def startTest(self, test: unittest.TestCase) -> None:
        self.driver.reach.take(is_shared=True)
        super().startTest(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        self.driver.reach.take()

    def _exc_info_to_string(self, error: Any, _test: object) -> str:
        places = [f"{it.f_code.co_filename}:{line}" for it, line in traceback.walk_tb(error[2])]
        own = [place for place in places if "/unittest/" not in place]
        return "".join(traceback.format_exception_only(*error[:2])) + "\n".join(own[-20:])


class Unittest(Driver[Any]):
    def __init__(self, suite: Any) -> None:
        super().__init__()
        self.result: Any = Result(self)
        for test in flattened(suite):
            if type(test).__name__ == "_FailedTest":
                lines = str(test._exception).strip().splitlines()
                self.errors[test._testMethodName] = "\n".join([lines[-1], *lines[-20:-1]])
            else:
                self.items.append(test)

    def name(self, item: Any) -> str:
        return str(item.id())

    family = name

    def place(self, item: Any) -> tuple[str | None, int | None]:
        code = getattr(getattr(item, getattr(item, "_testMethodName", ""), None), "__code__", None)
        is_own = code and code.co_name.startswith("test")
        return (code.co_filename, code.co_firstlineno) if code and is_own else (None, None)

    def run(self, item: Any, following: Any) -> str | None:
        # A suite that takes itself for the outermost ends by tearing down the class and the module.
        self.result._testRunEntered = following is not None
        unittest.TestSuite([copy.copy(item)]).run(self.result)
        self.reach.take(is_shared=True)
        failures = [why for _, why in self.result.errors + self.result.failures]
        failures += ["it passed unexpectedly" for _ in self.result.unexpectedSuccesses]
        if getattr(type(item), "_classSetupFailed", False) or self.result._moduleSetUpFailed:
            failures.append("its class or module could not be set up")
        self.result.errors, self.result.failures, self.result.unexpectedSuccesses = [], [], []
        if following is None:
            self.result = Result(self)
        for why in failures:
            state.write(2, f"FAILED {item.id()}: {why}\n".encode(errors="replace"))
        sys.stdout.flush()
        return failures[0] if failures else None

    def abandon(self) -> None:
        self.result._testRunEntered = False
        unittest.TestSuite().run(self.result)

    def forget(self) -> None:
        self.result = Result(self)


def flattened(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for inner in suite:
            yield from flattened(inner)
    else:
        yield suite


def install() -> None:
    ordinary = unittest.TextTestRunner.run

    def run(runner: Any, test: Any) -> Any:
        # A test may run a suite of its own.
        unittest.TextTestRunner.run = ordinary  # type: ignore[method-assign]
        if runner.warnings:
            warnings.simplefilter(runner.warnings)
        Unittest(test).serve()
        return unittest.TestResult()

    unittest.TextTestRunner.run = run  # type: ignore[method-assign, assignment]
