"""What truekill runs inside a Python suite. It needs only the standard library.

Nothing on disk is changed. `sources` compiles each file that has mutants with `probes` in it, or
with one mutant's patch. In the test runner's own process, `server` forks for each run, `swap` gives
loaded functions a mutant's code, and `series` runs the tests through a driver.
"""

import os
import sys

from . import sources, state

RUNNERS = (
    "coverage",
    "django",
    "django-admin",
    "manage.py",
    "py.test",
    "pytest",
    "pytest-3",
    "unittest",
)


def start() -> None:
    state.install()
    sources.install()
    if "TRUEKILL_SERVE" in os.environ and is_runner():
        from . import server

        server.claim(os.environ.pop("TRUEKILL_SERVE"))
    elif state.header[state.RECORDING]:
        sources.watch_other_loaders()


def is_runner() -> bool:
    """A launcher such as Poetry is a Python program too."""
    program = sys.argv[0]
    if program == "-m" and sys.version_info >= (3, 10):
        program = sys.orig_argv[-len(sys.argv)].removeprefix("-m")
    return os.path.basename(program) in RUNNERS
