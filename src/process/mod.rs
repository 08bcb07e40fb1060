//! Spawning, limiting, loading and reaping processes. Knows nothing about tests.
