#!/usr/bin/env python3
"""Checks and times truekill on a JavaScript or TypeScript project whose packages are installed.

    bench/javascript.py agreement DIR --test 'npx vitest run' [--sample 300]
    bench/javascript.py stryker DIR --runner vitest [--file src/a.ts]
    bench/javascript.py scale DIR

`agreement` applies a seeded sample of the patches in DIR, which must be a clean clone that can be
thrown away, and runs the test command on each. It exits 1 if a verdict differs. `stryker` times both
tools; DIR must have Stryker and its plugin for the runner. `scale` scores made-up projects with
DIR's Vitest. The binary is $TRUEKILL.
"""

import argparse
import json
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from go_and_elixir import watched_score
from overhead import commit

TRUEKILL = os.environ.get("TRUEKILL", "truekill")
IS_RED = {
    "killed": True,
    "timeout": True,
    "out-of-memory": True,
    "survived": False,
    "uncovered": False,
}


def output(command: list[str], tree: Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, cwd=tree, input=given, stdout=subprocess.PIPE, check=False).stdout


def rows(tree: Path, jobs: int, *args: str) -> Any:
    command = [TRUEKILL, "score", "--generated", "--json", f"--jobs={jobs}", *args]
    return json.loads(output(command, tree))["rows"]


def is_red(test: str, tree: Path, limit: float) -> bool:
    env = os.environ | {"NODE_OPTIONS": "--max-old-space-size=1024"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        test, shell=True, cwd=tree, env=env, stdout=quiet, stderr=quiet, process_group=0
    ) as process:
        try:
            return process.wait(limit) != 0
        except subprocess.TimeoutExpired:
            return True
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def agreement(args: argparse.Namespace) -> int:
    tree = args.folder
    if output(["git", "status", "--porcelain", "--untracked-files=no"], tree):
        sys.exit(f"{tree} has uncommitted changes")
    started = time.monotonic()
    if is_red(args.test, tree, 600):
        sys.exit("the test command fails with no mutant")
    limit = 5 * (time.monotonic() - started) + 10
    listed = json.loads(output([TRUEKILL, "list", "--generated", "--json"], tree))["mutants"]
    names = sorted(mutant["name"] for mutant in listed)
    random.Random(args.seed).shuffle(names)
    verdicts = {row["mutant"]: row["verdict"] for row in rows(tree, args.jobs, *names[: args.sample])}
    differing = 0
    for name, verdict in verdicts.items():
        patch = output([TRUEKILL, "show", name], tree)
        subprocess.run(["git", "apply", "--whitespace=nowarn"], cwd=tree, input=patch, check=True)
        try:
            red = is_red(args.test, tree, limit)
        finally:
            output(["git", "checkout", "--quiet", "."], tree)
        if IS_RED.get(verdict) != red:
            differing += 1
            print(f"  {name}: {verdict}, but the tests are {'red' if red else 'green'}", flush=True)
    print(f"{tree.name}: {len(verdicts)} checked, {differing} differ: {Counter(verdicts.values())}")
    return int(differing > 0 or not verdicts)


def clocks() -> tuple[float, float]:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic(), usage.ru_utime + usage.ru_stime


def show(tool: str, mutants: int, before: tuple[float, float]) -> None:
    wall, cpu = (now - then for now, then in zip(clocks(), before))
    each = 1000 * wall / mutants
    print(f"{tool}: {mutants} mutants, {wall:.1f} s, {cpu:.1f} s of CPU, {each:.0f} ms each", flush=True)


def stryker(args: argparse.Namespace) -> int:
    tree = args.folder
    output([TRUEKILL, "clean"], tree)
    before = clocks()
    show("truekill", len(rows(tree, args.jobs, *(f"--file={it}" for it in args.file))), before)
    command = ["node_modules/.bin/stryker", "run", "--testRunner", args.runner, "--reporters=json"]
    files = ["--mutate", ",".join(args.file)] if args.file else []
    before = clocks()
    subprocess.run([*command, f"--concurrency={args.jobs}", *files], cwd=tree, check=True)
    report = json.loads((tree / "reports/mutation/mutation.json").read_text())
    show("Stryker", sum(len(file["mutants"]) for file in report["files"].values()), before)
    return 0


def scale(args: argparse.Namespace) -> int:
    """Each module has 10 functions, and a file with a test for each."""
    code = "export function f#(n) {\n let m = n * 3\n if (m > 9) m -= 2\n return m\n}\n"
    test = "it('f#', () => expect(lib.f#(4)).toBe(10))\n"
    for modules in (4, 40):
        files = {"package.json": '{"type": "module", "scripts": {"test": "vitest run --globals"}}'}
        for at in range(modules):
            source, tests = ("".join(it.replace("#", str(n)) for n in range(10)) for it in (code, test))
            files[f"src/m{at}.js"] = source
            files[f"test/m{at}.test.js"] = f"import * as lib from '../src/m{at}.js'\n{tests}"
        with tempfile.TemporaryDirectory() as work:
            commit(Path(work), files | {".gitignore": "node_modules\n"})
            (Path(work) / "node_modules").symlink_to(args.folder / "node_modules")
            watched_score(Path(work), f"{modules} modules")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["agreement", "stryker", "scale"])
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("--test", default="npm test")
    parser.add_argument("--sample", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runner", default="vitest")
    parser.add_argument("--file", action="append", default=[])
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    # So that what it has started is ended too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return {"agreement": agreement, "stryker": stryker, "scale": scale}[args.what](args)


if __name__ == "__main__":
    sys.exit(main())
