//! The config file, profiles, and detection of the test command.
