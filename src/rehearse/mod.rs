//! Faults injected into a long-running job, and a judgement of its recovery.
