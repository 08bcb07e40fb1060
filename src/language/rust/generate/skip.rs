//! The code that `truekill: skip` comments keep mutants out of.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};

use super::source::Source;
use super::switch::comments;
use crate::mutant::generated::{is_skip_comment, line_before};

/// No item has more blocks than this side by side, short of a very long chain of `else if`.
const MOST_BLOCKS: usize = 64;

pub fn skipped(source: Source) -> Vec<Range<usize>> {
    if !source.text.contains("truekill:") {
        return Vec::new();
    }
    let (mut ranges, mut alone) = (Vec::new(), Vec::new());
    for comment in comments(source.text).filter(|it| is_skip_comment(&source.text[it.clone()])) {
        match line_before(source.text, comment.start) {
            Some(line) => ranges.push(line),
            None => alone.push(comment.end),
        }
    }
    items_below(source.code().parse().unwrap_or_default(), &alone, source, &mut ranges);
    ranges
}

/// Adds the item that follows each of these offsets. Going by tokens, it finds those in macro calls too.
fn items_below(
    tokens: TokenStream,
    mut ends: &[usize],
    source: Source,
    out: &mut Vec<Range<usize>>,
) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let range = source.of_span(token.span());
        let mut take = |limit: usize| ends.split_off(..ends.partition_point(|end| *end <= limit));
        if take(range.start).is_some_and(|ends| !ends.is_empty()) {
            out.push(range.start..end_of_item(&tokens[index..], source));
        }
        if let TokenTree::Group(group) = token
            && let Some(inside @ [_, ..]) = take(range.end - 1)
        {
            items_below(group.stream(), inside, source, out);
        }
    }
}

fn end_of_item(tokens: &[TokenTree], source: Source) -> usize {
    fn end<T: Parse + ToTokens>(tokens: TokenStream, source: Source) -> Option<usize> {
        let first = |input: ParseStream| Ok((input.parse::<T>()?, input.parse::<TokenStream>()?).0);
        first.parse2(tokens).ok().map(|item| source.range(&item).end)
    }
    let (mut blocks, mut has_ended) = (0, false);
    let near = tokens.iter().take_while(|token| {
        let goes_on = !has_ended && blocks < MOST_BLOCKS;
        has_ended = matches!(token, TokenTree::Punct(it) if it.as_char() == ';');
        blocks += usize::from(
            matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace),
        );
        goes_on
    });
    let near: TokenStream = near.cloned().collect();
    let is_field = matches!(tokens.get(1), Some(TokenTree::Punct(it))
        if it.as_char() == ':' && it.spacing() == proc_macro2::Spacing::Alone);
    let field = end::<syn::FieldValue>;
    let others = [end::<syn::Arm>, end::<syn::Stmt>, end::<syn::ImplItem>, end::<syn::Expr>];
    let mut readers = others.iter().filter(|_| !is_field);
    let parsed = readers.find_map(|read| read(near.clone(), source));
    parsed
        .or_else(|| is_field.then(|| field(near, source))?)
        .unwrap_or_else(|| end_of_line(tokens, source))
}

/// For a part of an expression, such as one call of a chain: its line, with the brackets that open on it.
fn end_of_line(tokens: &[TokenTree], source: Source) -> usize {
    let mut ranges = tokens.iter().map(|token| source.of_span(token.span()));
    let mut end = ranges.next().map_or(0, |first| first.end);
    for next in ranges {
        if source.text.get(end..next.start).is_some_and(|gap| gap.contains('\n')) {
            break;
        }
        end = next.end;
    }
    end
}
