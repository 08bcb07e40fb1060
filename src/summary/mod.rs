//! Folds over events: rows, rates, comparisons and gates.
