"""The pytest plugin. Tests go through pytest's own protocol, with all their fixtures and plugins.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
import tempfile
import traceback
from collections.abc import Iterator
from typing import Any

import pytest
from _pytest.assertion.rewrite import AssertionRewritingHook

from . import server, sources, state
from .series import Driver
from .server import SERVER

# A pytest that a test starts is to run as usual.
os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].removeprefix(f"-p {__name__} ")
if not os.environ["PYTEST_ADDOPTS"]:
    del os.environ["PYTEST_ADDOPTS"]

# pytest would load a plugin's own modules itself, only to word their assertions better.
rewrites: Any = AssertionRewritingHook._should_rewrite
AssertionRewritingHook._should_rewrite = (  # type: ignore[method-assign]
    lambda hook, name, fn, state: not sources.at(fn) and rewrites(hook, name, fn, state)  # type: ignore[assignment]
)

# pytest imports this module before it starts to capture the output.
OUTPUT = os.dup(2)
# They are about how or in what order the suite is run, and not about what a test does.
OPTIONS = {
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "randomly_reorganize": False,
    "random_order_enabled": False,
    "benchmark_max_time": "0.00001",
    "benchmark_min_rounds": 1,
    "tbstyle": "native",
    "verbose": -1,
    "xmlpath": None,
}


class Pytest(Driver[Any]):
    def __init__(self) -> None:
        super().__init__()
        self.session: Any = None
        self.failure: str | None = None
        self._wanted: set[str] | None = None

    def name(self, item: Any) -> str:
        return str(item.config.cwd_relative_nodeid(item.nodeid))

    def family(self, item: Any) -> str:
        return f"{item.parent.nodeid}::{getattr(item, 'originalname', None) or item.name}"

    def place(self, item: Any) -> tuple[str | None, int | None]:
        file, line, _ = item.location
        return os.path.join(item.config.rootpath, file), None if line is None else max(line + 1, 1)

    def run(self, item: Any, following: Any) -> str | None:
        self.failure = None
        # pytest's own account of a failure takes longer than most tests.
        item.repr_failure = item._repr_failure_py = describe
        item._report_sections.clear()
        spare_shrinking(item)
        doctest = getattr(item, "dtest", None)
        names = doctest and dict(doctest.globs)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if doctest:
            doctest.globs = names
        self.session.shouldfail = self.session.shouldstop = False
        return self.failure

    def abandon(self) -> None:
        self.session._setupstate.teardown_exact(None)

    def forget(self) -> None:
        if folders := getattr(self.session.config, "_tmp_path_factory", None):
            folders._basetemp = None

    def skips(self, nodeid: str) -> bool:
        """A fork that runs a few tests collects only those."""
        request = SERVER.request
        if not request or not 0 < 2 * len(request["tests"]) <= len(SERVER.known):
            return False
        if self._wanted is None:
            families = (SERVER.known[place]["family"].split("::") for place, _ in request["tests"])
            self._wanted = {"::".join(it[: end + 1]) for it in families for end in range(len(it))}
        return nodeid not in self._wanted


DRIVER = Pytest()


def describe(failure: Any, style: object = None) -> str:
    """The error, and then the lines that led to it."""
    error = failure.value
    if hasattr(error, "example"):
        got = getattr(error, "got", None) or repr(getattr(error, "exc_info", ["", ""])[1])
        return (
            f"{error.example.source.strip()} gave {got.strip()}, not {error.example.want.strip()}"
        )
    try:
        words = f"{type(error).__name__}: {error}".removeprefix("AssertionError: ")
    except Exception:  # noqa: BLE001
        words = type(error).__name__
    frames = ((frame.f_code, line) for frame, line in traceback.walk_tb(failure.tb))
    places = [f"{code.co_filename}:{line} in {code.co_name}" for code, line in frames]
    own = [place for place in places if "/_pytest/" not in place and "/pluggy/" not in place]
    return "\n".join([words or "AssertionError", *own[-20:]])


def spare_shrinking(item: Any) -> None:
    """Hypothesis would go on to look for the smallest failing example."""
    hypothesis = sys.modules.get("hypothesis")
    test = hypothesis and getattr(item, "function", None)
    settings = getattr(test, "_hypothesis_internal_use_settings", None)
    if hypothesis and test and settings:
        phases = [phase for phase in settings.phases if phase.name not in ("shrink", "explain")]
        test._hypothesis_internal_use_settings = hypothesis.settings(settings, phases=phases)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    options = vars(config.option)
    options.update({name: value for name, value in OPTIONS.items() if name in options})
    # The usual folder is shared with the user's own runs, whose files pytest would tidy.
    options["basetemp"] = os.path.join(tempfile.gettempdir(), f"pytest-{os.getpid()}")
    config._inicache["cache_dir"] = server.CACHE
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: Any) -> Any:
    is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
    if is_file and DRIVER.skips(collector.nodeid):
        return pytest.CollectReport(collector.nodeid, "passed", None, [])
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: Any, name: str) -> list[object] | None:
    return [] if DRIVER.skips(f"{collector.nodeid}::{name}") else None


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        lines = str(report.longrepr).strip().splitlines()
        DRIVER.errors[report.nodeid] = "\n".join([lines[-1].removeprefix("E   "), *lines[-20:-1]])


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    DRIVER.reach.take()
    yield
    DRIVER.reach.take(is_shared=fixturedef.scope != "function")


def pytest_fixture_post_finalizer(fixturedef: Any) -> None:
    DRIVER.reach.take(is_shared=fixturedef.scope != "function")


def pytest_runtest_logreport(report: Any) -> None:
    DRIVER.reach.take()
    if report.failed:
        DRIVER.failure = DRIVER.failure or str(report.longrepr)
        state.write(OUTPUT, f"FAILED {report.nodeid}: {report.longrepr}\n".encode(errors="replace"))
    is_wanted = report.when == "teardown" and SERVER.request and SERVER.request["shows_output"]
    if is_wanted or report.failed:
        state.write(OUTPUT, (report.capstdout + report.capstderr).encode(errors="replace"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool:
    DRIVER.session, DRIVER.items = session, session.items
    plugins = session.config.pluginmanager
    if session.config.option.continue_on_collection_errors and not (
        SERVER.request and SERVER.request["mutant"] is not None
    ):
        DRIVER.errors.clear()
    ends = [session.config.hook.pytest_sessionfinish, session.config.hook.pytest_unconfigure]
    has_own_end = any(
        it.plugin_name.endswith("conftest.py") for end in ends for it in end.get_hookimpls()
    )
    if reporter := plugins.get_plugin("terminalreporter"):
        silence(plugins, reporter)
    DRIVER.serve()
    # Ending the session takes time, and is needed only if a conftest has things to take down.
    if not has_own_end:
        state.real.exit(0)
    return True


def silence(plugins: Any, reporter: Any) -> None:
    """Other plugins may still ask for it by name."""
    for caller in plugins.get_hookcallers(reporter):
        caller._remove_plugin(reporter)
