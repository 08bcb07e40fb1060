#!/usr/bin/env python3
"""Runs `rate` and scores named mutants on published packages, with no config, and checks each.

The check shares nothing with truekill: it applies the patch with git and runs the tests once.
Needs cargo, pip and npm. Usage: TRUEKILL=path/to/truekill bench/published.py [PACKAGE...]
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
from typing import Any

LIMIT = 30
IGNORED = "target Cargo.lock __pycache__ .venv *.egg-info .coverage node_modules coverage .nyc_output"


@dataclass
class Package:
    name: str
    version: str
    target: str
    edits: list[tuple[str, str]]
    # What a Python package's tests need besides pytest.
    needs: tuple[str, ...] = ()
    # An npm package's runner, without the linters and coverage floors of its `test` script.
    runner: str = ""

    def commands(self) -> tuple[str, str]:
        """The shell commands that compile it and that test it."""
        return {
            ".rs": ("cargo test --no-run", "cargo test"),
            ".py": (f".venv/bin/python -m py_compile {self.target}", ".venv/bin/pytest"),
            ".js": (f"node --check {self.target}", self.runner),
            ".ts": (f"npx tsc --noEmit --types node --lib es2017 {self.target}", self.runner),
        }[Path(self.target).suffix]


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
    Package(
        "cachetools",
        "5.5.2",
        "src/cachetools/__init__.py",
        [
            ("if size > maxsize:", "if size >= maxsize:"),
            ('"value too large"', '"too large"'),
            ("self.__maxsize = maxsize", "self.__maxsize = = maxsize"),
        ],
    ),
    Package(
        "itsdangerous",
        "2.2.0",
        "src/itsdangerous/encoding.py",
        [
            ('.rstrip(b"=")', '.lstrip(b"=")'),
            ('Struct(">Q")', 'Struct(">Y")'),
            ('encoding="ascii"', 'encoding="utf-8"'),
        ],
        needs=("freezegun",),
    ),
    Package(
        "semver",
        "3.0.4",
        "src/semver/version.py",
        [
            ("if value < 0:", "if value < -1:"),
            ("can only be positive", "must be positive"),
            ("self._minor + 1", "self._minor + 2"),
        ],
        needs=("pytest-cov",),
    ),
    Package(
        "sqlparse",
        "0.5.3",
        "sqlparse/utils.py",
        [
            ("val = val[1:-1]", "val = val[1:]"),
            (" and val[0] == val[-1]", ""),
            ("LINE_MATCH = re.compile(r'(", "LINE_MATCH = re.compile(r'(("),
        ],
    ),
    Package(
        "url-join",
        "4.0.1",
        "lib/url-join.js",
        [
            ("parts.join('&')", "parts.join('?')"),
            ("strArray.length > 1", "strArray.length > 0"),
            ("return str;", "return str +;"),
        ],
        runner="npx mocha --require should",
    ),
    Package(
        "json-schema-traverse",
        "1.0.0",
        "index.js",
        [
            ("var i=0;", "var i=1;"),
            ("'~0'", "'~2'"),
            ("traverse.arrayKeywords = {", "traverse.array.keywords = {"),
        ],
        runner="npx mocha spec",
    ),
    Package(
        "fast-json-stable-stringify",
        "2.1.0",
        "index.js",
        [
            ("if (i) out", "if (i > 1) out"),
            ("opts.cycles : false", "opts.cycles : true"),
            ("isFinite(node) ?", "node.is.finite ?"),
        ],
        runner="npx tape test/*.js",
    ),
    Package(
        "exponential-backoff",
        "3.1.2",
        "src/options.ts",
        [
            ("sanitized.numOfAttempts = 1;", "sanitized.numOfAttempts = 2;"),
            ("numOfAttempts < 1", "numOfAttempts <= 1"),
            ("timeMultiple: 2", 'timeMultiple: "2"'),
        ],
        runner="npx jest",
    ),
    Package(
        "process-warning",
        "5.0.0",
        "index.js",
        [
            ("code.toUpperCase()", "code.toLowerCase()"),
            ("} else if (a) {", "} else if (true) {"),
            ("const out = {", "const out = = {"),
        ],
        runner="node --test",
    ),
]


def output(folder: Path, *argv: str) -> str:
    return subprocess.check_output(argv, cwd=folder, text=True, stderr=subprocess.PIPE)


def fetch(package: Package, folder: Path) -> Path:
    source = folder / f"{package.name}-{package.version}"
    if package.target.endswith(".rs"):
        output(folder, "cargo", "new", "--vcs", "none", "fetcher")
        output(folder / "fetcher", "cargo", "add", f"{package.name}@={package.version}")
        output(folder / "fetcher", "cargo", "vendor", "--respect-source-config")
        shutil.move(folder / "fetcher/vendor" / package.name, source)
    elif package.target.endswith(".py"):
        wanted = f"{package.name}=={package.version}"
        output(folder, "pip", "download", "--no-deps", "--no-binary", package.name, wanted)
        output(folder, "tar", "--no-same-owner", "-xf", f"{source}.tar.gz")
        output(source, sys.executable, "-m", "venv", ".venv")
        output(source, ".venv/bin/pip", "install", "--editable", ".", "pytest", *package.needs)
    else:
        output(folder, "npm", "pack", f"{package.name}@{package.version}")
        output(folder, "tar", "--no-same-owner", "-xf", f"{source}.tgz")
        shutil.move(folder / "package", source)
        output(source, "npm", "install", "--ignore-scripts", "--no-audit", "--no-package-lock")
    (source / ".gitignore").write_text("\n".join(IGNORED.split()) + "\n")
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


def status(source: Path, command: str) -> int | None:
    """None for a command that ran out of time."""
    capped = ["prlimit", f"--data={2 << 30}", "sh", "-c", command]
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
    build, test = package.commands()
    output(source, "git", "apply", f"mutants/{mutant}.patch")
    try:
        if status(source, build) != 0:
            return ["unviable"]
        ended = status(source, test)
        if ended is None:
            return ["timeout", "out-of-memory"]
        return ["survived"] if ended == 0 else ["killed", "out-of-memory"]
    finally:
        output(source, "git", "checkout", package.target)


def rows(source: Path, *args: str) -> Any:
    argv = [os.environ["TRUEKILL"], *args, "--json"]
    ran = subprocess.run(argv, cwd=source, stdout=subprocess.PIPE, check=False)
    return json.loads(ran.stdout)["rows"]


def check(package: Package, source: Path) -> list[bool]:
    """Whether the rate, each verdict and each rate of a killer alone were right."""
    results = []

    def note(is_right: bool, *words: object) -> None:
        results.append(is_right)
        print(package.name, *words, "agrees" if is_right else "DISAGREES", sep="; ", flush=True)

    build, test = package.commands()
    assert status(source, f"{build} && {test}") == 0, f"{package.name} is red with no mutant"
    (rate,) = rows(source, "rate", "-n", "3")
    note(rate["strip"] == "..." and bool(rate["population"]), f"{rate['population']} tests")
    for row in rows(source, "score"):
        mutant, verdict = row["mutant"], row["verdict"]
        checked = checked_verdicts(package, source, mutant)
        note(verdict in checked, f"{mutant} {verdict}", f"a plain run says {checked[0]}")
        for killer in [name for name in row["killed_by"] if name != "(suite)"][:1]:
            (alone,) = rows(source, "rate", "-n", "1", "--mutant", mutant, f"--test={killer}")
            failed = [failure["name"] for failure in alone["tests"]]
            note(killer in failed, f"{mutant} fails `{killer}` alone")
    return results


def main() -> int:
    os.environ["TRUEKILL"] = os.path.abspath(os.environ["TRUEKILL"])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    results = []
    for package in PACKAGES:
        if sys.argv[1:] and package.name not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            source = fetch(package, Path(folder))
            write_mutants(package, source)
            results += check(package, source)
    print(f"{sum(results)} of {len(results)} agree")
    return int(not results or not all(results))


if __name__ == "__main__":
    sys.exit(main())
