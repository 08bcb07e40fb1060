//! Python's mutants, put into a test runner that is forked for each pass.

use serde_json::Value;

use super::Scored;
use crate::support::{Project, Ran, SHARING};

fn python_project(files: &[(&str, &str)]) -> Project {
    let own = [("pyproject.toml", "[tool.pytest.ini_options]\n"), (".gitignore", "__pycache__\n")];
    Project::with(&[&own, files].concat())
}

const SHAPES: &str = r#""""A docstring, and an import that must come first."""
from __future__ import annotations
import asyncio, dataclasses, enum, functools

LIMIT = 4 + 2
SPARE = 4 + 2
ROUTES = []
TABLE = {"next": lambda n: n + 1}

def route(function):
    ROUTES.append(function)
    @functools.wraps(function)
    def wrapper(n):
        return function(n) + 100
    return wrapper

@route
def decorated(n):
    return n + 1

def defaulted(n=3 + 1):
    return n

class Colour(enum.Enum):
    RED = 3 + 1

class Base:
    def size(self):
        return 5

@dataclasses.dataclass
class Box(Base):
	__hidden: int = 2

	@property
	def area(self):
		return super().size() + self.__hidden

def counted(n):
    yield n + 1

async def awaited(n):
    return n + 1

def shown(n):
    return f"{n + 1=}"

def documented(n):
    """
    >>> documented(1)
    2
    """
    return n + 1

def unchecked(n):
    return n + 1

def unreached(n):
    return n if n else n + 1

async def stuck(n):
    if n - 1:
        await asyncio.Event().wait()

def endless(n):
    while n:
        n = n - 1
"#;

const SHAPES_TESTS: &str = r#"import asyncio, inspect, pytest, shapes
from shapes import LIMIT, Box, Colour, awaited, counted, decorated

def test_limit(): assert LIMIT == 6
def test_table(): assert shapes.TABLE["next"](1) == 2
def test_route(): assert (decorated(1), len(shapes.ROUTES)) == (102, 1)
def test_default(): assert shapes.defaulted() == 4
def test_colour(): assert [it.value for it in Colour] == [4]
def test_area(): assert Box().area == 7
def test_counted(): assert inspect.isgeneratorfunction(counted) and list(counted(1)) == [2]
def test_awaited(): assert asyncio.run(awaited(1)) == 2
def test_shown(): assert shapes.shown(1) == "n + 1=2"
def test_stuck(): asyncio.run(shapes.stuck(1))
def test_endless(): shapes.endless(3)

@pytest.mark.parametrize("n", [1, shapes.SPARE])
def test_runs(n, tmp_path):
    (tmp_path / "left").open("x").close()
    shapes.unchecked(n), shapes.unreached(n)
"#;

#[test]
#[ignore = "needs pytest"]
fn every_shape_of_python_code_gets_its_verdict() {
    let options = "[tool.pytest.ini_options]\npythonpath = ['src']\nfilterwarnings = ['error']\n\
                   addopts = '--doctest-modules --cov=shapes --cov-fail-under=100'\n";
    let files = [
        ("pyproject.toml", options),
        ("src/shapes.py", SHAPES),
        ("tests/test_it.py", SHAPES_TESTS),
    ];
    let project = python_project(&files);
    let scored = Scored::of(&project, "binary", &[]);
    let killers = [
        ("wrapper", "test_route"),
        ("decorated", "test_route"),
        ("defaulted", "test_default"),
        ("Colour", "test_colour"),
        ("area", "test_area"),
        ("counted", "test_counted"),
        ("awaited", "test_awaited"),
        ("shown", "test_shown"),
        ("documented", "shapes.documented"),
    ];
    killers.iter().for_each(|(item, killer)| _ = scored.killed(item, killer));
    scored
        .has("unchecked", &["survived"])
        .has("unreached", &["uncovered"])
        .has("endless", &["timeout"]);
    scored.has("stuck", &["timeout"]);
    let verdict_at = |line: u64| {
        let row = scored.rows_in("shapes").into_iter().find(|row| row["line"] == line);
        row.unwrap_or_else(|| panic!("{:#?}", scored.rows))["verdict"].as_str().unwrap()
    };
    assert_eq!([5, 6, 8].map(verdict_at), ["killed", "survived", "killed"]);
    assert_eq!(scored.rows_in("unchecked")[0]["reached_by"][0]["file"], "tests/test_it.py");
    assert!(!scored.ran.stderr.contains("slower"), "{}", scored.ran.stderr);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
}

const STATE: &str = r#"import functools
seen = [0]

@functools.cache
def cached():
    return 2 + 1

def leaked(n):
    seen[0] = n + 1

def for_fixture():
    return 2 + 1

def in_child():
    return 2 + 1

def in_turn(n):
    return n + 1
"#;

const STATE_TESTS: &str = r#"import os, subprocess, sys, pytest, state
before = []

@pytest.fixture(scope="session")
def value(): return state.for_fixture()

def run(*words): return subprocess.check_output([sys.executable, *words], env={})

def test_fills(value): state.cached(), state.leaked(1), before.append(1), os.environ.clear()
def test_cache(): assert state.cached() == 3
def test_leak(): assert state.seen == [2]
def test_fixture(value): assert value == 3
def test_child(): assert run("-c", "import state; print(state.in_child())") == b"3\n"
def test_script(): assert run("tool.py") == b"3\n"
def test_in_turn(): assert state.in_turn(before[0]) == 2
def test_late():
    import late
def test_later():
    import late
    assert late.VALUE == 3
"#;

#[test]
#[ignore = "needs pytest"]
fn a_mutant_is_seen_through_caches_shared_state_and_child_processes() {
    let project = python_project(&[
        ("state.py", STATE),
        ("late.py", "VALUE = 2 + 1\n"),
        ("tool.py", "print(2 + 1)\n"),
        ("test_state.py", STATE_TESTS),
    ]);
    let scored = Scored::of(&project, "binary", &["--isolation", "copy"]);
    scored.killed("cached", "test_cache").killed("for_fixture", "test_fixture");
    scored
        .killed("in_child", "test_child")
        .killed("tool", "test_script")
        .killed("late", "test_later");
    scored
        .killed("leaked", "all tests in one process")
        .killed("in_turn", "all tests in one process");
}

#[test]
#[ignore = "needs pytest"]
fn kills_are_confirmed_in_one_fork_unless_that_would_mislead() {
    let code = "def plain(n):\n    return n + 1\n\ndef once(n):\n    return n + 1\n\n\
                def remembered(n):\n    return n + 1\n\ndef spare(n):\n    return n + 1\n";
    let project = python_project(&[("sums.py", code), ("truekill.toml", SHARING)]);
    let tests = format!(
        "import os, sums\nruns, memo = [], {{}}\n\
         def test_plain(tmp_path):\n    print(os.getpid(), file=open({:?}, 'a'))\n    \
         (tmp_path / 'made').open('x').close()\n    assert sums.plain(1) == 2\n\
         def test_once():\n    runs.append(sums.spare(1))\n    assert (sums.once(1), len(runs)) == (2, 1)\n\
         def test_remembered(): assert memo.setdefault(1, sums.remembered(1)) == 2\n",
        project.shared("pids")
    );
    project.write("test_sums.py", tests).commit();
    let scored = Scored::of(&project, "binary", &["--jobs", "1"]);
    scored.killed("plain", "test_plain").killed("once", "test_once").has("spare", &["survived"]);
    scored.killed("remembered", "test_remembered");
    let pids = std::fs::read_to_string(project.shared("pids")).unwrap();
    let runs_of = |pid| pids.lines().filter(|it| *it == pid).count();
    assert!(pids.lines().any(|pid| runs_of(pid) > 2), "{pids}");
}

#[test]
#[ignore = "needs pytest"]
fn a_thread_that_keeps_python_from_exiting_is_a_hang_only_if_the_mutant_left_it() {
    let code = "import threading\ndef serve(n):\n    stop = threading.Event()\n    \
                threading.Thread(target=stop.wait).start()\n    if n - 1:\n        return stop\n    stop.set()\n\n\
                def spare(n):\n    return n + 1\n";
    let tests = "import concurrent.futures as futures, sums\npools = []\n\
                 def test_serves(): sums.serve(1)\ndef test_spare():\n    \
                 pools.append(futures.ThreadPoolExecutor(1))\n    pools[-1].submit(sums.spare, 1).result()\n";
    let project = python_project(&[("sums.py", code), ("test_sums.py", tests)]);
    Scored::of(&project, "binary", &[]).has("serve", &["timeout"]).has("spare", &["survived"]);

    let conftest = "import pytest, threading\nstop = threading.Event()\n\
                    @pytest.fixture(autouse=True)\ndef thread(): threading.Thread(target=stop.wait).start()\n\
                    def pytest_sessionfinish(): stop.set()\n";
    project.write("conftest.py", conftest).commit();
    Scored::of(&project, "binary", &["--re", "spare"]).has("spare", &["survived"]);
}

const ADDS: &str = "def adds(n):\n    return n + 1\n\ndef spare(n):\n    return n + 1\n";

#[test]
#[ignore = "needs pytest"]
fn a_suite_that_starts_a_thread_while_it_loads_is_not_forked_after_that() {
    let tests = "import concurrent.futures as futures, sums\npool = futures.ThreadPoolExecutor(1)\n\
                 pool.submit(int).result()\ndef test_adds():\n    \
                 assert pool.submit(sums.adds, 1).result() == 2 and sums.spare(5)\n";
    let scored =
        Scored::of(&python_project(&[("sums.py", ADDS), ("test_sums.py", tests)]), "binary", &[]);
    scored.killed("adds", "test_adds").has("spare", &["survived"]);
    scored.ran.prints("loading the tests starts a thread");
}

#[test]
#[ignore = "needs pytest"]
fn what_a_suite_makes_while_it_loads_is_there_in_every_pass() {
    for (make, is_slower) in [("os.mkdir('made')", false), ("open('made', 'x').close()", true)] {
        let tests = format!(
            "import os, sums\n{make}\ndef test_adds():\n    \
             assert os.path.exists('made') and sums.adds(1) == 2 and sums.spare(5)\n"
        );
        let project = python_project(&[("sums.py", ADDS), ("test_sums.py", &tests)]);
        let scored = Scored::of(&project, "binary", &[]);
        scored.killed("adds", "test_adds").has("spare", &["survived"]);
        assert_eq!(scored.ran.stderr.contains("writes files"), is_slower);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_file_that_a_test_can_tell_from_its_instrumented_form_is_judged_by_patches() {
    let tests = "import sums\ndef test_names():\n    assert sums.adds.__code__.co_names == ()\n\
                 \x20   assert sums.adds(1) == 2\n";
    let project =
        python_project(&[("sums.py", "def adds(n):\n    return n + 1\n"), ("test_sums.py", tests)]);
    let scored = Scored::of(&project, "binary", &["--quick"]);
    scored.killed("adds", "test_names");
    scored.ran.prints("test_names fails on instrumented code alone, so the mutants of sums.py");
}

#[test]
#[ignore = "needs python3"]
fn unittest_runs_by_itself() {
    let tests = "import unittest, sums\nclass Sums(unittest.TestCase):\n    @classmethod\n    \
                 def setUpClass(cls): cls.two = sums.adds(1)\n    def test_first(self): sums.spare(1)\n    \
                 def test_two(self):\n        with self.subTest(): self.assertEqual(self.two, 2)\n";
    // pytest would find no test in a file of this name.
    let project = Project::with(&[("sums.py", ADDS), ("tests.py", tests)]);
    let scored = Scored::of(&project, "binary", &[]);
    scored.killed("adds", "tests.Sums.test_two").has("spare", &["survived"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_python_test_that_checks_nothing_and_flakes_kills_nothing() {
    let tests = "import os, random, sums\ndef test_flaky():\n    sums.adds(1), sums.spare(1)\n    \
                 assert random.Random(os.environ['TRUEKILL_SEED']).random() > 0.4\n";
    let sums = format!("{ADDS}LIMIT = 1 + 1\n");
    let project = python_project(&[("sums.py", &sums), ("test_sums.py", tests)]);
    let scored = Scored::of(&project, "binary", &["--seed", "1", "--alpha", "1e-9"]);
    let is_undetected =
        |row: &&Value| ["survived", "unproven"].contains(&row["verdict"].as_str().unwrap());
    assert_eq!(scored.rows.iter().filter(is_undetected).count(), 3, "{:#?}", scored.rows);
}

#[test]
#[ignore = "needs pytest"]
fn a_python_suite_that_cannot_load_says_what_to_do() {
    let project = python_project(&[("sums.py", ADDS), ("test_sums.py", "import sums, absent\n")]);
    project
        .truekill(&["score"])
        .exits(1)
        .says("test_sums.py: ModuleNotFoundError")
        .says("pip install -e .");
    let bare = project.outside("bare");
    Ran::of(project.program("python3").args(["-m", "venv", "--without-pip"]).arg(&bare)).exits(0);
    let python = bare.join("bin/python");
    let args = ["score", "--", python.to_str().unwrap(), "-m", "pytest"];
    project.truekill(&args).exits(1).says("No module named pytest").says("Install pytest");
}
