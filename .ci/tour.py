"""Runs every command of $TRUEKILL in a small project, and validates each JSON document, each
archived event and the config against the output of `truekill schema`.

It fails if a command was not run, if a schema met no document, or if a document has a field that
its schema lacks.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator

TRUEKILL = str(Path(os.environ["TRUEKILL"]).absolute())
JOBS = Path(__file__).resolve().parent.parent / "examples" / "jobs"
FILES = {
    "lib.sh": "add() { echo $(($1 + $2)); }\nunused() { echo 7; }\n",
    "test.sh": """. ./lib.sh
echo 1..1
if [ "$(add 2 3)" = 5 ]; then echo ok 1 - adds; else echo not ok 1 - adds; exit 1; fi
""",
    "probes/echo.toml": 'command = "echo said"\n[variant.a]\n[variant.b]\nargs = ["more"]\n',
    "red.log": "1..1\nnot ok 1 - adds\n",
}
CONFIG = """test = "sh test.sh"
timeout = "1m"
[flaky]
uploads = 0.03
[repeats]
retried = "retrying"
[profile.idle]
[profile.loaded]
load = 1
env = { LOG = "warn" }
[rehearse]
command = ["./careless.sh", "{workdir}", "0.25"]
project = "jobs"
expect_outputs = 8
drills = ["timeout", "replay"]
"""
# Each command, with the exit code that it must have. `commit` commits everything.
TOUR = [
    (0, "init --json"),
    (0, "configure"),
    (0, "new minus lib.sh --find + --replace - --json"),
    (0, "new eight lib.sh --find 7 --replace 8 --expect survived --why unused --json"),
    (0, "slice new tour --json"),
    (0, "commit"),
    (0, "list --json"),
    (0, "show minus --json"),
    (0, "check --json"),
    (0, "status --json"),
    (0, "recover --json"),
    (0, "score --dry-run --json"),
    (0, "score --json --out ../score"),
    (0, "run minus --json"),
    (0, "prove --slice tour --load 1 --json"),
    (0, "score --shard 1/2 --out ../one --json"),
    (0, "score --shard 2/2 --out ../two --json"),
    (0, "merge ../one ../two --out ../merged --json"),
    (0, "compare ../score ../merged --json"),
    (0, "rate -n 2 --json --out ../rate"),
    (0, "hunt -n 4 --json"),
    (2, "import red.log --json"),
    (0, "compare ../rate ../rate --json"),
    (0, "probe echo -n 2 --json"),
    (0, "rehearse --dry-run --json"),
    (2, "rehearse --json --out ../rehearsal"),
    (0, "compare ../rehearsal ../rehearsal --json"),
    (0, "report ../score --json"),
    (0, "report --list --json"),
    (0, "report --history --json"),
    (0, "verify ../merged --json"),
    (0, "commit"),
    (0, "signoff record tour 1 tests approve fine --json"),
    (0, "commit"),
    (0, "signoff verify tour --json"),
    (0, "clean --dry-run --json"),
    (0, "schema"),
    (0, "completions bash"),
    (0, "man"),
]


def truekill(arguments: list[str], status: int = 0) -> str:
    ran = subprocess.run([TRUEKILL, *arguments], capture_output=True, text=True, check=False)
    if ran.returncode != status:
        sys.exit(f"{shlex.join(arguments)}: exit {ran.returncode}\n{ran.stdout}{ran.stderr}")
    return ran.stdout


def commit() -> None:
    author = ["-c", "user.name=tour", "-c", "user.email=tour@example.invalid"]
    subprocess.run(["git", "add", "-A"], check=True)
    subprocess.run(["git", *author, "commit", "-q", "-m", "A step"], check=True)


class Schemas:
    def __init__(self) -> None:
        names = truekill(["schema"]).split()
        self.all = {name: json.loads(truekill(["schema", name])) for name in names}
        self.unused = set(names)
        for schema in self.all.values():
            Draft7Validator.check_schema(schema)

    def validate(self, name: str, value: Any) -> None:
        Draft7Validator(self.all[name]).validate(value)
        self.unused.discard(name)

    def validate_document(self, document: dict[str, Any]) -> None:
        name = document["schema"].split("/")[1]
        self.validate(name, document)
        if unknown := set(document) - set(self.all[name]["properties"]):
            sys.exit(f"the schema {name} lacks {sorted(unknown)}")
        if Draft7Validator(self.all[name]).is_valid({"schema": document["schema"]}):
            sys.exit(f"the schema {name} accepts an empty document")


def tour(schemas: Schemas) -> None:
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    schemas.validate("probe-config", tomllib.loads(FILES["probes/echo.toml"]))
    shutil.copytree(JOBS, "jobs")
    subprocess.run(["git", "init", "-q"], check=True)
    commit()
    for status, line in TOUR:
        if line == "commit":
            commit()
        elif line == "configure":
            # The starter's examples must be right too, once their comment marks are gone.
            starter = re.sub(r"(?m)^#(?=\S)", "", Path("truekill.toml").read_text())
            for config in (starter, CONFIG):
                schemas.validate("config", tomllib.loads(config))
            Path("truekill.toml").write_text(CONFIG)
        else:
            printed = truekill(line.split(), status)
            if "--json" in line:
                schemas.validate_document(json.loads(printed))


def main() -> None:
    schemas = Schemas()
    with tempfile.TemporaryDirectory() as outer:
        project = Path(outer, "project")
        project.mkdir()
        os.chdir(project)
        tour(schemas)
        for events in Path(outer).rglob("events.jsonl"):
            for line in events.read_text().splitlines():
                schemas.validate("event", json.loads(line))
        os.chdir("/")
    commands = set(re.findall(r"(?m)^  ([a-z]+)  ", truekill(["--help"]))) - {"help"}
    if not commands or (missed := commands - {line.split()[0] for _, line in TOUR}):
        sys.exit(f"not in the tour: {sorted(missed) if commands else 'any command'}")
    if schemas.unused:
        sys.exit(f"no document for the schemas {sorted(schemas.unused)}")
    print(f"ran {len(commands)} commands, and checked {len(schemas.all)} schemas")


if __name__ == "__main__":
    main()
