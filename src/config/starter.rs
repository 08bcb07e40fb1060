//! The commented config that `init` writes.

use super::Detected;

const BODY: &str = include_str!("starter.toml");

pub fn starter(detected: Option<&Detected>) -> String {
    let test = match detected {
        Some(Detected { command, from }) => {
            format!("test = {}  # detected from {from}", toml::Value::from(command.to_string()))
        }
        None => "#test = \"make test\"".into(),
    };
    format!(
        "# Settings for truekill. Every key is optional; remove a leading # to use one.\n\n\
         # A string runs through sh, and a list runs as it is. In a wrapper such as make,\n\
         # put {{args}} where the arguments for the test runner belong.\n{test}\n\n{BODY}"
    )
}
