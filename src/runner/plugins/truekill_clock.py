"""Sets the date that Python's clocks show. They go on running, and their types stay the same."""

from __future__ import annotations

import ctypes
import datetime
import functools
import gc
import time
from typing import Any


def _replace(kind: type, name: str, method: Any) -> None:
    """A built-in type takes no assignment, and a subclass would fail users' checks of type."""
    gc.get_referents(kind.__dict__)[0][name] = classmethod(method)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


def _shift(name: str, offset: float) -> None:
    real = getattr(time, name)
    # A partial, like a built-in function, does not become a method when a class stores it.
    setattr(time, name, functools.update_wrapper(functools.partial(lambda: real() + offset), real))


def _default_to_now(name: str, now: Any, place: int = 0) -> None:
    """Has a function of `time` take the shifted time where its argument at `place` is left out."""
    real = getattr(time, name)

    def shifted(*given: Any) -> Any:
        has_time = len(given) > place and given[place] is not None
        return real(*given) if has_time else real(*given[:place], now())

    setattr(time, name, functools.update_wrapper(functools.partial(shifted), real))


def set_date(seconds: float) -> None:
    offset = seconds - time.time()
    _shift("time", offset)
    _shift("time_ns", int(offset * 1e9))
    now = time.time
    for name in ("localtime", "gmtime", "ctime"):
        _default_to_now(name, now)
    _default_to_now("asctime", time.localtime)
    _default_to_now("strftime", time.localtime, 1)
    utc = datetime.timezone(datetime.timedelta())
    _replace(datetime.date, "today", lambda cls: cls.fromtimestamp(now()))
    _replace(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(now(), tz))
    _replace(
        datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(now(), utc).replace(tzinfo=None)
    )
