//! Named mutants: anchored patches, scripts and their catalogue.
