#!/usr/bin/env python3
"""What truekill itself costs: time per pass, memory under a flood of output, and start-up.

    TRUEKILL=target/release/truekill bench/overhead.py [passes | flood | start-up]

Exits 1 if a target is missed. The two sides of a comparison take turns.
"""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

TRUEKILL = os.path.abspath(
    shutil.which(os.environ.get("TRUEKILL", "truekill")) or "truekill"
)
GIB = 1 << 30


def commit(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    git += ["-c", "gc.auto=0", "-c", "core.bigFileThreshold=1"]
    for args in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run(git + args, cwd=root, check=True)


def seconds(root: Path, command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    return time.perf_counter() - began


def medians(rounds: int, *sides: Callable[[], float]) -> list[float]:
    times = [[side() for side in sides] for _ in range(rounds)]
    return [statistics.median(side) for side in zip(*times, strict=True)]


def passes(root: Path) -> bool:
    commit(root, {"test.sh": "sleep 0.05\necho 1..1\necho ok 1 - waits\n"})
    loop = "i=0; while [ $i -lt 200 ]; do sh test.sh; i=$((i + 1)); done"
    bare, rate = medians(
        3,
        lambda: seconds(root, ["sh", "-c", loop]),
        lambda: seconds(root, [TRUEKILL, "rate", "-n", "200", "--", "sh", "test.sh"]),
    )
    print(
        f"200 passes: {rate:.2f} s, a shell loop {bare:.2f} s: {rate / bare:.3f}x (target 1.05)"
    )
    return rate <= 1.05 * bare


def peak_resident(pid: int) -> dict[int, int]:
    """The high-water mark, in KiB, of truekill and of each of its helpers."""
    peaks = {}
    try:
        children = (
            task.read_text() for task in Path(f"/proc/{pid}/task").glob("*/children")
        )
        for own in [pid, *map(int, " ".join(children).split())]:
            if os.path.samefile(f"/proc/{own}/exe", TRUEKILL):
                status = Path(f"/proc/{own}/status").read_text()
                peaks[own] = int(status.split("VmHWM:")[1].split()[0])
    except (OSError, IndexError):
        pass
    return peaks


def flood(root: Path) -> bool:
    noise = {
        "lines": f"yes '# {'x' * 77}' | head -c {GIB}; echo",
        "one line": f"head -c {GIB} /dev/zero | tr '\\0' x; echo",
    }
    commit(root, {"README": ""})
    held = True
    for shape, half in noise.items():
        suite = f"echo 1..2; {half}; echo not ok 1 - buried; {half}; echo ok 2 - last; exit 1"
        command = [TRUEKILL, "rate", "-n", "1", "--json", "--", "sh", "-c", suite]
        began = time.perf_counter()
        run = subprocess.Popen(
            command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        peaks: dict[int, int] = {}
        while run.poll() is None:
            peaks |= peak_resident(run.pid)
            time.sleep(0.02)
        took, mib = time.perf_counter() - began, sum(peaks.values()) / 1024
        document = json.loads(run.communicate()[0])
        found = any(
            t["name"] == "buried" and t["failed"] for t in document["rows"][0]["tests"]
        )
        log = gzip.decompress(
            next((root / document["archive"]).rglob("*.gz")).read_bytes()
        )
        kept = (
            log.startswith(b"1..2")
            and log.endswith(b"last\n")
            and b"truekill cut" in log
        )
        print(
            f"2 GiB as {shape}: {mib:.1f} MiB in {len(peaks)} processes (target 50), {took:.1f} s; "
            f"failure in the cut part found: {found}; head, tail and cut in the log: {kept}"
        )
        held &= 0 < mib <= 50 and found and kept
    return held


def start_up(root: Path) -> bool:
    files = {f"d{n // 100}/f{n}.txt": f"{n % 100}\n" for n in range(100_000)}
    files["mutants/m.patch"] = "--- a/d0/f0.txt\n+++ b/d0/f0.txt\n@@\n-0\n+1\n"
    commit(root, files)
    # Git rereads files that are as new as the index, until the index is written again.
    time.sleep(2)
    seconds(root, ["git", "status"])
    os.sync()
    started = root / ".git/started"
    suite = [
        "--",
        "sh",
        "-c",
        f"test -e {started} || : > {started}; grep -q 0 d0/f0.txt",
    ]

    def to_first_pass(*args: str) -> float:
        started.unlink(missing_ok=True)
        began = time.time()
        seconds(root, [TRUEKILL, *args, *suite])
        return started.stat().st_mtime - began

    status, *ours = medians(
        11,
        lambda: seconds(root, ["git", "status"]),
        lambda: to_first_pass("rate", "-n", "1"),
        lambda: to_first_pass("score"),
        lambda: seconds(root, [TRUEKILL, "rate", "-n", "1", *suite]),
    )
    print(f"100,000 files: git status {status * 1000:.0f} ms")
    labels = [
        "rate, to its first pass",
        "score, to its first pass",
        "rate -n 1, start to end",
    ]
    for label, took in zip(labels, ours, strict=True):
        print(f"  {label}: {took * 1000:.0f} ms, {took / status:.2f}x (target 2)")
    return max(ours) <= 2 * status


def main() -> None:
    benchmarks = {"passes": passes, "flood": flood, "start-up": start_up}
    names = sys.argv[1:] or list(benchmarks)
    if not benchmarks.keys() >= set(names):
        sys.exit(__doc__)
    held = True
    for name in names:
        with tempfile.TemporaryDirectory(prefix="truekill-bench-") as root:
            held &= benchmarks[name](Path(root))
    sys.exit(0 if held else 1)


if __name__ == "__main__":
    main()
