#!/usr/bin/env python3
"""Named mutants that die, in a slow suite and with no killer recorded, against a plain run for each.

Twenty mutants lie in ten modules of a pytest suite whose 200 tests sleep for 30 s in all. Each is
killed by one test. A plain run takes as long with any of them, so it is made twice, not twenty times.
The binary is $TRUEKILL, and pytest is taken from the PATH. Exits 1 if the target is missed.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from generated import TRUEKILL
from overhead import commit, seconds

MODULES = ["cart", "stock", "tax", "order", "user", "price", "mail", "label", "route", "audit"]
TESTS_EACH = 20
MUTATED = (3, 14)
PAUSE = 30 / (len(MODULES) * TESTS_EACH)
TARGET = 3


def files() -> dict[str, str]:
    made = {"truekill.toml": 'test = "pytest"\n', "conftest.py": "", ".gitignore": "__pycache__\n"}
    for module in MODULES:
        numbers = range(TESTS_EACH)
        made[f"{module}.py"] = "".join(f"def f{n}(): return {n}\n" for n in numbers)
        made[f"test_{module}.py"] = f"import time, {module}\n" + "".join(
            f"def test_f{n}(): time.sleep({PAUSE}); assert {module}.f{n}() == {n}\n" for n in numbers
        )
        for n in MUTATED:
            made[f"mutants/{module}-{n}.patch"] = (
                f"--- a/{module}.py\n+++ b/{module}.py\n@@\n"
                f"-def f{n}(): return {n}\n+def f{n}(): return -1\n"
            )
    return made


def main() -> int:
    with tempfile.TemporaryDirectory() as work:
        root = Path(work) / "shop"
        commit(root, files())
        before = seconds(root, ["pytest"])
        start = time.monotonic()
        scored = subprocess.run([TRUEKILL, "score", "--json"], cwd=root, stdout=subprocess.PIPE, check=True)
        took = time.monotonic() - start
        plain = (before + seconds(root, ["pytest"])) / 2
    kills = sum(row["verdict"] == "killed" for row in json.loads(scored.stdout)["rows"])
    ratio = kills * plain / took
    print(f"{kills} kills in {took:.1f} s; a plain run {plain:.1f} s: {ratio:.1f}x (target {TARGET})")
    return int(ratio < TARGET)


if __name__ == "__main__":
    sys.exit(main())
