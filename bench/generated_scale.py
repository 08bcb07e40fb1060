#!/usr/bin/env python3
"""Scores made-up crates of 5,000 and 50,000 generated mutants, for time and truekill's own memory.

    bench/generated_scale.py [MUTANTS]...

The binary is $TRUEKILL. Memory is the peak resident size of its main process, which Linux keeps.
"""

import json
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from generated import SCORE, WORK, children_cpu, commit_all

# The family makes two mutants of its body and two of each operator.
FUNCTION = "pub fn f{n}(a: u64, b: u64) -> u64 {{ (a + b) * (a + {n}) + (b * 3) - a / 2 + b * b }}\n"
MUTANTS_PER_FUNCTION = 20
FUNCTIONS_PER_FILE = 50
FUNCTIONS_PER_TEST = 5


def write_crate(tree: Path, mutants: int) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    (tree / "src").mkdir(parents=True)
    (tree / "Cargo.toml").write_text(
        '[package]\nname = "large"\nedition = "2021"\n[lib]\ndoctest = false\n'
    )
    files = range(mutants // MUTANTS_PER_FUNCTION // FUNCTIONS_PER_FILE)
    (tree / "src/lib.rs").write_text("".join(f"pub mod m{file};\n" for file in files))
    text = "".join(FUNCTION.format(n=n) for n in range(FUNCTIONS_PER_FILE))
    for first in range(0, FUNCTIONS_PER_FILE, FUNCTIONS_PER_TEST):
        checks = (
            f"assert_eq!(f{n}(11, 7), {18 * (11 + n) + 21 - 5 + 49});"
            for n in range(first, first + FUNCTIONS_PER_TEST)
        )
        text += f"#[test] fn t{first}() {{ {' '.join(checks)} }}\n"
    for file in files:
        (tree / f"src/m{file}.rs").write_text(text)
    commit_all(tree)


def peak_mib(process: subprocess.Popen[bytes]) -> float:
    """Waits for the process. Its peak can be read only while it lives."""
    peak = 0
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                peak = int(line.split()[1])
        time.sleep(0.01)
    return peak / 1024


def main() -> None:
    for size in map(int, sys.argv[1:] or ["5000", "50000"]):
        tree = WORK / "runs" / f"scale-{size}"
        write_crate(tree, size)
        report = Path(f"{tree}.out")
        with report.open("wb") as out, open(f"{tree}.err", "wb") as err:
            start, before = time.monotonic(), children_cpu()
            command = [*SCORE, "--family", "cargo-mutants"]
            peak = peak_mib(subprocess.Popen(command, cwd=tree, stdout=out, stderr=err))
            seconds, cpu = time.monotonic() - start, children_cpu() - before
        verdicts = Counter(
            row["verdict"] for row in json.loads(report.read_text())["rows"]
        )
        count = verdicts.total()
        print(
            f"{count} mutants: {seconds:.1f} s wall, {cpu:.1f} s CPU, "
            f"{1000 * cpu / count:.2f} ms CPU each, {peak:.0f} MiB, {dict(verdicts)}"
        )


if __name__ == "__main__":
    main()
