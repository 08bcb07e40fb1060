//! Test runners: their output to a result, and their seed and filter arguments.
