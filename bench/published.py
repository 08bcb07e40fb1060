#!/usr/bin/env python3
"""Scores mutants of two published crates and a Python package, and checks each verdict.

The check shares nothing with truekill: it applies the patch with git and runs the suite once.
Needs cargo, pip and pytest. Usage: TRUEKILL=path/to/truekill bench/published.py [PACKAGE...]
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LIMIT = 30


@dataclass
class Package:
    name: str
    version: str
    target: str
    edits: list[tuple[str, str]]

    def is_crate(self) -> bool:
        return self.target.endswith(".rs")


PACKAGES = [
    Package(
        "strsim",
        "0.11.1",
        "src/lib.rs",
        [
            ("transpositions /= 2;", "transpositions /= 3;"),
            ("if sim > 0.7 {", "if sim >= 0.7 {"),
            (".take(4)", ".take(5)"),
            ("if i > search_range {", "if i >= search_range {"),
            ("let mut result = b_len;", 'let mut result = "b_len";'),
        ],
    ),
    Package(
        "shell-words",
        "1.1.1",
        "src/lib.rs",
        [
            ("Some('#') => Comment,", "Some('#') => Unquoted,"),
            ("| '~' | '=' | '%'", "| '~' | '='"),
            ("line.pop();", "line.trim_end();"),
            ("newline && !single_quote", "false && newline && !single_quote"),
            ("let c = chars.next();", "let c = chars.next().or(Some(' '));"),
        ],
    ),
    Package(
        "inflection",
        "0.5.1",
        "inflection/__init__.py",
        [
            ("in (11, 12, 13)", "in (11, 12, 14)"),
            ("if not word or word.lower() in", "if word.lower() in"),
            ("word.lower() in UNCOUNTABLES", "word in UNCOUNTABLES"),
            ("word.replace('_', '-')", "word.replace('_', '+')"),
            ("if separator:", "if separator"),
        ],
    ),
]


def output(folder: Path, *argv: str) -> str:
    return subprocess.check_output(argv, cwd=folder, text=True, stderr=subprocess.PIPE)


def fetch(package: Package, folder: Path) -> Path:
    source = folder / f"{package.name}-{package.version}"
    if package.is_crate():
        output(folder, "cargo", "new", "--vcs", "none", "fetcher")
        output(folder / "fetcher", "cargo", "add", f"{package.name}@={package.version}")
        output(folder / "fetcher", "cargo", "vendor", "--respect-source-config")
        shutil.move(folder / "fetcher/vendor" / package.name, source)
    else:
        wanted = f"{package.name}=={package.version}"
        output(folder, "pip", "download", "--no-deps", "--no-binary", package.name, wanted)
        output(folder, "tar", "--no-same-owner", "-xf", f"{source}.tar.gz")
    (source / ".gitignore").write_text("target\nCargo.lock\n__pycache__\n")
    output(source, "git", "init")
    output(source, "git", "add", "-A")
    output(source, "git", "-c", "user.name=b", "-c", "user.email=b@example.invalid", "commit", "-m.")
    return source


def write_mutants(package: Package, source: Path) -> None:
    target = source / package.target
    pristine = target.read_text()
    (source / "mutants").mkdir()
    for index, (old, new) in enumerate(package.edits):
        assert old in pristine, old
        target.write_text(pristine.replace(old, new, 1))
        (source / f"mutants/m{index}.patch").write_text(output(source, "git", "diff"))
    target.write_text(pristine)


def status(source: Path, *argv: str) -> int | None:
    """None for a command that ran out of time."""
    capped = ["prlimit", f"--data={2 << 30}", *argv]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        capped, cwd=source, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            return process.wait(LIMIT)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None


def checked_verdicts(package: Package, source: Path, mutant: str) -> list[str]:
    """The verdicts that agree with one plain run of the patched suite."""
    build, test = ["cargo", "test", "--no-run"], ["cargo", "test"]
    if not package.is_crate():
        build, test = ["python3", "-m", "compileall", "-f", package.target], ["pytest"]
    output(source, "git", "apply", f"mutants/{mutant}.patch")
    try:
        if status(source, *build) != 0:
            return ["unviable"]
        ended = status(source, *test)
        if ended is None:
            return ["timeout", "out-of-memory"]
        return ["survived"] if ended == 0 else ["killed", "out-of-memory"]
    finally:
        output(source, "git", "checkout", package.target)


def main() -> int:
    truekill = os.path.abspath(os.environ["TRUEKILL"])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    disagreements = 0
    for package in PACKAGES:
        if sys.argv[1:] and package.name not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            source = fetch(package, Path(folder))
            write_mutants(package, source)
            scored = subprocess.run(
                [truekill, "score", "--json"], cwd=source, stdout=subprocess.PIPE, check=False
            )
            for row in json.loads(scored.stdout)["rows"]:
                checked = checked_verdicts(package, source, row["mutant"])
                agrees = row["verdict"] in checked
                disagreements += not agrees
                note = "agrees" if agrees else f"DISAGREES: a plain run says {checked[0]}"
                print(package.name, row["mutant"], row["verdict"], note, flush=True)
    return int(disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
