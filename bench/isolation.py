#!/usr/bin/env python3
"""What isolation costs: beside a large node_modules, and in the generated scores of three crates.

    TRUEKILL=target/release/truekill bench/isolation.py modules
    bench/isolation.py crates --before PATH [CRATE=VERSION...]

`--before` is a truekill without isolation, such as one built from commit 8b1f5ea. The sides take
turns, and every score starts cold. Exits 1 if a target is missed.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from generated import CRATES, TRUEKILL, WORK, fetch, timed
from overhead import commit, medians, seconds

FILES = 100_000
PASSES = 200
# Each pass leaves a file, so that each reset has something to undo.
SUITE = ["--", "sh", "-c", "touch left; echo 1..1; echo ok 1"]


def rate(root: Path, mode: str, passes: int) -> float:
    flags = ["-n", str(passes), "--jobs", "2", "--isolation", mode]
    return seconds(root, [TRUEKILL, "rate", *flags, *SUITE])


def each_pass(root: Path, mode: str) -> float:
    """The time that a job takes for one more pass."""
    return (rate(root, mode, 2 + PASSES) - rate(root, mode, 2)) / (PASSES / 2)


def modules(work: Path) -> bool:
    small, large = work / "small", work / "large"
    for root in (small, large):
        commit(root, {".gitignore": "node_modules\n"})
    for number in range(FILES):
        file = large / f"node_modules/p{number // 40}/f{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    met = True
    for mode in ("view", "copy"):
        first = rate(large, mode, 1)
        sides = [partial(each_pass, root, mode) for root in (large, small)]
        beside, without = medians(3, *sides)
        print(
            f"{mode}: a first run of one pass {first:.2f} s; each further pass "
            f"{beside * 1000:.1f} ms with {FILES:,} files, {without * 1000:.1f} ms without"
        )
        met &= beside - without <= 0.020 and (mode == "copy" or first <= 1)
    return met


def score(binary: str, source: Path, tree: Path) -> tuple[float, Counter[str]]:
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(source, tree, symlinks=True)
    took, _ = timed([binary, "score", "--generated", "--jobs", "2", "--json"], tree, 600)
    rows = json.loads(Path(f"{tree}.out").read_text())["rows"]
    return took, Counter(row["verdict"] for row in rows)


def crates(work: Path, before: str, wanted: dict[str, str], rounds: int) -> bool:
    met = True
    for crate, version in wanted.items():
        source = fetch(WORK, crate, version)
        runs = [
            [score(binary, source, work / crate) for binary in (before, TRUEKILL)]
            for _ in range(rounds)
        ]
        old, new = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
        print(f"{crate}: {new:.1f} s, before {old:.1f} s: {new / old:.2f}x (target 1.15)")
        for label, (_, verdicts) in zip(("before", "now"), runs[-1], strict=True):
            print(f"  {label}: {dict(verdicts.most_common())}", flush=True)
        met &= new <= 1.15 * old
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["modules", "crates"])
    parser.add_argument("crates", nargs="*", metavar="CRATE=VERSION")
    parser.add_argument("--before", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as work:
        if args.what == "modules":
            return int(not modules(Path(work)))
        if not args.before:
            parser.error("crates needs --before")
        wanted = dict(crate.split("=") for crate in args.crates) or CRATES
        return int(not crates(Path(work), str(args.before.resolve()), wanted, args.rounds))


if __name__ == "__main__":
    sys.exit(main())
