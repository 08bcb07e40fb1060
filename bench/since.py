#!/usr/bin/env python3
"""Times `score --since` against one incremental `cargo test`, after a change to one function.

    bench/since.py [--crate NAME=VERSION | --tree DIR] FILE OLD

Each round rewrites the text OLD, which must be one expression in one function of FILE, to an
equivalent that differs from every earlier round's. Both builds are warm; the two take turns.
The binary is $TRUEKILL.
"""

import argparse
import json
import shutil
import statistics
from pathlib import Path

from generated import SCORE, WORK, children_cpu, fetch, timed

ROUNDS = 3
LIMIT = 900
SIDES = {"cargo test": ["cargo", "test"], "score --since": [*SCORE, "--since", "HEAD"]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--crate")
    source.add_argument(
        "--tree", type=Path, help="a git checkout, whose FILE is put back after"
    )
    parser.add_argument("file")
    parser.add_argument("old")
    args = parser.parse_args()

    tree = args.tree.resolve() if args.tree else WORK / "runs" / f"since-{args.crate}"
    if not tree.exists() and args.crate:
        shutil.copytree(fetch(WORK, *args.crate.split("=")), tree, symlinks=True)
    file = tree / args.file
    pristine = file.read_text()
    if pristine.count(args.old) != 1:
        parser.error(f"{args.file} must hold that text exactly once")

    times: dict[str, list[tuple[float, float]]] = {side: [] for side in SIDES}
    try:
        # Round 0 warms both builds, and is not counted.
        for number in range(ROUNDS + 1):
            changed = (
                "core::convert::identity(" * (number + 1)
                + args.old
                + ")" * (number + 1)
            )
            file.write_text(pristine.replace(args.old, changed))
            for side, command in SIDES.items():
                before = children_cpu()
                seconds, status = timed(command, tree, LIMIT)
                if status not in (0, 2):
                    raise SystemExit(f"{side} ended with {status}; see {tree}.err")
                if number > 0:
                    times[side].append((seconds, children_cpu() - before))
    finally:
        file.write_text(pristine)

    print(len(json.loads(Path(f"{tree}.out").read_text())["rows"]), "mutants judged")
    for side, runs in times.items():
        wall, cpu = (statistics.median(column) for column in zip(*runs))
        print(f"{side:14} {wall:6.2f} s wall {cpu:6.2f} s CPU")


if __name__ == "__main__":
    main()
