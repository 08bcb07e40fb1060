#!/usr/bin/env python3
"""Prints a seeded sample of the survivors of published crates, for labelling and for writing tests.

    bench/findings.py [--size N] [--seed N] [--work DIR]

A crate is scored only if it has no score yet. The binary is $TRUEKILL.
"""

import argparse
import json
import random
import subprocess
from pathlib import Path
from typing import Any

from generated import SCORE, TRUEKILL, WORK, fetch

CRATES = {
    "humantime": "2.1.0",
    "lexopt": "0.3.1",
    "lru": "0.12.5",
    "mini-redis": "0.4.1",
    "semver": "1.0.26",
}


def output(command: list[str], source: Path) -> str:
    return subprocess.run(
        command, cwd=source, stdout=subprocess.PIPE, text=True, check=False
    ).stdout


def survivors(source: Path) -> list[dict[str, Any]]:
    stored = output([TRUEKILL, "report", "--format", "json"], source)
    rows = json.loads(stored or output([*SCORE, "--seed", "1"], source))["rows"]
    return [row for row in rows if row["verdict"] in ("survived", "uncovered")]


def describe(source: Path, row: dict[str, Any]) -> str:
    patch = output([TRUEKILL, "show", row["mutant"]], source).splitlines()
    body = [line for line in patch if not line.startswith(("---", "+++"))]
    removed, added = ([line for line in body if line.startswith(it)] for it in "-+")
    change = [" ".join(line.split()) for line in removed[:3] + added]
    tests = [f"{it['name']} ({it['file']}:{it['line']})" for it in row["reached_by"]]
    place = f"{source.name} {row['file']}:{row['line']} in {row['function']}"
    facts = [*change, *(f"Run by {test}." for test in tests[:1]), row["advice"]]
    return "\n    ".join([f"{row['mutant']}  {place}", *filter(None, facts)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--work", type=Path, default=WORK)
    args = parser.parse_args()
    sources = [fetch(args.work, *crate) for crate in CRATES.items()]
    rows = [(source, row) for source in sources for row in survivors(source)]
    print(f"{args.size} of {len(rows)} survivors")
    sample = random.Random(args.seed).sample(rows, args.size)
    for number, (source, row) in enumerate(sample, 1):
        print(number, describe(source, row))


if __name__ == "__main__":
    main()
