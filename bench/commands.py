#!/usr/bin/env python3
"""Times the commands that have no benchmark of their own, in a small project and a large one.

The large one has 100 times the files, mutants and imported tests. The binary is $TRUEKILL.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from overhead import TRUEKILL, commit

SIZES = (10, 1000)
FUNCTIONS = 20
REPORTS = 10


def files(modules: int) -> dict[str, str]:
    """Each module has a named mutant, and a test for each of its functions in every report."""
    made = {
        "Cargo.toml": '[package]\nname = "many"\nedition = "2021"\n',
        "src/lib.rs": "".join(f"pub mod m{at};\n" for at in range(modules)),
        "test.sh": "echo 1..1; echo ok 1 - passes\n",
    }
    lines = [f"pub fn f{at}(n: u32) -> bool {{ n + 1 > {at} }}\n" for at in range(FUNCTIONS)]
    for at in range(modules):
        made[f"src/m{at}.rs"] = "".join(lines)
        header = f"--- a/src/m{at}.rs\n+++ b/src/m{at}.rs\n@@\n"
        made[f"mutants/m{at}.patch"] = f"{header}-{lines[0]}+{lines[0].replace('>', '<', 2)}"
    for day in range(1, REPORTS + 1):
        cases = "".join(
            f'<testcase classname="m{at // FUNCTIONS}" name="t{at}">'
            f"{'<failure/>' if at % 100 == day else ''}</testcase>"
            for at in range(modules * FUNCTIONS)
        )
        stamp = f'timestamp="2020-01-{day:02}T00:00:00"'
        made[f"reports/{day}.xml"] = f"<testsuite {stamp}>{cases}</testsuite>"
    return made


def truekill(root: Path, line: str) -> tuple[float, str]:
    began = time.perf_counter()
    ran = subprocess.run([TRUEKILL, *line.split()], cwd=root, capture_output=True, text=True, check=False)
    # 2 is a finding, and 3 a run without a verdict.
    if ran.returncode not in (0, 2, 3):
        sys.exit(f"truekill {line}: {ran.stderr}")
    return time.perf_counter() - began, ran.stdout


def times(root: Path) -> dict[str, float]:
    generated = truekill(root, "list --generated")[1].split()[0]
    reports = " ".join(f"reports/{day}.xml" for day in range(1, REPORTS + 1))
    lines = {
        "list": "list",
        "list --generated": "list --generated",
        "show": f"show {generated}",
        "check": "check",
        "new --from": f"new kept --from {generated}",
        "score --dry-run": "score --dry-run",
        "score NAME": "score m0 -- sh test.sh",
        "rate -n 1": "rate -n 1 -- sh test.sh",
        "hunt -n 1": "hunt -n 1 -- sh test.sh",
        "import": f"import --out ../one {reports}",
        "import, again": f"import {reports}",
        "report": "report ../one",
        "report --format html": "report ../one --format html",
        "report --history": "report --history",
        "compare": "compare ../one ../one",
        "verify": "verify ../one",
        "status": "status",
        "init": "init",
        "clean": "clean",
    }
    return {name: truekill(root, line)[0] for name, line in lines.items()}


def main() -> None:
    columns = []
    for modules in SIZES:
        with tempfile.TemporaryDirectory() as work:
            commit(Path(work) / "many", files(modules))
            columns.append(times(Path(work) / "many"))
    for name in columns[0]:
        print(f"| `{name}` | {' | '.join(f'{column[name]:.2f} s' for column in columns)} |")


if __name__ == "__main__":
    main()
