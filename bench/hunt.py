#!/usr/bin/env python3
"""Hunts known flaky tests and steady suites, and sets that against plain reruns.

    bench/hunt.py FOLDER [--for TIME] [--only NAME] [--reruns] [--polluters]

FOLDER holds git checkouts that are ready to test, and `cases.csv`, whose columns are `project` (a
checkout's name), `command`, `test` and `causes` (those that are right, between spaces). A project
with an empty `test` is a steady suite. The hunt is not told which test. The binary is $TRUEKILL.
"""

import argparse
import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

TRUEKILL = os.environ.get("TRUEKILL", "truekill")
Case = dict[str, str]


def measure(tree: Path, words: list[str], command: str) -> Any:
    argv = [TRUEKILL, *words, "--seed", "1", "--json", "--", *shlex.split(command)]
    ran = subprocess.run(argv, cwd=tree, capture_output=True, text=True, check=False)
    if not ran.stdout:
        sys.exit(f"{tree.name}: {ran.stderr}")
    return json.loads(ran.stdout)


def hunt(tree: Path, cases: list[Case], limit: str) -> None:
    document = measure(tree, ["hunt", "--for", limit], cases[0]["command"])
    rows = {row["test"]: row for row in document["rows"]}
    print(f"{tree.name}: {document['passes']} passes, {len(rows)} flaky tests")
    for case in filter(lambda case: case["test"], cases):
        cause = rows.pop(case["test"], {}).get("cause", "not found")
        verdict = "right" if cause in case["causes"].split() else "MISSED"
        print(f"  {verdict:6} {cause:11} {case['test']}")
    for test, row in rows.items():
        print(f"  other  {row['cause']:11} {test} {row['conditions']}")


def reruns(tree: Path, cases: list[Case], limit: str) -> None:
    """A rerun finds a flaky test if it sees it both fail and pass."""
    words = ["rate", "--for", limit, "--isolation", "auto"]
    row = measure(tree, words, cases[0]["command"])["rows"][0]
    flaky = {test["name"] for test in row["tests"] if test["failed"] < test["ran"]}
    found = sum(case["test"] in flaky for case in cases)
    print(f"{tree.name}: {row['runs']} plain reruns find {found} of {len(cases)}")


def seconds_until(text: str, argv: list[str], tree: Path) -> tuple[float | None, float]:
    """How long the command took to print the text, and to end."""
    started, seen = time.monotonic(), None
    pipe, both = subprocess.PIPE, subprocess.STDOUT
    with subprocess.Popen(argv, cwd=tree, stdout=pipe, stderr=both, text=True) as process:
        for line in process.stdout or []:
            if seen is None and text in line:
                seen = time.monotonic() - started
    return seen, time.monotonic() - started


def polluters(tree: Path, cases: list[Case], _limit: str) -> None:
    """For a pytest suite whose first case fails in the usual order."""
    command = shlex.split(cases[0]["command"])
    diagnose = [TRUEKILL, "rate", "-n", "1", "--diagnose", "--isolation", "auto", "--", *command]
    ours, confirmed = seconds_until("it fails together with", diagnose, tree)
    # The other tool works in the tree itself, and the tests may leave files there.
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "-c", "advice.detachedHead=false", "clone", "-q", tree, clone], check=True)
        rival = [str(Path(command[0]).with_name("detect-test-pollution")), "--tests", "."]
        rival += ["--failing-test", cases[0]["test"]]
        theirs, _ = seconds_until("the polluting test is", rival, Path(clone))
    print(f"{tree.name}: named in {ours} s, confirmed in {confirmed} s; the other tool {theirs} s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--for", dest="limit", default="2m")
    parser.add_argument("--only", action="append", help="a project; it can be repeated")
    parser.add_argument("--reruns", dest="step", action="store_const", const=reruns, default=hunt)
    parser.add_argument("--polluters", dest="step", action="store_const", const=polluters)
    args = parser.parse_args()

    projects: dict[str, list[Case]] = {}
    with (args.folder / "cases.csv").open(encoding="utf-8-sig", newline="") as file:
        for case in csv.DictReader(file):
            projects.setdefault(case["project"], []).append(case)
    for name in args.only or projects:
        args.step(args.folder / name, projects[name], args.limit)


if __name__ == "__main__":
    main()
