//! Passes made from prebuilt, instrumented Cargo test binaries.
