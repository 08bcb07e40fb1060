//! Drivers that join scheduler, executors and archive. They print nothing.
