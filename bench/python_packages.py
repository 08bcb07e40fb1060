#!/usr/bin/env python3
"""Measures generated mutants for Python on published packages.

    bench/python_packages.py agreement [PACKAGE…]   verdicts against `git apply` and plain pytest
    bench/python_packages.py peers [PACKAGE…]       time per mutant, beside the other tools
    bench/python_packages.py since                  `--since` against one plain pytest
    bench/python_packages.py scale                  a file of 1,000 lines, and one of 10,000

Each package comes from its source archive, and gets an environment of its own in the work directory.
`agreement` also takes a folder, and exits 1 if a verdict differs. The binary is $TRUEKILL.
"""

import argparse
import json
import os
import random
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from generated import SCORE, TRUEKILL, WORK, children_cpu, timed


@dataclass
class Package:
    release: str
    # What its tests need, beside pytest.
    needs: tuple[str, ...] = ()
    # The project's folder in the archive.
    folder: str = "."
    # Test files that pytest would not find by itself.
    tests: tuple[str, ...] = ()
    # For `peers`: its code, the part of that to mutate, and its tests.
    paths: tuple[str, str, str] | None = None


PACKAGES = {
    "aiosqlite": Package("aiosqlite==0.22.1", tests=("aiosqlite/tests/smoke.py",)),
    "cachetools": Package("cachetools==8.0.5", paths=("src", "src/cachetools", "tests")),
    "click": Package("click==8.5.1", paths=("src", "src/click/formatting.py", "tests")),
    "flaskr": Package("flask==3.1.3", folder="examples/tutorial"),
    "humanize": Package("humanize==4.17.0", ("freezegun", "pytest-codspeed")),
    "inflection": Package(
        "inflection==0.5.1", paths=("inflection", "inflection", "test_inflection.py")
    ),
    "itsdangerous": Package("itsdangerous==2.2.0", ("freezegun",)),
    "markupsafe": Package("markupsafe==3.0.4"),
    "pyflakes": Package("pyflakes==4.1.0"),
    "toolz": Package("toolz==1.2.0"),
}
PEERS = ("mutmut==3.10.0", "irradiate==0.4.3", "fermut==0.6.1")
DETECTED = ("killed", "timeout", "out-of-memory")
UNDETECTED = ("survived", "uncovered")
LIMIT = 1800


def run(command: list[str], tree: Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, cwd=tree, input=given, stdout=subprocess.PIPE, check=True).stdout


def commit(tree: Path) -> None:
    with (tree / ".gitignore").open("a") as ignored:
        ignored.write("\n.venv\n__pycache__\n*.egg-info\n*.so\nbuild\ninstance\n")
    run(["git", "init", "--quiet"], tree)
    run(["git", "add", "."], tree)
    who = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    run(["git", *who, "commit", "--quiet", "-m", "As published"], tree)


def fetch(name: str, tree: Path, more: tuple[str, ...] = ()) -> Path:
    if not (tree / ".venv").exists():
        package = PACKAGES[name]
        with tempfile.TemporaryDirectory() as scratch:
            only = package.release.partition("=")[0]
            download = ["download", "--quiet", "--no-deps", "--no-binary", only, package.release]
            run([sys.executable, "-m", "pip", *download], Path(scratch))
            with tarfile.open(next(Path(scratch).iterdir())) as archive:
                archive.extractall(Path(scratch, "source"), filter="data")
            shutil.copytree(next(Path(scratch, "source").iterdir()) / package.folder, tree)
        commit(tree)
        run([sys.executable, "-m", "venv", ".venv"], tree)
        run(
            [".venv/bin/pip", "install", "--quiet", "-e", ".", "pytest", *package.needs, *more],
            tree,
        )
    return tree


def pytest(tree: Path) -> list[str]:
    python = ".venv/bin/python" if (tree / ".venv").exists() else "python3"
    return [
        python,
        "-m",
        "pytest",
        "-q",
        *(PACKAGES[tree.name].tests if tree.name in PACKAGES else ()),
    ]


def measure(command: list[str], tree: Path) -> tuple[float, float, str]:
    """Wall seconds, CPU seconds and the output."""
    before = children_cpu()
    seconds, _ = timed(command, tree, LIMIT)
    return seconds, children_cpu() - before, Path(f"{tree}.out").read_text()


def rows(document: str) -> list[dict[str, Any]]:
    return list(json.loads(document)["rows"])


def agreement(tree: Path, sample: int, seed: int) -> int:
    """Patches go into the tree itself, since its environment leads there."""
    if run(["git", "status", "--porcelain", "--untracked-files=no"], tree):
        sys.exit(f"{tree} has uncommitted changes")
    listed = json.loads(run([TRUEKILL, "list", "--generated", "--json"], tree))["mutants"]
    random.Random(seed).shuffle(listed)
    chosen = {it["name"]: it for it in listed[:sample]}
    verdicts = {it["mutant"]: it["verdict"] for it in rows(measure([*SCORE, *chosen], tree)[2])}
    before = children_cpu()
    seconds, status = timed(pytest(tree), tree, LIMIT)
    if status != 0:
        sys.exit(f"pytest fails in {tree} with no mutant")
    limits = ["prlimit", f"--cpu={int(3 * (children_cpu() - before)) + 2}", f"--data={2 << 30}"]
    differing = []
    for name, mutant in chosen.items():
        run(["git", "apply", "--whitespace=nowarn"], tree, run([TRUEKILL, "show", name], tree))
        try:
            # Bytecode is trusted by the size of its source and the second in which that changed.
            file = tree / mutant["file"]
            for stale in file.parent.glob(f"__pycache__/{file.stem}.*"):
                stale.unlink()
            plain = ["env", "PYTHONDONTWRITEBYTECODE=1", *limits, *pytest(tree), "-x", "--tb=no"]
            is_green = timed(plain, tree, 3 * seconds + 2)[1] == 0
        finally:
            run(["git", "checkout", "--quiet", mutant["file"]], tree)
        if verdicts[name] not in (UNDETECTED if is_green else DETECTED):
            about = f"{mutant['file']}:{mutant['line']} {mutant['description']}"
            differing.append(
                f"  {name}: {verdicts[name]}, but {'green' if is_green else 'red'}: {about}"
            )
    tally = ", ".join(f"{count} {it}" for it, count in Counter(verdicts.values()).most_common())
    print(f"{tree.name}: {len(chosen)} of {len(listed)} checked; {len(differing)} differ ({tally})")
    print(*differing, sep="\n", end="\n" if differing else "", flush=True)
    return len(differing)


def peers(name: str, work: Path, tools: list[str]) -> None:
    paths = PACKAGES[name].paths
    assert paths, f"{name} is not set up for the other tools"
    tree, (code, part, tests) = fetch(name, work / f"{name}-peers", PEERS), paths
    os.environ["PATH"] = f"{tree}/.venv/bin:{os.environ['PATH']}"

    def cold(label: str, command: list[str], judged: Any) -> str:
        shutil.rmtree(tree / ".git/truekill", ignore_errors=True)
        run(
            [
                "git",
                "clean",
                "--quiet",
                "-dfx",
                "-e",
                ".venv",
                "-e",
                "*.egg-info",
                "-e",
                "setup.cfg",
            ],
            tree,
        )
        seconds, cpu, output = measure(command, tree)
        count = judged(output)
        each = (
            f"{1000 * seconds / count:.0f} ms ({1000 * cpu / count:.0f} of CPU) each"
            if count
            else ""
        )
        print(f"{name}: {label}: {count} in {seconds:.1f} s ({cpu:.1f} of CPU); {each}", flush=True)
        return output

    def ours(output: str) -> int:
        return sum(it["verdict"] in (*DETECTED, "survived") for it in rows(output))

    def count(file: str, statuses: str) -> int:
        return len(
            re.findall(rf'"status":\s*"({statuses})"', (tree / file).read_text(), re.IGNORECASE)
        )

    def mutmut(_: str) -> int:
        results = run(["mutmut", "results", "--all", "true"], tree).decode()
        return len(re.findall(r": (killed|survived|timeout)$", results, re.MULTILINE))

    cold("pytest", pytest(tree), lambda _: 1)
    if "truekill" in tools:
        cold("truekill", [*SCORE, "--file", part], ours)
        # The archive lists mutants in the order of the source, and starts over for those at import.
        lines = next(tree.glob(".git/truekill/runs/*/events.jsonl")).read_text().splitlines()
        order = [it for it in map(json.loads, lines) if it["event"] == "mutant"]
        places = [(it["file"], it["span"]["start"]["line"]) for it in order]
        split = next((at for at in range(1, len(order)) if places[at] < places[at - 1]), len(order))
        for label, some in ("not at import", order[:split]), ("at import", order[split:]):
            if some and split < len(order):
                cold(f"truekill, {label}", [*SCORE, *(it["name"] for it in some)], ours)
    if "mutmut" in tools:
        only = part if part.endswith(".py") else f"{part}/*"
        settings = (
            f"source_paths={code}\nonly_mutate={only}\npytest_add_cli_args_test_selection={tests}"
        )
        with (tree / "setup.cfg").open("a") as config:
            config.write(f"\n[mutmut]\n{settings}\n")
        cold("mutmut", ["mutmut", "run", "--max-children", "2"], mutmut)
        (tree / "setup.cfg").unlink()
        run(["git", "checkout", "--quiet", "."], tree)
    if "irradiate" in tools:
        options = ["--tests-dir", tests, "--workers", "2", "--report", "json", "-o", "out.json"]
        cold(
            "irradiate",
            ["irradiate", "run", part, *options],
            lambda _: count("out.json", "killed|survived|timeout"),
        )
    if "fermut" in tools:
        options = ["--tests", tests, "--jobs", "2", "--no-ty-filter", "--json", "out.json"]
        cold(
            "fermut",
            ["fermut", "run", part, *options],
            lambda _: count("out.json", "killed|survived|timed_out"),
        )


def since(work: Path) -> None:
    tree = fetch("inflection", work / "inflection")
    file = tree / "inflection/__init__.py"
    sides = {"pytest": pytest(tree), "score --since": [*SCORE, "--since", "HEAD"]}
    times: dict[str, list[tuple[float, float]]] = {side: [] for side in sides}
    file.write_text(file.read_text().replace("word.replace('_', '-')", "'-'.join(word.split('_'))"))
    try:
        for _ in range(4):
            for side, command in sides.items():
                times[side].append(measure(command, tree)[:2])
    finally:
        run(["git", "checkout", "--quiet", "."], tree)
    for side, rounds in times.items():
        wall, cpu = (statistics.median(it) for it in zip(*rounds[1:]))
        print(f"{side}: {wall:.2f} s ({cpu:.2f} of CPU)")


def scale(work: Path) -> None:
    """Each function has ten lines, one test and one mutant of the family `binary`."""
    for functions in 100, 1000:
        tree = work / f"scale-{functions}"
        shutil.rmtree(tree, ignore_errors=True)
        tree.mkdir()
        body = "    total = n + 1\n" + "    total = int(total)\n" * 6 + "    return total\n\n"
        (tree / "sums.py").write_text("".join(f"def f{it}(n):\n{body}" for it in range(functions)))
        tests = (f"def test_{it}():\n    assert sums.f{it}(1) == 2\n" for it in range(functions))
        (tree / "test_sums.py").write_text("import sums\n" + "".join(tests))
        commit(tree)
        peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); print(r.getrusage(-1).ru_maxrss)"
        seconds, cpu, output = measure(
            [sys.executable, "-c", peak, *SCORE, "--family", "binary"], tree
        )
        print(
            f"{10 * functions} lines: {seconds:.1f} s ({cpu:.1f} of CPU); the largest process had {int(output) >> 10} MiB"
        )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["agreement", "peers", "since", "scale"])
    parser.add_argument("packages", nargs="*")
    parser.add_argument("--sample", type=int, default=50, help="mutants of each (default: 50)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tools", default="truekill,mutmut,irradiate,fermut")
    parser.add_argument("--work", type=Path, default=WORK / "python")
    args = parser.parse_intermixed_args()
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    # So that a patch is taken out again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if args.what == "agreement":
        names = args.packages or PACKAGES
        trees = (fetch(it, work / it) if it in PACKAGES else Path(it).resolve() for it in names)
        return int(sum(agreement(tree, args.sample, args.seed) for tree in trees) > 0)
    if args.what == "peers":
        for name in args.packages or [name for name, it in PACKAGES.items() if it.paths]:
            peers(name, work, args.tools.split(","))
    else:
        (since if args.what == "since" else scale)(work)
    return 0


if __name__ == "__main__":
    sys.exit(main())
