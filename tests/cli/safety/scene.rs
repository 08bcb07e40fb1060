//! A project whose suite does something when it meets the mutant, and the processes of a run.

use std::fs;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, Ran, SHELL_LIB, wait_until};

pub const PRISTINE_LINE: &str = "add() { echo $(($1 + $2)); }";
pub const MUTANT_LINE: &str = "add() { echo $(($1 - $2)); }";

/// CI runs these tests under each mode of isolation.
pub fn mode() -> String {
    std::env::var("TRUEKILL_TEST_ISOLATION").unwrap_or("auto".into())
}

/// For a test of the journal and the guardian.
pub fn in_place(project: Project) -> Project {
    project.write("truekill.toml", project.read("truekill.toml").replace(&mode(), "in-place"));
    project.commit();
    project
}

/// The shell project, with the mutant `minus`, which its suite kills.
pub fn project() -> Project {
    let project = Project::shell();
    let config = format!(
        "test = 'sh test.sh'\nisolation = '{}'\nwritable = [{:?}]\n",
        mode(),
        project.shared("")
    );
    project.write("truekill.toml", config);
    project.mutant("minus", "", "lib.sh", PRISTINE_LINE, MUTANT_LINE).commit();
    project
}

/// The same, with a suite that runs `action` in the first pass that has the mutant. `$OUT` is a
/// directory outside the work tree.
pub fn meeting_the_mutant(action: &str) -> Project {
    let project = project();
    let out = project.shared("");
    let prelude = format!(
        "OUT='{}'\nif grep -q -e '1 - ' lib.sh && mkdir \"$OUT/met\" 2>/dev/null; then\n{action}\nfi\n",
        out.display()
    );
    project.write("test.sh", prelude + &project.read("test.sh")).commit();
    project
}

/// A project whose suite stays in the first pass that has the mutant, beside a daemon that has
/// left its session and dropped its environment.
pub fn lingering() -> Project {
    meeting_the_mutant(
        "setsid env -i sleep 1000 &\n\
         until [ \"$(tr '\\0' ' ' < /proc/$!/cmdline)\" = 'sleep 1000 ' ]; do sleep 0.01; done\n\
         mkfifo \"$OUT/gate\"\nread -r _ < \"$OUT/gate\"",
    )
}

/// A command that is under way.
pub struct Run<'a> {
    project: &'a Project,
    child: Option<Child>,
    pub pid: Pid,
}

impl<'a> Run<'a> {
    pub fn of(project: &'a Project, command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { project, pid: Pid::from_child(&child), child: Some(child) }
    }

    /// Starts truekill in a `lingering` project, and returns once the suite is at its gate.
    pub fn held(project: &'a Project, args: &[&str]) -> Self {
        let mut run = Self::of(project, project.command(args).args(["--timeout", "10m"]));
        wait_until("the suite meets the mutant", || {
            project.shared("gate").exists() || run.is_over()
        });
        assert!(!run.is_over(), "{:?}", run.finish());
        run
    }

    pub fn is_over(&mut self) -> bool {
        self.child.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid, signal).unwrap();
    }

    /// SIGKILL for truekill and its helpers of these roles, none of which sees another die.
    pub fn kill_with(self, roles: &[&str]) -> Ran {
        self.signal(Signal::STOP);
        wait_until("truekill stops", || state(self.pid) == Some('T'));
        for pid in roles.iter().flat_map(|role| helpers(self.project, role)) {
            kill_process(pid, Signal::KILL).unwrap();
        }
        self.signal(Signal::KILL);
        self.finish()
    }

    /// Lets the suite of a `lingering` project go on.
    pub fn release(self) -> Ran {
        fs::write(self.project.shared("gate"), "\n").unwrap();
        self.finish()
    }

    /// Waits for its output to end, which a guardian keeps open.
    pub fn finish(mut self) -> Ran {
        self.child.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

fn proc_file(pid: Pid, name: &str) -> String {
    format!("/proc/{}/{name}", pid.as_raw_nonzero())
}

/// The letter by which `ps` shows its state.
pub fn state(pid: Pid) -> Option<char> {
    fs::read_to_string(proc_file(pid, "stat")).ok()?.rsplit(") ").next()?.chars().next()
}

/// The live processes that work in this project, with their command lines.
pub fn processes(project: &Project) -> Vec<(Pid, String)> {
    let pids = fs::read_dir("/proc").unwrap().flatten();
    pids.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
        .filter(|&pid| {
            fs::read_link(proc_file(pid, "cwd")).is_ok_and(|cwd| cwd.starts_with(&project.root))
        })
        .filter_map(|pid| Some((pid, fs::read_to_string(proc_file(pid, "cmdline")).ok()?)))
        .map(|(pid, words)| (pid, words.replace('\0', " ")))
        .collect()
}

pub fn helpers(project: &Project, role: &str) -> Vec<Pid> {
    let opening = format!("truekill __{role} ");
    let found = processes(project).into_iter().filter(|(_, line)| line.starts_with(&opening));
    found.map(|(pid, _)| pid).collect()
}

/// Asserts that the tree is as it was committed, and that nothing of a run is left.
#[track_caller]
pub fn assert_untouched(project: &Project) {
    assert_eq!(project.read("lib.sh"), SHELL_LIB);
    assert!(!project.path(".git/truekill/journal/journal.json").exists());
    // A helper closes its output a moment before it is gone.
    let mut left = processes(project);
    left.retain(|(_, line)| !line.starts_with("truekill __") && !line.is_empty());
    assert_eq!(left, []);
    wait_until("the helpers exit", || processes(project).is_empty());
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}
