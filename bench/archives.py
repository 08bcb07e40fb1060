"""Times merging and reporting synthetic archives of 100,000 and 1,000,000 passes.

    TRUEKILL=target/release/truekill python3 bench/archives.py [score] [rate]
    python3 bench/archives.py --write DIR --mutants 50000      only writes one score's archive

The archives are written here, from the format in docs/archives.md. They cite logs that do not
exist, so the cost of copying logs is not measured. It fails if a command takes 500 MiB, or if ten
times the passes take more than 15 times the CPU time.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

Event = dict[str, object]

SHARDS = 8
PASSES_A_MUTANT = 20
LINES_A_FILE = 200
FORMATS = ["terminal", "json", "markdown", "html", "junit", "stryker", "sarif", "github"]
TESTS = [{"name": f"limits::tests::refuses_case_{n}", "group": "lib"} for n in range(164)]
LINE = "    if size > limit { return Err(Error::TooLarge(size)); }"


def write(directory: Path, kind: str, shard: int | None, events: Iterator[Event]) -> None:
    plan = {"stop": {"rule": "runs", "runs": 0}} if kind == "rate" else {}
    start: Event = {
        "event": "start", "format": 1, "tool": "0.1.0", "kind": kind, "fingerprint": "synthetic",
        "time": "2030-01-01T00:00:00Z", "argv": ["truekill", kind],
        "shard": shard and {"index": shard, "of": SHARDS},
        "settings": {"command": "cargo test", "profiles": [{"name": "default"}], kind: plan},
        "machine": {"host": f"node{shard}", "os": "linux", "arch": "x86_64", "cpu": "", "cores": 2},
    }
    opening: list[Event] = [start, {"event": "roster", "id": "0" * 16, "tests": TESTS}]
    closing: list[Event] = [{"event": "end", "status": "finished", "seconds": 1.0}]
    link = "0" * 32
    directory.mkdir(parents=True)
    with (directory / "events.jsonl").open("w", encoding="utf-8") as file:
        for part in (opening, events, closing):
            for event in part:
                fields = json.dumps(event, separators=(",", ":"))[:-1]
                link = hashlib.sha256((link + fields).encode()).hexdigest()[:32]
                file.write(f'{fields},"link":"{link}"}}\n')


def a_pass(number: int, purpose: str, failing: list[dict[str, str]]) -> Event:
    log = f"{number:020x}"
    return {
        "event": "pass", "id": number, "profile": "default", "purpose": purpose, "job": 0,
        "seed": number * 48271 % 2147483647, "outcome": "red" if failing else "green",
        "exit": len(failing), "tests": len(TESTS), "ran": "0" * 16, "failing": failing,
        "repeats": {"exchanges repeated": 0}, "seconds": 0.25,
        "log": {"path": f"logs/{log}.gz", "sha256": log.ljust(64, "0")},
    }


def rate(runs: range) -> Iterator[Event]:
    """One run in 50 is red, by one of ten tests."""
    for run in runs:
        yield a_pass(run, "rate", [TESTS[run // 50 % 10]] if run % 50 == 0 else [])


def score(mutants: range, passes: int) -> Iterator[Event]:
    """One mutant in ten survives. Every other pass of a mutant is a control."""
    for number in sorted({mutant // LINES_A_FILE for mutant in mutants}):
        yield {"event": "source", "file": f"src/m{number}.rs", "text": f"{LINE}\n" * LINES_A_FILE}
    for mutant in mutants:
        file, line = f"src/m{mutant // LINES_A_FILE}.rs", mutant % LINES_A_FILE + 1
        name, context = f"{file}:check:comparison:{line}", f" {LINE}\n" * 3
        change = f"-{LINE}\n+{LINE.replace('>', '>=')}\n"
        yield {
            "event": "mutant", "name": name, "origin": "generated", "file": file,
            "span": {"start": {"line": line, "column": 13}, "end": {"line": line, "column": 14}},
            "replacement": ">=", "family": "comparison", "description": "replace > with >=",
            "diff": f"--- a/{file}\n+++ b/{file}\n@@\n{context}{change}{context}",
            "expected": "killed",
        }
        killers = [TESTS[mutant % len(TESTS)]] if mutant % 10 else []
        ids = range(mutant * passes, (mutant + 1) * passes)
        for number in ids[::2]:
            yield a_pass(number, "confirm", killers) | {"mutant": name}
            yield a_pass(number + 1, "control", [])
        tallies = {"with": {"failed": passes // 2, "ran": passes // 2}, "without": {"failed": 0, "ran": 20}}
        yield {
            "event": "verdict", "mutant": name, "profile": "default", "confirmed": True,
            "verdict": "killed" if killers else "survived",
            "killers": [{"test": test, **tallies} for test in killers],
            "passes": list(ids[::2]), "controls": list(ids[1::2]),
        }


def cost(*arguments: str | Path) -> tuple[float, float]:
    """CPU seconds and peak MiB."""
    command = [os.environ["TRUEKILL"], *arguments]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(kind: str, work: Path) -> bool:
    sizes = [work / "100000", work / "1000000"]
    for size in sizes:
        passes = int(size.name)
        for shard in range(SHARDS):
            if kind == "rate":
                events = rate(range(shard, passes, SHARDS))
            else:
                events = score(range(shard, passes // PASSES_A_MUTANT, SHARDS), PASSES_A_MUTANT)
            write(size / "shards" / str(shard), kind, shard + 1, events)
    met = True
    for step in ["merge", *(name for name in FORMATS if (kind, name) != ("rate", "stryker"))]:
        (few, _), (many, memory) = (
            cost("merge", *(size / "shards").iterdir(), "--out", size / "merged")
            if step == "merge"
            else cost("report", size / "merged", "--format", step)
            for size in sizes
        )
        print(f"| {kind} | {step} | {few:.2f} s | {many:.2f} s | {many / few:.1f} | {memory:.0f} MiB |", flush=True)
        met &= memory < 500 and many / few <= 15
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["score", "rate"])
    parser.add_argument("--write", type=Path, metavar="DIR")
    parser.add_argument("--mutants", type=int, default=50_000)
    options = parser.parse_args()
    if options.write:
        write(options.write, "score", None, score(range(options.mutants), 2))
        return 0
    print("| archive | step | 100,000 passes | 1,000,000 passes | ratio | peak memory |")
    print("|---|---|---|---|---|---|")
    met = True
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as work:
            met &= measure(kind, Path(work))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
