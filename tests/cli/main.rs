//! Drives the real binary against real git repositories.

mod support;

mod evidence;
mod generated_mutants;
mod generated_runs;
mod hunts;
mod install;
mod layers;
mod mutants;
mod rates;
mod rehearsals;
mod reports;
mod runners;
mod safety;
mod scale;
mod scoring;
mod verdicts;
