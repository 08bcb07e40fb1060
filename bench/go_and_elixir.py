#!/usr/bin/env python3
"""Measures generated mutants in Go modules and Mix projects that you have cloned.

    bench/go_and_elixir.py agree DIR...   a seeded sample, against `git apply` and the plain command
    bench/go_and_elixir.py peer DIR...    time per judged mutant, against gomutants on the PATH
    bench/go_and_elixir.py scale          a made-up module, and one ten times its size

Each works in fresh clones. `agree` exits 1 if a verdict differs. The binary is $TRUEKILL.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agreement import SEEN_AS, output
from generated import MEMORY_CAP, TRUEKILL, children_cpu

# truekill does not let vet kill a mutant.
GO_TEST = ["go", "test", "-count=1", "-vet=off", "./..."]
NO_BUILD = ["[build failed]", "== Compilation error"]
SCORE = [TRUEKILL, "score", "--generated", "--json"]


@dataclass
class Ran:
    # None when the time limit ended it.
    exit: int | None
    stdout: str
    seconds: float
    cpu_seconds: float


def run(command: list[str], tree: Path, limit: float | None = None) -> Ran:
    # Newer versions of Mix report a compile error on stderr.
    stderr = subprocess.STDOUT if command[0] == "mix" else subprocess.DEVNULL
    start, cpu = time.monotonic(), children_cpu()
    with subprocess.Popen(
        ["prlimit", f"--data={MEMORY_CAP}", *command],
        cwd=tree,
        stdout=subprocess.PIPE,
        stderr=stderr,
        process_group=0,
    ) as child:
        try:
            printed, code = child.communicate(timeout=limit)[0], child.wait()
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            printed, code = child.communicate()[0], None
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
    text = printed.decode(errors="replace")
    return Ran(code, text, time.monotonic() - start, children_cpu() - cpu)


def clone(source: Path, tree: Path) -> Path:
    output(["git", "clone", "--quiet", str(source.resolve()), str(tree)], source)
    return tree


def verdicts_of(scored: Ran) -> dict[str, str]:
    return {row["mutant"]: row["verdict"] for row in json.loads(scored.stdout)["rows"]}


def tally(verdicts: list[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())


def agree(source: Path, work: Path, args: argparse.Namespace) -> bool:
    tree = clone(source, work / source.name)
    plain = ["mix", "test"] if (tree / "mix.exs").exists() else GO_TEST
    listed: list[dict[str, Any]] = json.loads(output([TRUEKILL, "list", "--json"], tree))["mutants"]
    random.Random(args.seed).shuffle(listed)
    sample = listed[: args.sample]
    flags = [f"--jobs={args.jobs}", f"--isolation={args.isolation}", *["--quick"] * args.quick]
    scored = run([*SCORE, *flags, *(it["name"] for it in sample)], tree)
    verdicts = verdicts_of(scored)

    run(plain, tree)
    clean = run(plain, tree)
    if clean.exit != 0:
        sys.exit(f"{source}: the tests fail with no mutant")
    differing, seconds = [], 0.0
    for mutant in sample:
        output(["git", "apply"], tree, output([TRUEKILL, "show", mutant["name"]], tree))
        if plain[0] == "mix":
            # Mix compares whole seconds.
            time.sleep(1)
            (tree / mutant["file"]).touch()
        ran = run(plain, tree, 3 * clean.seconds + 8)
        output(["git", "checkout", "--quiet", "."], tree)
        seconds += ran.seconds
        is_unbuilt = any(mark in ran.stdout for mark in NO_BUILD)
        seen = "no build" if is_unbuilt else "green" if ran.exit == 0 else "red"
        if SEEN_AS.get(verdict := verdicts[mutant["name"]]) != seen:
            differing.append(f"  {mutant['name']}: {verdict}, but {seen}: {mutant['description']}")
    print(
        f"{source.name}: {len(sample)} of {len(listed)} checked, {len(differing)} differ "
        f"({tally(list(verdicts.values()))}); truekill {scored.seconds:.1f} s, "
        f"the patches {seconds:.1f} s, the suite {clean.seconds:.1f} s",
        *differing,
        sep="\n",
        flush=True,
    )
    return not differing


def report(name: str, ran: Ran, verdicts: list[str]) -> None:
    each = 1000 / len(verdicts)
    print(
        f"{name}: {len(verdicts)} judged in {ran.seconds:.1f} s; {ran.seconds * each:.0f} ms each, "
        f"{ran.cpu_seconds * each:.0f} ms of CPU ({tally(verdicts)})",
        flush=True,
    )


def peer(source: Path, work: Path, args: argparse.Namespace) -> bool:
    """Mutants that a tool does not run, as uncovered or unviable, are not counted as judged."""
    tree = clone(source, work / source.name)
    # Both then find the standard library built.
    run(GO_TEST, tree)
    scored = run([*SCORE, f"--jobs={args.jobs}"], tree)
    ours = [
        it
        for it in verdicts_of(scored).values()
        if it not in ("uncovered", "unviable", "not-built")
    ]
    report(f"{source.name}, truekill", scored, ours)

    # Stopped early, it still leaves its results so far in its cache.
    cache = work / f"{source.name}.json"
    command = [
        "gomutants",
        f"--workers={args.jobs}",
        f"--cache={cache}",
        "--checkpoint-interval=1s",
    ]
    ran = run(["timeout", "--signal=INT", str(args.peer_seconds), *command, "./..."], tree)
    entries = json.loads(cache.read_text())["entries"]
    theirs = [it for it in entries if it["status"] not in ("NOT COVERED", "NOT VIABLE")]
    report(f"{source.name}, gomutants", ran, [it["status"].lower() for it in theirs])
    # Its start would weigh too much in a run that was stopped.
    each = sum(it["duration_ms"] for it in theirs) / len(theirs) / args.jobs
    print(f"{source.name}, gomutants: {each:.0f} ms each by its own timings, less its start")
    return True


def scale(work: Path, packages: int) -> None:
    """Each package has 10 functions, with a test each."""
    tree = work / f"packages-{packages}"
    for package in range(packages):
        folder = tree / f"p{package}"
        folder.mkdir(parents=True)
        code, tests = ["package p"], ['package p\nimport "testing"']
        for at in range(10):
            code.append(
                f"func F{at}(n int) int {{\nm := n * 3\nif m > 9 {{\nm -= 2\n}}\nreturn m\n}}"
            )
            tests.append(f"func TestF{at}(t *testing.T) {{ if F{at}(4) != 10 {{ t.Fail() }} }}")
        (folder / "p.go").write_text("\n".join(code))
        (folder / "p_test.go").write_text("\n".join(tests))
    (tree / "go.mod").write_text("module example.test/scale\n")
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for step in (["init", "--quiet"], ["add", "."], [*identity, "commit", "--quiet", "-m", "Add"]):
        output(["git", *step], tree)
    watched_score(tree, f"{packages} packages")


def watched_score(tree: Path, name: str) -> None:
    """Scores the tree, and reports the peak of truekill's own memory too."""
    start, cpu, peak = time.monotonic(), children_cpu(), 0
    with tempfile.TemporaryFile("w+") as printed:
        with subprocess.Popen(
            [*SCORE, "--jobs=2"], cwd=tree, stdout=printed, stderr=subprocess.DEVNULL
        ) as child:
            while child.poll() is None:
                status = Path(f"/proc/{child.pid}/status").read_text().splitlines()
                peak = max([peak, *(int(it.split()[1]) for it in status if it.startswith("VmHWM"))])
                time.sleep(0.05)
        printed.seek(0)
        ran = Ran(child.returncode, printed.read(), time.monotonic() - start, children_cpu() - cpu)
    report(f"{name}, {peak >> 10} MiB", ran, list(verdicts_of(ran).values()))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["agree", "peer", "scale"])
    parser.add_argument("projects", nargs="*", type=Path)
    parser.add_argument("--sample", type=int, default=60, help="of each project (default: 60)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--isolation", default="auto")
    parser.add_argument("--quick", action="store_true", help="`agree` does not confirm kills")
    parser.add_argument("--peer-seconds", type=int, default=250, help="when to stop gomutants")
    args = parser.parse_intermixed_args()
    # So that what it has started is ended too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory() as work:
        if args.what == "scale":
            for packages in (2, 20):
                scale(Path(work), packages)
            return 0
        if not args.projects:
            parser.error("name a project's folder")
        measure = agree if args.what == "agree" else peer
        return int(sum(not measure(source, Path(work), args) for source in args.projects) > 0)


if __name__ == "__main__":
    sys.exit(main())
