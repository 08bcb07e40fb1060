"""Keeps the runtime in the Python processes that a test starts with an environment of its own."""

from __future__ import annotations

import functools
import os
import re
import subprocess
from typing import Any

from . import sources, state

# These options have Python ignore PYTHONPATH, or sitecustomize.
APART = re.compile(r"python[\d.]*(\s+-\w+)*?\s+-[a-zB]*[EIS]")


def follow() -> None:
    start = subprocess.Popen._execute_child  # type: ignore[attr-defined]

    @functools.wraps(start)
    def start_with_runtime(popen: Any, command: Any, *rest: Any) -> Any:
        *before, env = rest[:6]
        given = os.environ if env is None else env
        path = os.fsdecode(given.get("PYTHONPATH", ""))
        if state.JOB not in path.split(":"):
            env = {**given, "PYTHONPATH": f"{state.JOB}:{path}" if path else state.JOB}
        words = command if isinstance(command, (list, tuple)) else [command]
        if APART.search(" ".join(map(str, words))):
            sources.flag_unseen(sources.ALL)
        return start(popen, command, *before, env, *rest[6:])

    subprocess.Popen._execute_child = start_with_runtime  # type: ignore[attr-defined]
