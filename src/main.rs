//! The `truekill` program.

fn main() -> std::process::ExitCode {
    truekill::main()
}
