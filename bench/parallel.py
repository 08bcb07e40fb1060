#!/usr/bin/env python3
"""What a second job and more shards buy.

    TRUEKILL=target/release/truekill bench/parallel.py [jobs | shards]

The suite is single-threaded and keeps one core busy. Every run starts from a fresh repository,
so copying the tree is in the time, and no earlier archive names a killer.
Exits 1 if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRUEKILL = str(Path(os.environ["TRUEKILL"]).resolve())
SHARDS = 8


def make_project(root: Path, mutants: int, spin: int) -> None:
    """One function and one test per mutant. Every fourth mutant survives."""
    library = "".join(f"f{n}() {{ r={n}; }}\n" for n in range(mutants))
    checks = "".join(
        f'f{n}; [ "$r" = {n} ] || printf "not "; echo "ok - f{n}"\n'
        for n in range(mutants)
        if n % 4
    )
    suite = f". ./lib.sh\ni=0; while [ $i -lt {spin} ]; do i=$((i + 1)); done\n{checks}"
    (root / "lib.sh").write_text(library)
    (root / "test.sh").write_text(f"{suite}echo 1..{checks.count(chr(10))}\n")
    (root / "truekill.toml").write_text('test = "sh test.sh"\n')
    (root / "mutants").mkdir()
    for n in range(mutants):
        expect = "killed" if n % 4 else "survived"
        (root / "mutants" / f"m{n * 37 % 101:03}-{n}.patch").write_text(
            f"Expect: {expect}\n--- a/lib.sh\n+++ b/lib.sh\n@@\n-f{n}() {{ r={n}; }}\n+f{n}() {{ r=x; }}\n"
        )
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=root, check=True)


def seconds(arguments: list[str], mutants: int, spin: int) -> float:
    with tempfile.TemporaryDirectory() as directory:
        make_project(Path(directory), mutants, spin)
        started = time.perf_counter()
        subprocess.run([TRUEKILL, *arguments], cwd=directory, check=True, capture_output=True)
        return time.perf_counter() - started


def jobs() -> bool:
    met = True
    for arguments in (["score"], ["rate", "-n", "40"]):
        pairs = [
            [seconds([*arguments, *flags], 24, 60_000) for flags in ([], ["--jobs", "2"])]
            for _ in range(3)
        ]
        one, two = (statistics.median(side) for side in zip(*pairs, strict=True))
        print(f"{arguments[0]}: one job {one:.2f} s, two {two:.2f} s: {one / two:.2f} times faster")
        met &= one / two >= 1.7
    return met


def shards() -> bool:
    def score(*flags: str) -> float:
        return seconds(["score", *flags], 96, 30_000)

    whole = score()
    each = [score("--shard", f"{index}/{SHARDS}") for index in range(1, SHARDS + 1)]
    mean = statistics.mean(each)
    # A shard costs a fixed part and its share of the rest: whole = fixed + rest.
    fixed = (sum(each) - whole) / (SHARDS - 1)
    print(f"unsharded {whole:.2f} s; shards", " ".join(f"{one:.2f}" for one in each))
    print(f"slowest / mean: {max(each) / mean:.2f}")
    if fixed > 0:
        even = (whole - fixed) / fixed
        print(f"fixed cost of a shard {fixed:.2f} s, which is half its time at {even:.0f} shards")
    return max(each) / mean <= 1.25


def main() -> int:
    benchmarks = {"jobs": jobs, "shards": shards}
    results = [benchmarks[name]() for name in sys.argv[1:] or benchmarks]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
