#!/usr/bin/env python3
"""Ends truekill's runs in every way at random points, and checks that nothing is lost.

    TRUEKILL=target/release/truekill bench/stress.py             every trial, in full
    bench/stress.py signals --runs 1 --seed 412                  one run again

The seed fixes what is done and when, as a share of an undisturbed run's time. Linux only.
"""

import argparse
import collections
import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

TRUEKILL = os.path.abspath(
    shutil.which(os.environ.get("TRUEKILL", "truekill")) or "truekill"
)
LIMIT = 120
TARGETS = {"a.sh": b"a=1\n# \xff\r\n", "d/b.py": b"b=1\n", "d/c.txt": b"c=1"}
# Each pass starts a daemon outside its session, and notes it if another pass is under way.
SUITE = """\
setsid env -i sleep 1000 &
if [ -n "$ALONE" ]; then
  mkdir "$ALONE" || touch "$ALONE.overlap"
  sleep 0.01
  rmdir "$ALONE"
fi
if [ -n "$FILL" ] && grep -q =2 a.sh; then cat /dev/zero > "$FILL" 2>/dev/null; fi
echo 1..1
if grep -q =2 a.sh d/b.py; then echo not ok 1 - values; exit 1; fi
echo ok 1 - values
"""
MODES = ["view", "copy", "in-place"]
ISOLATED = [
    ["score"],
    ["score", "--load", "1", "both"],
    ["score", "--jobs", "2"],
    ["rate", "-n", "4", "--mutant", "both"],
]
COMMANDS = [[*command, "--isolation", mode] for command in ISOLATED for mode in MODES]
COMMANDS += [["score", "--isolation", "in-place"], ["check"]]
Tally = collections.Counter[str]


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {problem}")


def patch(path: str) -> str:
    name = Path(path).stem
    return f"--- a/{path}\n+++ b/{path}\n@@\n-{name}=1\n+{name}=22\n"


class Project:
    """A repository with a killed mutant of two files and a known survivor."""

    def __init__(self, root: Path) -> None:
        self.root = root
        files = TARGETS | {
            "test.sh": SUITE.encode(),
            "truekill.toml": b'test = "sh test.sh"\n',
            "mutants/both.patch": (patch("a.sh") + patch("d/b.py")).encode(),
            "mutants/unread.patch": ("Expect: survived\n" + patch("d/c.txt")).encode(),
        }
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)
        (root / "a.sh").chmod(0o751)
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "Start")

    def git(self, *args: str) -> str:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(
            ["git", *identity, *args], cwd=self.root, text=True
        )

    def start(self, *args: str, **env: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [TRUEKILL, *args],
            cwd=self.root,
            env=os.environ | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *args: str, **env: str) -> tuple[int, str]:
        return finish(self.start(*args, **env))

    def seconds(self, command: list[str]) -> float:
        began = time.monotonic()
        code, said = self.run(*command)
        require(
            code in (0, 2, 3) and "error" not in said,
            f"{command} exited {code}:\n{said}",
        )
        return time.monotonic() - began

    def processes(self) -> dict[int, str]:
        """Those that work in this project, which only its runs do."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (entry / "cwd").readlink().is_relative_to(self.root):
                    found[int(entry.name)] = (
                        (entry / "cmdline").read_text().replace("\0", " ")
                    )
        return found

    def is_mutated(self) -> bool:
        return any((self.root / path).read_bytes() != TARGETS[path] for path in TARGETS)

    def check_untouched(self, context: str) -> None:
        require(not self.is_mutated(), f"a target was not restored: {context}")
        require(
            (self.root / "a.sh").stat().st_mode & 0o777 == 0o751,
            f"a mode is lost: {context}",
        )
        require(
            not self.git("--no-optional-locks", "status", "--porcelain"),
            f"a file was left: {context}",
        )
        deadline = time.monotonic() + 10
        while left := self.processes():
            require(time.monotonic() < deadline, f"{left} are left: {context}")
            time.sleep(0.005)

    def check_archives(self, context: str) -> int:
        """Reads and removes each archive, and counts them."""
        archives = list((self.root / ".git/truekill/runs").glob("[!.]*"))
        for archive in archives:
            code, said = self.run("report", str(archive), "--json")
            require(code == 0, f"an archive is unreadable: {context}\n{said}")
            shutil.rmtree(archive)
        return len(archives)


def finish(run: subprocess.Popen[str]) -> tuple[int, str]:
    said = run.communicate(timeout=LIMIT)[0]
    return run.returncode, said


def kill_guardian(project: Project, run: subprocess.Popen[str]) -> None:
    # Stopped meanwhile, so that it cannot start another.
    run.send_signal(signal.SIGSTOP)
    if run.returncode is None:
        os.waitid(os.P_PID, run.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    for pid, line in project.processes().items():
        if line.startswith("truekill __guardian"):
            os.kill(pid, signal.SIGKILL)


def signals(root: Path, seeds: range) -> Tally:
    """Each signal, with the guardian alive or killed."""
    project, tally = Project(root), Tally()
    seconds = [project.seconds(command) for command in COMMANDS]
    project.check_archives("undisturbed")
    for seed in seeds:
        rng = random.Random(seed)
        command, usual = rng.choice(list(zip(COMMANDS, seconds, strict=True)))
        sent = rng.choice(
            [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
        )
        guarded = rng.random() < 0.5
        run = project.start(*command)
        time.sleep(rng.random() * usual)
        if not guarded:
            kill_guardian(project, run)
        tally["with a mutant in the tree"] += project.is_mutated()
        run.send_signal(sent)
        run.send_signal(signal.SIGCONT)
        code, said = finish(run)
        context = f"seed {seed}, {command}, {sent.name}, guardian {guarded}, exit {code}\n{said}"
        if sent == signal.SIGKILL and not guarded:
            require(project.run("recover")[0] == 0, f"recover failed: {context}")
        project.check_untouched(context)
        require(code in (-sent, 128 + sent, 0, 2, 3), f"a wrong exit code: {context}")
        tally[
            "interrupted" if code in (-sent, 128 + sent) else "over before the signal"
        ] += 1
        tally["archives read"] += project.check_archives(context)
    return tally


def crowd(root: Path, seeds: range) -> Tally:
    """Commands started at once, which refuse or wait."""
    project, tally, alone = Project(root), Tally(), str(root.with_name("alone"))
    for flags in ([], ["--wait"]):
        runs = [project.start("rate", "-n", "2", *flags, ALONE=alone) for _ in seeds]
        results = [finish(run) for run in runs]
        for code, said in results:
            refused = code == 1 and "REFUSING" in said and not flags
            require(code == 0 or refused, f"exit {code}:\n{said}")
            tally["refused" if refused else "ran alone"] += 1
        require(any(code == 0 for code, _ in results), "nobody got the lock")
        require(not os.path.exists(alone + ".overlap"), "two suites ran at once")
        project.check_untouched("after the crowd")
    return tally


def user(root: Path, seeds: range) -> Tally:
    """Somebody who saves a target, stashes or switches branch in mid-run."""
    tally = Tally()
    usual = Project(root / "timed").seconds(["score", "both"])
    for seed in seeds:
        rng, project = random.Random(seed), Project(root / str(seed))
        action, target = rng.choice(["save", "stash", "switch"]), project.root / "a.sh"
        mine = TARGETS["a.sh"] + b"# mine\n"
        if action == "switch":
            project.git("checkout", "-qb", "other")
            target.write_bytes(mine)
            project.git("commit", "-qam", "Mine")
            project.git("checkout", "-q", "main")
        mode = MODES[seed % len(MODES)]
        run = project.start("score", "both", "--isolation", mode)
        time.sleep(rng.random() * usual)
        if action == "save":
            target.write_bytes(mine)
        elif action == "switch":
            project.git("checkout", "-qf", "other")
        else:
            # It fails if a file changes under it, and then so does nothing.
            with contextlib.suppress(subprocess.CalledProcessError):
                project.git("stash", "-q")
            mine = TARGETS["a.sh"]
        code, said = finish(run)
        context = f"seed {seed}, {mode}, {action}, exit {code}\n{said}"
        require(target.read_bytes() == mine, f"the user's bytes are lost: {context}")
        require(
            (project.root / "d/b.py").read_bytes() == b"b=1\n",
            f"a mutant is left: {context}",
        )
        require(code in (0, 1, 3), f"a false survivor: {context}")
        # A change before the snapshot may be refused. No later one matters.
        require(mode == "in-place" or code != 3, f"the run broke off: {context}")
        project.check_archives(context)
        tally[f"{mode} exit {code}"] += 1
    return tally


def disk(root: Path, seeds: range) -> Tally:
    """A real file system with 0, 1, 2... pages free, and one that the suite fills."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", root], check=True)
    try:
        project, tally, filler = Project(root / "project"), Tally(), root / "filler"
        for free in [*range(len(seeds)), None]:
            for mode in MODES:
                command = ["score", "both", "--isolation", mode, f"--writable={filler}"]
                filler.touch()
                if free is not None:
                    filler.write_bytes(
                        bytes(shutil.disk_usage(root).free - free * 4096)
                    )
                code, said = project.run(
                    *command, FILL=str(filler) if free is None else ""
                )
                context = f"{free} pages free, {command}, exit {code}\n{said}"
                project.check_untouched(context)
                require(code == 0 or (code in (1, 3) and "space" in said), context)
                filler.unlink(missing_ok=True)
                project.check_archives(context)
                shutil.rmtree(project.root / ".git/truekill/copies", ignore_errors=True)
                tally[f"exit {code}"] += 1
        return tally
    finally:
        subprocess.run(["umount", "--lazy", root], check=True)


# Each trial, and its number of runs in full.
TRIALS: dict[str, tuple[Callable[[Path, range], Tally], int]] = {
    "signals": (signals, 1000),
    "crowd": (crowd, 50),
    "user": (user, 100),
    "disk": (disk, 80),
}


@contextlib.contextmanager
def directory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="truekill-stress-") as outer:
        root = Path(outer).resolve() / "work"
        root.mkdir()
        yield root


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trial", nargs="?", choices=TRIALS)
    parser.add_argument("--runs", type=int, help="default: the trial's full number")
    parser.add_argument("--seed", type=int, default=0, help="of the first run")
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    os.environ |= {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    for name in [args.trial] if args.trial else TRIALS:
        trial, runs = TRIALS[name]
        runs = args.runs or runs
        if trial is disk and not args.unshared:
            unshare = ["unshare", "--map-root-user", "--mount"]
            if subprocess.call([*unshare, "true"]) != 0:
                print("disk: NOT RUN, since it needs a mount namespace of its own")
                continue
            again = [sys.executable, __file__, name, "--runs", str(runs), "--unshared"]
            require(subprocess.call(unshare + again) == 0, "the disk trial")
            continue
        with directory() as root:
            tally = trial(root, range(args.seed, args.seed + runs))
        print(
            f"{name}: " + ", ".join(f"{n} {what}" for what, n in sorted(tally.items()))
        )


if __name__ == "__main__":
    main()
