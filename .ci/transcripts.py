"""Runs the commands that a page of the manual shows, and checks what they print.

In a `console` block, a line that starts with `$ ` is a command. It must exit 0, or as a trailing
`# exits N` says. Each line under it must appear in its output, give or take spacing and numbers.
A page's commands share one shell, which starts in an empty directory.
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

MARK = "@@ step ended with "


@dataclass
class Step:
    command: str
    shown: list[str] = field(default_factory=list)

    def status(self) -> int:
        stated = re.search(r"# exits (\d+)$", self.command)
        return int(stated[1]) if stated else 0


def steps(page: str) -> list[Step]:
    found: list[Step] = []
    for block in re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        in_heredoc = False
        for line in block.splitlines():
            if in_heredoc:
                found[-1].command += "\n" + line
                in_heredoc = line != "END"
            elif line.startswith("$ "):
                found.append(Step(line[2:]))
                in_heredoc = line.endswith("<<'END'")
            else:
                found[-1].shown.append(line)
    return found


def loosely(text: str) -> str:
    """Seeds, times and the counts of passes differ from run to run."""
    return re.sub(r"\s+", " ", re.sub(r"\d[\d.|]*", "N", text)).strip()


def faults(page: Path, binary: Path) -> list[str]:
    planned = steps(page.read_text(encoding="utf-8"))
    if not planned:
        return [f"{page} shows no command"]
    script = "".join(f'{step.command}\necho "{MARK}$?"\n' for step in planned)
    environment = os.environ | {"PATH": f"{binary.parent}:{os.environ['PATH']}"}
    for role in ("AUTHOR", "COMMITTER"):
        environment[f"GIT_{role}_NAME"] = "test"
        environment[f"GIT_{role}_EMAIL"] = "test@example.invalid"
    with tempfile.TemporaryDirectory() as directory:
        printed = subprocess.run(
            ["bash", "-c", script],
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        ).stdout
    parts = re.split(rf"{MARK}(\d+)\n", printed)
    found = []
    for step, output, status in zip(planned, parts[:-1:2], parts[1::2], strict=True):
        missing = [line for line in step.shown if loosely(line) not in loosely(output)]
        if missing or int(status) != step.status():
            found.append(f"{page}: `{step.command}` exited {status}, lacking {missing}:\n{output}")
    return found


def main() -> int:
    binary = Path(os.environ["TRUEKILL"]).resolve()
    found = [fault for page in sys.argv[1:] for fault in faults(Path(page), binary)]
    print("\n".join(found) or "every command ran as shown")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
