//! A file's text, and the byte ranges of its syntax.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use crate::mutant::generated::{BOM, excerpt};

/// Spans are thread-local, so this must be used on the thread that parsed the text.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    /// Where the parser's input starts: after a BOM and a shebang.
    start: usize,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut code = text.strip_prefix(BOM).unwrap_or(text);
        if code.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('[')) {
            code = &code[code.find('\n').unwrap_or(code.len())..];
        }
        Self { text, start: text.len() - code.len() }
    }

    pub fn code(&self) -> &'a str {
        &self.text[self.start..]
    }

    pub fn range(&self, node: &impl ToTokens) -> Range<usize> {
        let tokens = node.to_token_stream();
        let first = edge(tokens.clone(), false).unwrap_or_default();
        let last = edge(tokens, true).unwrap_or_default();
        self.start + first.start..self.start + last.end
    }

    pub fn of_span(&self, span: proc_macro2::Span) -> Range<usize> {
        let range = span.byte_range();
        self.start + range.start..self.start + range.end
    }

    /// The node's text on one line, for a description.
    pub fn words(&self, node: &impl ToTokens) -> String {
        self.words_in(self.range(node))
    }

    pub fn words_in(&self, range: Range<usize>) -> String {
        self.text[range].split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The range's text on one line and cut short.
    pub fn excerpt(&self, range: Range<usize>) -> String {
        excerpt(&self.text[range])
    }
}

/// The first or last token's bytes. syn may print parentheses of its own, which have none.
fn edge(tokens: TokenStream, last: bool) -> Option<Range<usize>> {
    let mut tokens: Vec<TokenTree> = tokens.into_iter().collect();
    if last {
        tokens.reverse();
    }
    tokens.into_iter().find_map(|token| match (token.span().byte_range(), token) {
        (range, _) if !range.is_empty() => Some(range),
        (_, TokenTree::Group(group)) => edge(group.stream(), last),
        _ => None,
    })
}
