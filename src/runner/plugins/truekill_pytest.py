"""A pytest plugin that sends truekill the events of a run, and selects, orders and repeats tests."""

from __future__ import annotations

import hashlib
import json
import os
import random
import re
import time
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

# Keeps this file out of coverage.py's report, and so out of the project's total.
__file__ = "<truekill>/truekill_pytest.py"

ORDERS = json.loads(os.environ.get("TRUEKILL_PLUGIN", "{}"))
FRAME = 4000
LONGEST_MESSAGE = 8192
SWEEP_SECONDS = 1.0
# pytest imports this module before it starts to capture the output.
CHANNEL = os.fdopen(os.dup(2), "wb", buffering=0)
encode = json.JSONEncoder(ensure_ascii=False).encode


def send(event: str, **fields: object) -> None:
    """Write one event, in frames that are short enough for a pipe to keep each whole."""
    data = encode({"event": event, **fields}).encode(errors="replace")
    for at in range(0, len(data), FRAME):
        end = b"\n" if at + FRAME >= len(data) else b"\x1f"
        CHANNEL.write(b"\x1etruekill:" + data[at : at + FRAME] + end)


class Reporter:
    """Sends one result for each test, when all its phases have reported."""

    def __init__(self, config: Any) -> None:
        self.name = config.cwd_relative_nodeid
        self.open: dict[str, dict[str, Any]] = {}

    def pytest_sessionstart(self) -> None:
        send("start")

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            message = str(report.longrepr)[-LONGEST_MESSAGE:]
            send("load-error", file=report.nodeid, message=message)
        elif report.skipped:
            send("test", name=report.nodeid, status="skipped")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        send("running", name=self.name(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = self.open.setdefault(report.nodeid, {"status": "passed", "retries": 0})
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            test.update(status="passed", retries=test["retries"] + 1)
            return
        if report.failed and test["status"] != "failed":
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else str(report.longrepr)
            # An object's address would make the same failure read differently in every run.
            message = re.sub(r" at 0x[0-9a-f]+>", ">", message[:LONGEST_MESSAGE])
            test.update(status="failed", message=message)
        elif report.skipped and not (is_subtest or hasattr(report, "wasxfail")):
            test["status"] = "failed" if test["status"] == "failed" else "skipped"
        # A test that takes its process down has one report, of no known phase.
        if report.when not in ("setup", "call"):
            send("test", name=self.name(report.nodeid), **self.open.pop(report.nodeid))

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        # pytest interrupts itself after an error in collecting, and xdist at --maxfail.
        if excinfo.typename != "Interrupted":
            send("crash", message=excinfo.exconly())

    def pytest_internalerror(self, excinfo: Any) -> None:
        send("crash", message=excinfo.exconly())

    def pytest_sessionfinish(self) -> None:
        for nodeid, test in self.open.items():
            if test["status"] == "failed":
                send("test", name=self.name(nodeid), **test)
        send("end")


def pytest_configure(config: Any) -> None:
    if not hasattr(config, "workerinput") and not ORDERS.get("silent"):
        config.pluginmanager.register(Reporter(config))


class Selector:
    """Takes away from what the project's own settings select, and never adds to it."""

    def __init__(self, patterns: list[str], files: list[str] | None) -> None:
        self.patterns = [re.compile(pattern) for pattern in patterns]
        self.files = files and {os.path.realpath(file) for file in files}

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        unwanted = is_module and self.files and os.path.realpath(collection_path) not in self.files
        return True if unwanted else None

    def select(self, config: Any, items: list[Any]) -> None:
        places: dict[Any, int] = {}
        for item in items:
            name = config.cwd_relative_nodeid(item.nodeid)
            for place, pattern in enumerate(self.patterns):
                if pattern.search(name):
                    places.setdefault(item, place)
        config.hook.pytest_deselected(items=[item for item in items if item not in places])
        items[:] = places if ORDERS.get("order") else sorted(places, key=places.__getitem__)


def shuffle(items: list[Any], seed: int) -> None:
    """Keeps each file and class together, and gives any subset the order that it has in the whole."""

    def place(item: Any) -> list[bytes]:
        return [hashlib.sha256(ascii((seed, it.nodeid)).encode()).digest() for it in item.listchain()]

    items.sort(key=place)


def renew(item: Any) -> None:
    """Gives the next run of a method an instance of its own."""
    if getattr(item, "cls", None):
        vars(item).pop("_instance", None)
        item._obj = None


class Sweeper:
    """Runs the last test after each of the others, until it fails."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        *others, watched = session.items
        # The seconds left to the watched test, so that a slow one at most doubles the pass.
        credit = SWEEP_SECONDS
        for item, after in zip(others, [*others[1:], None]):
            is_due = credit > 0 or after is None
            started = time.perf_counter()
            item.ihook.pytest_runtest_protocol(item=item, nextitem=watched if is_due else after)
            ended = time.perf_counter()
            credit += ended - started
            if is_due:
                reports = runtestprotocol(watched, log=False, nextitem=after)
                renew(watched)
                credit -= time.perf_counter() - ended
                if any(report.failed for report in reports):
                    for report in reports:
                        watched.ihook.pytest_runtest_logreport(report=report)
                    break
        return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: Any) -> None:
    """Makes all runs of a repeated test but the last, and reports only their failures."""
    # A doctest empties its own namespace, so it cannot run twice.
    for _ in range((ORDERS.get("repeat") or 1) - 1 if isinstance(item, pytest.Function) else 0):
        # With the parent as the next item, only the test's own fixtures are torn down.
        for report in runtestprotocol(item, log=False, nextitem=item.parent):
            if report.failed and report.when != "teardown":
                item.ihook.pytest_runtest_logreport(report=report)
        renew(item)


if ORDERS.get("seed") is not None:
    # Once and early, as the system would: a project that seeds the generator itself still decides.
    random.seed(f"{ORDERS['seed']} {os.environ.get('PYTEST_XDIST_WORKER')}")
if ORDERS.get("date") is not None:
    from truekill_clock import set_date

    set_date(ORDERS["date"])

SELECTOR = ORDERS.get("only") and Selector(ORDERS["only"], ORDERS["files"])
# The hook has had this argument since pytest 7.
if SELECTOR and int(pytest.__version__.split(".")[0]) >= 7:
    pytest_ignore_collect = SELECTOR.pytest_ignore_collect


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: Any) -> None:
    """Runs after every other plugin has selected and sorted, and before xdist lists the tests."""
    if SELECTOR:
        SELECTOR.select(session.config, session.items)
        # The loop in a worker of xdist is not ours to replace.
        if ORDERS["sweep"] and session.items and not hasattr(session.config, "workerinput"):
            session.config.pluginmanager.register(Sweeper())
    if ORDERS.get("shuffle") is not None:
        shuffle(session.items, ORDERS["shuffle"])
    elif ORDERS.get("order") == "reversed":
        session.items.reverse()
