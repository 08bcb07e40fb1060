//! `truekill init`, and configs that are refused.

use super::limit;
use crate::support::{Project, Ran};

#[test]
fn init_writes_the_detected_command_at_the_root_and_never_overwrites() {
    let project = Project::with(&[("mix.exs", ""), ("lib/a.ex", "")]);
    let mut init = project.command(&["init", "--json"]);
    let document = Ran::of(init.current_dir(project.path("lib"))).exits(0).json();
    assert_eq!(document["test"], "mix test");
    assert!(
        project.read("truekill.toml").contains("\ntest = \"mix test\"  # detected from mix.exs")
    );
    project.truekill(&["list"]).exits(0);

    project.write("truekill.toml", "broken = ");
    project.truekill(&["init"]).exits(1).says("REFUSING: truekill.toml already exists");
    assert_eq!(project.read("truekill.toml"), "broken = ");
}

#[test]
fn a_malformed_huge_or_misnamed_config_stops_the_command() {
    let project = limit();
    project.write(".truekill.toml", "");
    project.truekill(&["list"]).exits(1).says("must be named truekill.toml");
    project.write("truekill.toml", "test = 'x'\r\n[score]\r\n  pases = 2\r\n");
    let unknown = "truekill.toml:3:3: unknown key `pases`. Did you mean `passes`?";
    project.truekill(&["list"]).exits(1).says(unknown);
    project.write("truekill.toml", vec![b'#'; (1 << 20) + 1]);
    project.truekill(&["list"]).exits(1).says("larger than the limit of 1 MiB");
}
