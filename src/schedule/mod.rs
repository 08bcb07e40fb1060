//! Which pass comes next, and the verdict. No I/O and no clock.
