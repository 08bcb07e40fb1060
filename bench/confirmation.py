#!/usr/bin/env python3
"""What confirming kills costs, against one plain run of the suite per mutant.

Twenty mutants die on a steady CTest suite, each of its own test. The tests sleep, for as long as makes
the suite take 30 times its start-up plus rebuild: the shortest suite that the targets cover.
Rebuilds are in every time. $TRUEKILL names the binary.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MUTANTS = 20
TESTS = 200
RATIO = 30
TARGETS = {"default": 1.5, "killers recorded": 0.5}
ONE_TEST = ("-R", "t000")


def run(*command: str, red: bool = False) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=3600, check=False)
    if bool(done.returncode) != red:
        sys.exit(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def write(name: str, text: str) -> None:
    Path(name).write_text(text)


def function(n: int, broken: bool) -> str:
    return f"int f{n}(void) {{ return {-1 if broken else n}; }}\n"


def write_tests(pause: float) -> None:
    declared = "".join(f"int f{n}(void);\n" for n in range(TESTS))
    table = ", ".join(f"f{n}" for n in range(TESTS))
    write(
        "suite.c",
        f"#include <stdlib.h>\n#include <unistd.h>\n{declared}"
        f"int (*all[])(void) = {{{table}}};\n"
        "int main(int argc, char **argv) {\n"
        f"  int n = atoi(argv[1]); usleep({round(pause * 1e6)}); return all[n]() != n;\n}}\n",
    )


def plain_run(mutant: int | None, *only: str) -> float:
    """The seconds that it takes to put a mutant in place, rebuild, and run the suite."""
    start = time.monotonic()
    write("lib.c", "".join(function(n, n == mutant) for n in range(TESTS)))
    run("make", "-s")
    run("ctest", *only, red=mutant is not None)
    return time.monotonic() - start


def prepare() -> None:
    write("Makefile", "suite: suite.o lib.o\n")
    tests = (f"add_test(t{n:03} ./suite {n})\n" for n in range(TESTS))
    write("CTestTestfile.cmake", "".join(tests))
    write_tests(0)
    plain_run(None)
    overhead = statistics.median(plain_run(None, *ONE_TEST) for _ in range(7))
    print(f"start-up plus rebuild: {overhead:.3f} s")
    write_tests(max(0, (RATIO + 1) * overhead - plain_run(None)) / TESTS)
    plain_run(None, *ONE_TEST)

    Path("mutants").mkdir()
    for n in range(MUTANTS):
        hunk = f"-{function(n, False)}+{function(n, True)}"
        write(f"mutants/m{n:02}.patch", f"--- a/lib.c\n+++ b/lib.c\n@@\n{hunk}")
    write("truekill.toml", 'test = ["ctest"]\nbuild = ["make", "-s"]\n')
    run("git", "init", "-q")
    run("git", "add", "lib.c")
    run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-m.")


def score(truekill: str, *flags: str) -> float:
    # An earlier archive would tell truekill the killers.
    shutil.rmtree(".git/truekill", ignore_errors=True)
    start = time.monotonic()
    rows = json.loads(run(truekill, "score", "--json", *flags))["rows"]
    if [row["verdict"] for row in rows] != ["killed"] * MUTANTS:
        sys.exit("a mutant was not killed")
    return time.monotonic() - start


def main() -> int:
    truekill = shutil.which(os.environ.get("TRUEKILL", "truekill"))
    if not truekill:
        sys.exit("set TRUEKILL to the binary to measure")
    truekill = os.path.abspath(truekill)
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        prepare()
        # The plain runs lie on both sides of the others, so that drift in the machine evens out.
        plain = sum(map(plain_run, range(MUTANTS // 2)))
        plain_run(None, *ONE_TEST)
        took = {"default": score(truekill, "--record-killers"), "killers recorded": score(truekill)}
        plain += sum(map(plain_run, range(MUTANTS // 2, MUTANTS)))
    print(f"one plain run per mutant: {plain:.1f} s")
    for name, target in TARGETS.items():
        print(f"{name}: {took[name]:.1f} s, {took[name] / plain:.2f}x (target {target}x)")
    return int(any(took[name] > target * plain for name, target in TARGETS.items()))


if __name__ == "__main__":
    sys.exit(main())
