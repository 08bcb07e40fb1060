#!/usr/bin/env python3
"""Checks truekill's verdicts on generated mutants against `git apply` and `cargo test`.

    bench/agreement.py                      the three benchmark crates
    bench/agreement.py --project DIR        a clone of your own repository

It takes every mutant that cargo-mutants makes, and a seeded sample of the others. It exits 1 if a
verdict differs. What `cargo test` said of each patch is kept in the work directory, so a run that
was stopped goes on where it was. The binary is $TRUEKILL.
"""

import argparse
import itertools
import json
import math
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from generated import CRATES, MEMORY_CAP, TRUEKILL, WORK, children_cpu, fetch

# What `cargo test` can tell apart.
SEEN_AS = {
    "killed": "red",
    "timeout": "red",
    "out-of-memory": "red",
    "survived": "green",
    "uncovered": "green",
    "not-built": "green",
    "unviable": "no build",
}
PEER_SAW = {
    "CaughtMutant": "red",
    "Timeout": "red",
    "MissedMutant": "green",
    "Unviable": "no build",
}
CARGO_TEST = ["cargo", "test", "--workspace", "--color=never"]
TEST_MEMORY = 1 << 30
UNFINISHED = 3
# Only for deadlocks. The limit on CPU time ends the other hangs, whatever the load.
WALL_SECONDS = 900
LEAN = {"CARGO_PROFILE_DEV_DEBUG": "0", "RUSTDOCFLAGS": "-Cstrip=debuginfo", "RUST_BACKTRACE": "0"}


def output(command: list[str], tree: Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, cwd=tree, input=given, stdout=subprocess.PIPE, check=True).stdout


def clone(source: Path, tree: Path) -> Path:
    if not tree.exists():
        output(["git", "clone", "--quiet", str(source), str(tree)], source)
    output(["git", "checkout", "--quiet", "."], tree)
    return tree


class Subject:
    """One project: a clone that truekill scores, and another in which patches are applied."""

    def __init__(self, source: Path, work: Path, staged: bool) -> None:
        self.name = source.name
        self.scored = clone(source, work / f"{self.name}-scored")
        self.patched = clone(source, work / f"{self.name}-patched")
        commit = output(["git", "rev-parse", "--short", "HEAD"], self.scored).decode().strip()
        self.log = work / f"{self.name}-{commit}.log"
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.known = dict(line.split("\t") for line in lines)
        self.stages = self.targets() if staged else [()]
        self.limits: dict[tuple[str, ...], int] = {}
        # Each mutant's place and description.
        self.about: dict[str, str] = {}
        # What `cargo test` said when cargo-mutants applied the same change.
        self.borrowed: dict[str, str] = {}

    def targets(self) -> list[tuple[str, ...]]:
        """The parts of `cargo test`. The last one is the whole of it."""
        metadata = output(["cargo", "metadata", "--no-deps", "--format-version=1"], self.patched)
        targets = [each for it in json.loads(metadata)["packages"] for each in it["targets"]]
        libs = [("--lib",)] if any(each["kind"] == ["lib"] for each in targets) else []
        tests = [("--test", each["name"]) for each in targets if each["kind"] == ["test"]]
        return [*libs, *tests, ()]

    def listed(self, *filters: str) -> list[str]:
        document = output([TRUEKILL, "list", "--generated", "--json", *filters], self.scored)
        mutants = json.loads(document)["mutants"]
        self.about |= {
            it["name"]: f"{it['file']}:{it['line']} {it['description']}" for it in mutants
        }
        return [it["name"] for it in mutants]

    def choose(self, same: int | None, added: int, seed: int) -> list[str]:
        """A smaller sample is part of a larger one with the same seed."""
        shared = self.listed("--family", "cargo-mutants")
        others = sorted(set(self.listed()) - set(shared))
        chance = random.Random(seed)
        chance.shuffle(shared)
        chance.shuffle(others)
        return shared[:same] + others[:added]

    def cargo_test(self, stage: tuple[str, ...], cpu_seconds: int) -> str:
        limits = ["prlimit", f"--cpu={cpu_seconds}", f"--data={TEST_MEMORY}", "--core=0"]
        runner = f"--config=target.'cfg(all())'.runner={json.dumps(limits)}"
        with subprocess.Popen(
            ["prlimit", f"--data={MEMORY_CAP}", *CARGO_TEST, runner, *stage],
            cwd=self.patched,
            env=os.environ | LEAN,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            process_group=0,
        ) as cargo:
            try:
                said = cargo.communicate(timeout=WALL_SECONDS)[1]
            except subprocess.TimeoutExpired:
                return "red"
            finally:
                if cargo.poll() is None:
                    os.killpg(cargo.pid, signal.SIGKILL)
        if b"error: could not compile" in said:
            return "no build"
        return "green" if cargo.returncode == 0 else "red"

    def calibrate(self) -> bool:
        """Times each stage with no mutant, and says whether all are green."""
        self.cargo_test(("--no-run",), WALL_SECONDS)
        for stage in self.stages:
            before = children_cpu()
            if self.cargo_test(stage, WALL_SECONDS) != "green":
                return False
            self.limits[stage] = math.ceil(3 * (children_cpu() - before) + 1)
        return True

    def try_patch(self, patch: bytes) -> str:
        if not self.limits and not self.calibrate():
            sys.exit(f"`cargo test` fails in {self.patched} with no mutant")
        output(["git", "apply", "--whitespace=nowarn"], self.patched, patch)
        try:
            for stage in self.stages:
                outcome = self.cargo_test(stage, self.limits[stage])
                if outcome != "green":
                    # A part that has just failed is the likeliest to fail next.
                    self.stages.sort(key=lambda each: (not each, each != stage))
                    break
            return outcome
        finally:
            output(["git", "checkout", "--quiet", "."], self.patched)

    def check(self, name: str) -> None:
        self.known[name] = self.try_patch(output([TRUEKILL, "show", name], self.scored))
        with self.log.open("a") as log:
            log.write(f"{name}\t{self.known[name]}\n")

    def borrow(self, outcomes: Path) -> None:
        """Pairs the two tools' mutants by line and description, and equal ones by their order."""
        theirs = []
        for outcome in json.loads(outcomes.read_text())["outcomes"]:
            if outcome["scenario"] != "Baseline":
                file, line, column, words = outcome["scenario"]["Mutant"]["name"].split(":", 3)
                key = "".join(f"{file}:{line}{words}".split())
                theirs.append((int(column), key, PEER_SAW[outcome["summary"]]))
        by_key: dict[str, list[str]] = {}
        for _, key, saw in sorted(theirs):
            by_key.setdefault(key, []).append(saw)
        for name in self.listed("--family", "cargo-mutants"):
            if alike := by_key.get("".join(self.about[name].split())):
                self.borrowed[name] = alike.pop(0)

    def compare(self, names: list[str]) -> int:
        """Prints the tally and each exception, and returns how many of those there are."""
        if not names:
            sys.exit(f"{self.name}: no mutant was checked")
        command = [TRUEKILL, "score", "--generated", "--json", *names]
        scored = subprocess.run(command, cwd=self.scored, stdout=subprocess.PIPE, check=False)
        verdicts = {row["mutant"]: row["verdict"] for row in json.loads(scored.stdout)["rows"]}
        seen_as = {name: SEEN_AS.get(verdicts[name]) for name in names}
        for name in names:
            if name not in self.known and self.borrowed[name] != seen_as[name]:
                self.check(name)
        own = [name for name in names if name in self.known]
        differing = [name for name in own if self.known[name] != seen_as[name]]
        tally = Counter(verdicts.values()).most_common()
        print(
            f"{self.name}: {len(names)} checked, {len(own)} of them here; "
            f"{len(differing)} differ ({', '.join(f'{n} {verdict}' for verdict, n in tally)})"
        )
        for name in differing:
            print(f"  {name}: {verdicts[name]}, but {self.known[name]}: {self.about[name]}")
        return len(differing)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--crate", action="append", choices=CRATES)
    parser.add_argument("--project", action="append", type=Path, default=[])
    parser.add_argument(
        "--same", type=int, help="how many of cargo-mutants' mutants (default: all)"
    )
    parser.add_argument("--added", type=int, default=300, help="how many others (default: 300)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--minutes", type=float, default=math.inf, help="stop after this long, with exit 3"
    )
    parser.add_argument(
        "--staged",
        action="store_true",
        help="first try one test binary at a time: if one fails, so would the whole",
    )
    parser.add_argument(
        "--borrow",
        action="store_true",
        help="take what `generated.py run --tool cargo-mutants` saw, and rerun only what differs",
    )
    parser.add_argument("--work", type=Path, default=WORK)
    args = parser.parse_args()

    work = args.work.resolve() / "agreement"
    work.mkdir(parents=True, exist_ok=True)
    crates = args.crate or ([] if args.project else CRATES)
    sources = [fetch(work.parent, crate, CRATES[crate]) for crate in crates]
    subjects = [Subject(it.resolve(), work, args.staged) for it in [*sources, *args.project]]
    chosen = [subject.choose(args.same, args.added, args.seed) for subject in subjects]
    for crate, subject in zip(crates, subjects):
        if args.borrow:
            subject.borrow(work.parent / f"runs/{crate}-cargo-mutants/mutants.out/outcomes.json")
    end = time.monotonic() + 60 * args.minutes
    for names in itertools.zip_longest(*chosen):
        for subject, name in zip(subjects, names):
            if name and name not in subject.known and name not in subject.borrowed:
                if time.monotonic() > end:
                    return UNFINISHED
                subject.check(name)
    return int(sum(subject.compare(names) for subject, names in zip(subjects, chosen)) > 0)


if __name__ == "__main__":
    sys.exit(main())
