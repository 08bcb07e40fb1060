#!/usr/bin/env python3
"""Times truekill's generated mutants against cargo-mutants, cargo-gamma and plain `cargo test`.

    bench/generated.py run [--tool TOOL]... [--crate CRATE]...   measure, one at a time
    bench/generated.py table                                     print what has been measured

Every run starts cold, from a fresh copy of the crate, with two jobs and under a memory cap.
Results are appended to results.jsonl in the work directory, so the slow peers need run only once.
The binary is $TRUEKILL; cargo-mutants and cargo-gamma are taken from the PATH.
"""

import argparse
import json
import os
import re
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

CRATES = {"semver": "1.0.26", "strsim": "0.11.1", "humantime": "2.2.0"}
TRUEKILL = str(Path(os.environ.get("TRUEKILL", "target/release/truekill")).resolve())
# Outside this repository, or cargo would take the crates for members of its workspace.
WORK = Path(tempfile.gettempdir()) / "truekill-bench"
MEMORY_CAP = 8 << 30
SCORE = [TRUEKILL, "score", "--generated", "--jobs", "2", "--json"]
TOOLS = {
    "cargo-test": ["cargo", "test"],
    "cargo-mutants": ["cargo", "mutants", "--jobs", "2"],
    "cargo-mutants-third": ["cargo", "mutants", "--jobs=2", "--shard=0/3", "--sharding=round-robin"],
    "cargo-gamma": ["cargo", "gamma", "run", "--jobs=2", "--no-relaunch", "--minimum-test-timeout=0.2"],
    "truekill-same": [*SCORE, "--family", "cargo-mutants"],
    "truekill-all": SCORE,
    "cargo-test-100": ["sh", "-c", "for _ in $(seq 100); do cargo test || exit; done"],
    "truekill-rate-100": [TRUEKILL, "rate", "-n", "100", "--json"],
}
# The loops of 100 runs are a target on one crate only.
ONLY_ON = {"cargo-test-100": "strsim", "truekill-rate-100": "strsim"}


@dataclass
class Result:
    crate: str
    tool: str
    seconds: float
    # Of the tool and all that it started. Unlike wall time, it hardly depends on other load.
    cpu_seconds: float
    # None when the time limit ended the run.
    exit: int | None
    verdicts: dict[str, int]


def fetch(work: Path, crate: str, version: str) -> Path:
    """The crate's published source, as a git repository with its dependencies downloaded."""
    source = work / "sources" / f"{crate}-{version}"
    if source.exists():
        return source
    with tempfile.TemporaryDirectory() as temporary:
        user = Path(temporary)
        (user / "src").mkdir()
        (user / "src/lib.rs").touch()
        (user / "Cargo.toml").write_text(
            f'[package]\nname = "user"\nedition = "2021"\n[dependencies]\n{crate} = "={version}"\n'
        )
        vendor = [
            "cargo",
            "vendor",
            "--quiet",
            "--respect-source-config",
            "--versioned-dirs",
        ]
        subprocess.run(vendor, cwd=user, check=True, stdout=subprocess.DEVNULL)
        unpacked = user / "vendor" / source.name
        (unpacked / ".gitignore").write_text("/target\n")
        subprocess.run(["cargo", "fetch", "--quiet"], cwd=unpacked, check=True)
        commit_all(unpacked)
        shutil.copytree(unpacked, source, symlinks=True)
    return source


def commit_all(tree: Path) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for command in (
        ["init", "--quiet"],
        ["add", "--all"],
        ["commit", "--quiet", "-m", "Start"],
    ):
        subprocess.run(["git", *identity, *command], cwd=tree, check=True)


def cap_memory() -> None:
    """Caps this process, and so each one that it starts."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def timed(command: list[str], tree: Path, limit: float) -> tuple[float, int | None]:
    """Runs the command in the tree. Its output is kept beside the tree."""
    cap_memory()
    with open(f"{tree}.out", "wb") as out, open(f"{tree}.err", "wb") as err:
        start = time.monotonic()
        process = subprocess.Popen(
            command, cwd=tree, stdout=out, stderr=err, process_group=0
        )
        previous = signal.signal(signal.SIGALRM, lambda *_: stop(process))
        signal.setitimer(signal.ITIMER_REAL, limit, 5)
        status = process.wait()
        seconds = time.monotonic() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return seconds, status if seconds < limit else None


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def stop(process: subprocess.Popen[bytes]) -> None:
    """Interrupts the process, so that it can end its own children, and kills it the next time."""
    os.killpg(process.pid, signal.SIGINT)
    signal.signal(signal.SIGALRM, lambda *_: os.killpg(process.pid, signal.SIGKILL))


def verdicts(tool: str, tree: Path) -> Counter[str]:
    if tool.startswith("cargo-mutants"):
        outcomes = json.loads((tree / "mutants.out/outcomes.json").read_text())[
            "outcomes"
        ]
        return Counter(
            each["summary"] for each in outcomes if each["scenario"] != "Baseline"
        )
    if tool == "cargo-gamma":
        # Its log has a line for each mutant, even if the run was stopped.
        logs = tree.glob("target/**/gamma-progress.log")
        lines = [line for log in logs for line in log.read_text().splitlines()]
        counts = Counter(line.split()[0].lower() for line in lines)
        waits = (re.search(r"TIMEOUT.*\(after ([\d.]+)s\)$", line) for line in lines)
        counts["seconds in timeouts"] = round(sum(float(wait[1]) for wait in waits if wait))
        return counts
    if tool in ("truekill-same", "truekill-all"):
        rows = json.loads(Path(f"{tree}.out").read_text())["rows"]
        return Counter(row["verdict"] for row in rows)
    return Counter()


def measure(work: Path, crate: str, tool: str, limit: float) -> Result:
    tree = work / "runs" / f"{crate}-{tool}"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(fetch(work, crate, CRATES[crate]), tree, symlinks=True)
    manifest = (tree / "Cargo.toml").read_text()
    if tool == "cargo-gamma" and "\nedition" not in manifest:
        # Its switches do not compile in edition 2015.
        (tree / "Cargo.toml").write_text(manifest.replace("[package]", '[package]\nedition = "2018"'))
    before = children_cpu()
    seconds, status = timed(TOOLS[tool], tree, limit)
    cpu = children_cpu() - before
    counts = {} if status is None and tool != "cargo-gamma" else dict(verdicts(tool, tree))
    return Result(crate, tool, round(seconds, 2), round(cpu, 2), status, counts)


def print_table(results: list[Result]) -> None:
    """One line for each crate and tool: the median of its runs, and the last run's verdicts."""
    for crate in CRATES:
        for tool in TOOLS:
            runs = [
                each for each in results if (each.crate, each.tool) == (crate, tool)
            ]
            if not runs:
                continue
            seconds = statistics.median(each.seconds for each in runs)
            last = runs[-1]
            ended = "stopped at the limit" if last.exit is None else f"exit {last.exit}"
            counts = ", ".join(
                f"{count} {word}" for word, count in sorted(last.verdicts.items())
            )
            cpu = statistics.median(each.cpu_seconds for each in runs)
            times = f"{seconds:7.2f} s wall {cpu:7.2f} s CPU"
            print(f"{crate:10} {tool:18} {times}  runs: {len(runs)}  {ended}  {counts}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["run", "table"])
    parser.add_argument("--tool", action="append", choices=TOOLS)
    parser.add_argument("--crate", action="append", choices=CRATES)
    parser.add_argument("--limit", type=float, default=900, help="seconds for each run")
    parser.add_argument("--work", type=Path, default=WORK)
    args = parser.parse_args()

    work = args.work.resolve()
    kept = work / "results.jsonl"
    work.mkdir(parents=True, exist_ok=True)
    kept.touch()
    if args.action == "run":
        for crate in args.crate or CRATES:
            for tool in args.tool or TOOLS:
                if ONLY_ON.get(tool, crate) == crate:
                    print(f"{crate}: {tool}", file=sys.stderr)
                    result = measure(work, crate, tool, args.limit)
                    with kept.open("a") as file:
                        print(json.dumps(asdict(result)), file=file)
    print_table([Result(**json.loads(line)) for line in kept.read_text().splitlines()])


if __name__ == "__main__":
    main()
