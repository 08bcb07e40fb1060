//! Finds the blocks and expressions among the tokens of a macro call whose syntax is unknown.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};
use syn::{Expr, Macro, MacroDelimiter};

/// The most tokens that are tried as one expression. A bracketed group counts as one.
const LONGEST: usize = 512;
/// The most commas in one expression, as between a closure's parameters or generic arguments.
const MOST_COMMAS: usize = 4;

#[derive(Default)]
pub struct Fragments {
    pub expressions: Vec<Expr>,
    /// The operators and numbers that belong to none of the expressions.
    pub unparsed: Vec<Span>,
}

impl Fragments {
    pub fn of(call: &Macro) -> Self {
        let mut fragments = Self::default();
        fragments.scan(match &call.delimiter {
            MacroDelimiter::Brace(brace) => {
                let mut block = Group::new(Delimiter::Brace, call.tokens.clone());
                block.set_span(brace.span.join());
                TokenTree::from(block).into()
            }
            _ => call.tokens.clone(),
        });
        fragments
    }

    /// An expression is taken only between separators, so that markup such as `<b>{n}</b>` is not
    /// read as a comparison.
    fn scan(&mut self, stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut at = 0;
        while at < tokens.len() {
            let (before, rest) = tokens.split_at(at);
            let whole = may_start_after(before).then(|| up_to_separator(rest)).flatten();
            if let Some((expression, length)) = whole.or_else(|| block(&rest[0])) {
                self.expressions.push(expression);
                at += length;
                continue;
            }
            match &rest[0] {
                TokenTree::Group(group) if is_attribute(before, group) => {}
                TokenTree::Group(group) => self.scan(group.stream()),
                token if is_operator_or_number(token, before) => self.unparsed.push(token.span()),
                _ => {}
            }
            at += 1;
        }
    }
}

fn up_to_separator(tokens: &[TokenTree]) -> Option<(Expr, usize)> {
    let ends = (1..=tokens.len().min(LONGEST)).filter(|end| is_separator(&tokens[*end..]));
    ends.take(MOST_COMMAS + 1).find_map(|end| {
        let expression = syn::parse2(tokens[..end].iter().cloned().collect()).ok()?;
        Some((expression, end))
    })
}

fn block(token: &TokenTree) -> Option<(Expr, usize)> {
    let block = is_braced(token).then(|| syn::parse2(token.clone().into()).ok())??;
    Some((Expr::Block(block), 1))
}

/// Whether the tokens open with `,`, `;` or `=>`, or are at their end.
fn is_separator(tokens: &[TokenTree]) -> bool {
    match tokens {
        [] => true,
        [first, second, ..] if is(first, "=") => is(second, ">"),
        [first, ..] => is(first, ",;"),
    }
}

fn may_start_after(before: &[TokenTree]) -> bool {
    let is_joined =
        |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
    match before {
        [] => true,
        [.., TokenTree::Ident(word)] => word == "if" || word == "in",
        [.., first, second] if is(first, "=") && is(second, ">") => true,
        [.., first, second] if is_joined(first) && is(second, "=:") => false,
        [.., last] => is(last, ",;=:") || is_braced(last),
    }
}

fn is_attribute(before: &[TokenTree], group: &Group) -> bool {
    group.delimiter() == Delimiter::Bracket && before.last().is_some_and(|last| is(last, "#"))
}

fn is_operator_or_number(token: &TokenTree, before: &[TokenTree]) -> bool {
    match token {
        TokenTree::Literal(it) => it.to_string().starts_with(|c: char| c.is_ascii_digit()),
        // Alone, these are more often part of a type, a pattern or an arrow.
        _ if is(token, "&|") => before.last().is_some_and(|last| is(last, "&|")),
        _ => is(token, "+/^"),
    }
}

fn is_braced(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn is(token: &TokenTree, one_of: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if one_of.contains(punct.as_char()))
}
