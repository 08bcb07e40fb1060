#!/usr/bin/env python3
"""Scores published crates as a new user would, with no config, and checks a sample of verdicts.

    bench/corpus.py [NAME...]    try these subjects, or all
    bench/corpus.py --table      print the latest result of each

A subject whose own `cargo test` is green must get verdicts, with at most 1% of them unproven for
any reason but the budget. A seeded sample must agree with `git apply` and plain `cargo test`. It
exits 1 if a subject falls short. `time` is the score's, against one cold `cargo test`.
The binary is $TRUEKILL.
"""

import argparse
import itertools
import json
import random
import shutil
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agreement import SEEN_AS, Subject
from generated import TRUEKILL, WORK, commit_all, fetch, timed

# Each subject with its kind. The registry holds no workspaces, so crates joined by `+`, which
# depend on each other, are made into one.
CORPUS = {
    "smallvec@1.15.1": "no_std",
    "hex-literal@0.3.4": "proc macro",
    "memoffset@0.9.1": "build script",
    "async-once-cell@0.5.4": "async",
    "form_urlencoded@1.2.1+percent-encoding@2.3.1": "workspace",
    "heck@0.5.0": "no_std",
    "slab@0.4.9": "build script",
    "document-features@0.2.11": "proc macro",
    "event-listener@2.5.3": "async",
    "lexopt@0.3.1": "library",
    "fs-err@2.11.0": "build script",
    "autocfg@1.4.0": "library",
    "lazy_static@1.4.0": "no_std",
    "anyhow@1.0.98": "build script",
    "either@1.15.0": "no_std",
    "hexyl@0.6.0": "program",
    "arrayvec@0.7.6": "no_std",
    "itoa@1.0.15": "no_std",
    "target-lexicon@0.12.16": "build script",
    "parking@2.2.1": "library",
    "smart-default@0.7.1": "proc macro",
    "kibi@0.2.2": "program",
    "async-channel@1.9.0": "async",
    "dunce@1.0.5": "library",
    "rustc-demangle@0.1.24": "no_std",
    "scopeguard@1.2.0": "no_std",
    "adler2@2.0.1": "no_std",
    "shlex@1.3.0": "library",
    "pico-args@0.5.0": "library",
    "waker-fn@1.2.0": "async",
    "termcolor@1.4.1": "library",
    "utf8parse@0.2.2": "no_std",
    "enum-as-inner@0.6.1": "proc macro",
    "rustc-hash@1.1.0": "no_std",
    "same-file@1.0.6": "library",
    "rustfilt@0.2.1": "program",
    "version_check@0.9.5": "library",
    "fnv@1.0.7": "no_std",
    "convert_case@0.6.0": "library",
    "natord@1.0.9": "library",
    "typed-arena@2.0.2": "no_std",
    "base32@0.5.1": "no_std",
    "bytesize@1.3.0": "library",
    "futures-timer@3.0.3": "async",
    "derive-new@0.5.9": "proc macro",
    "rustc_version@0.4.1": "library",
    "slug@0.1.6": "program",
    "unicode-xid@0.2.6": "no_std",
    "httpdate@1.0.3": "library",
    "hex@0.4.3": "no_std",
    "indenter@0.3.3": "no_std",
    "nu-ansi-term@0.46.0": "library",
    "mime@0.3.17": "library",
    "pathdiff@0.2.3": "library",
    "wildmatch@2.4.0": "library",
}
MOST_UNPROVEN = 0.01
PLAIN_SECONDS = 120


@dataclass
class Result:
    subject: str
    green: bool
    seconds: float = 0
    # Of one cold `cargo test`.
    plain_seconds: float = 0
    mutants: int = 0
    # Those that the budget left without a verdict, and the other unproven ones.
    left: int = 0
    unproven: int = 0
    checked: int = 0
    faults: list[str] = field(default_factory=list)

    def row(self) -> str:
        start = f"| {self.subject.replace('@', ' ').replace('+', ', ')} | {CORPUS[self.subject]} |"
        if not self.green:
            return f"{start} its own tests fail | | | | | |"
        counts = [self.mutants, self.mutants - self.left, self.unproven, self.checked]
        ratio = f"{'over ' if self.left else ''}{self.seconds / self.plain_seconds:.1f}"
        return f"{start} {' | '.join(map(str, counts))} | {len(self.faults)} | {ratio} |"


def source_of(subject: str, work: Path) -> Path:
    crates = [crate.split("@") for crate in subject.split("+")]
    sources = {name: fetch(work, name, version) for name, version in crates}
    if len(sources) == 1:
        return sources[crates[0][0]]
    workspace = work / "sources" / "+".join(source.name for source in sources.values())
    if not (workspace / ".git").exists():
        for name, source in sources.items():
            unwanted = shutil.ignore_patterns(".git", "Cargo.lock")
            shutil.copytree(source, workspace / name, ignore=unwanted, dirs_exist_ok=True)
        patches = "".join(f'{name} = {{ path = "{name}" }}\n' for name in sources)
        members = f'[workspace]\nresolver = "2"\nmembers = {json.dumps(list(sources))}\n'
        (workspace / "Cargo.toml").write_text(f"{members}[patch.crates-io]\n{patches}")
        (workspace / ".gitignore").write_text("/target\n")
        subprocess.run(["cargo", "fetch", "--quiet"], cwd=workspace, check=True)
        commit_all(workspace)
    return workspace


def sample(verdicts: dict[str, str], size: int, seed: int) -> list[str]:
    """Takes from each verdict in turn, so that a rare one is checked too."""
    by_verdict: dict[str, list[str]] = {}
    for name in sorted(verdicts, key=lambda name: random.Random(f"{seed} {name}").random()):
        by_verdict.setdefault(verdicts[name], []).append(name)
    turns = itertools.chain.from_iterable(itertools.zip_longest(*by_verdict.values()))
    return [name for name in turns if name][:size]


def attempt(name: str, work: Path, budget: str, size: int, seed: int) -> Result:
    subject = Subject(source_of(name, work.parent), work, staged=False)
    plain_seconds, status = timed(["cargo", "test", "--workspace"], subject.scored, PLAIN_SECONDS)
    for cache in "target", ".git/truekill":
        shutil.rmtree(subject.scored / cache, ignore_errors=True)
    if status != 0:
        return Result(name, green=False)
    start = time.monotonic()
    command = [TRUEKILL, "score", "--json", "--budget", budget]
    scored = subprocess.run(command, cwd=subject.scored, capture_output=True, check=False)
    result = Result(name, True, round(time.monotonic() - start, 1), round(plain_seconds, 1))
    Path(f"{subject.scored}.json").write_bytes(scored.stdout)
    Path(f"{subject.scored}.err").write_bytes(scored.stderr)

    rows = json.loads(scored.stdout or "{}").get("rows", [])
    verdicts = {row["mutant"]: row["verdict"] for row in rows if row["verdict"] in SEEN_AS}
    result.mutants = len(rows)
    result.left = sum("the budget ran out" in " ".join(row["notes"]) for row in rows)
    result.unproven = len(rows) - len(verdicts) - result.left
    tested = set(verdicts.values()) - {"not-built", "unviable", "uncovered"}
    if not tested and (result.left or "uncovered" not in verdicts.values()):
        result.faults.append(f"no mutant met a test: see {subject.scored}.err")
    if result.unproven > MOST_UNPROVEN * (len(rows) - result.left):
        result.faults.append(f"{result.unproven} unproven: see {subject.scored}.json")
    # Such a test kills nothing, and a small sample would seldom show that.
    if b"failed with no mutant" in scored.stderr:
        result.faults.append(f"a test failed with no mutant: see {subject.scored}.err")
    for mutant in sample(verdicts, size, seed):
        if mutant not in subject.known:
            subject.check(mutant)
        result.checked += 1
        if subject.known[mutant] != SEEN_AS[verdicts[mutant]]:
            result.faults.append(f"{mutant}: {verdicts[mutant]}, but {subject.known[mutant]}")
    return result


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a subject's first crate")
    parser.add_argument("--table", action="store_true")
    parser.add_argument("--budget", default="2m", help="of each score (default: 2m)")
    parser.add_argument("--sample", type=int, default=20, help="verdicts to check (default: 20)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=WORK)
    args = parser.parse_args()
    subjects = {subject.split("@")[0]: subject for subject in CORPUS}
    if unknown := set(args.names) - set(subjects):
        parser.error(f"no such subject: {', '.join(sorted(unknown))}")

    work = args.work.resolve() / "corpus"
    work.mkdir(parents=True, exist_ok=True)
    log = work / "results.jsonl"
    log.touch()
    if args.table:
        results = [Result(**json.loads(line)) for line in log.read_text().splitlines()]
        latest = {result.subject: result for result in results}
        print("| subject | kind | mutants | within the budget | unproven | checked | faults | time |")
        print("|---|---|--:|--:|--:|--:|--:|--:|")
        print("\n".join(latest[subject].row() for subject in CORPUS if subject in latest))
        return 0
    failed = False
    for name in args.names or subjects:
        result = attempt(subjects[name], work, args.budget, args.sample, args.seed)
        with log.open("a") as lines:
            lines.write(json.dumps(asdict(result)) + "\n")
        print(result.row(), *result.faults, sep="\n  ", flush=True)
        failed |= bool(result.faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
