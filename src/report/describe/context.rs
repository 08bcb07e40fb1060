//! The parts of a document that every kind of result has: its caveats, and how it was measured.

use crate::archive::event::Kind;
use crate::model::counted;
use crate::report::document::{Block, Document};
use crate::report::words;
use crate::summary::Context;

/// What a reader must know before trusting the rows. It belongs under the title.
pub fn caveats(document: &mut Document, context: &Context) {
    let warnings = context.warnings.iter().map(|warning| format!("warning: {warning}"));
    for caveat in context.caveats().into_iter().chain(warnings) {
        document.push(Block::Caveat(caveat.replace('\n', " ")));
    }
}

/// The closing section: what was run, on what, and how to run it again.
pub fn provenance(document: &mut Document, context: &Context) {
    let start = context.asked();
    let mut facts = Vec::new();
    let mut fact = |label: &str, value: String| facts.push((label.to_owned(), value));
    if let Some(tree) = &start.tree {
        fact("commit", tree.commit.clone());
        if !tree.dirty.is_empty() {
            let (files, first) = (tree.dirty.len(), &tree.dirty[..tree.dirty.len().min(10)]);
            fact("uncommitted", format!("{}: {}", counted(files, "file"), first.join(", ")));
        }
    }
    fact("started", start.time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string());
    if !start.imported {
        let command = if start.kind == Kind::Rehearse { "job" } else { "test command" };
        fact(command, start.settings.command.clone());
        start.settings.build.iter().for_each(|build| fact("build command", build.clone()));
        fact("machine", context.hardware());
        if start.settings.jobs > 1 {
            fact("jobs", start.settings.jobs.to_string());
        }
        start.isolation.iter().for_each(|isolation| fact("isolation", isolation.to_string()));
        if context.complete() {
            fact("took", words::duration(context.seconds()));
        }
    }
    fact("truekill", start.tool.clone());
    document.section("Run", Block::Facts(facts));
    document.push(Block::Code { language: "sh", text: context.command_line() });
}
