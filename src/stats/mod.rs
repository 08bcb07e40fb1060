//! Intervals, comparisons and evidence. Numbers in, numbers out.
