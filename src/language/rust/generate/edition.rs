//! Parses a file of any edition. syn knows only today's syntax, so older tokens are brought up to
//! date, keeping their spans.

use cargo_metadata::Edition;
use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};

pub fn parse(code: &str, edition: Edition) -> syn::Result<syn::File> {
    let tokens: TokenStream = code.parse()?;
    match edition {
        Edition::E2015 => syn::parse2(modernise(tokens, edition)),
        Edition::E2018 => {
            syn::parse2(tokens.clone()).or_else(|_| syn::parse2(modernise(tokens, edition)))
        }
        _ => syn::parse2(tokens),
    }
}

fn modernise(stream: TokenStream, edition: Edition) -> TokenStream {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    // How deep in a signature's generics this is, between `fn NAME` and its parameters.
    let mut signature: Option<Angles> = None;
    let mut modern = Vec::with_capacity(tokens.len());
    for (at, token) in tokens.iter().enumerate() {
        let next = tokens.get(at + 1);
        let at_parameters = signature.as_mut().is_some_and(|angles| angles.is_outside(token));
        if is_bare_closure_type(&tokens, at) {
            modern.push(Ident::new("dyn", token.span()).into());
        }
        modern.push(match token {
            TokenTree::Ident(word) if edition == Edition::E2015 && is_later_keyword(word, next) => {
                Ident::new_raw(&word.to_string(), word.span()).into()
            }
            TokenTree::Ident(word) if word == "fn" && matches!(next, Some(TokenTree::Ident(_))) => {
                signature = Some(Angles::default());
                token.clone()
            }
            TokenTree::Group(group) => {
                let mut inner = modernise(group.stream(), edition);
                if at_parameters && group.delimiter() == Delimiter::Parenthesis {
                    signature = None;
                    inner = name_parameters(inner);
                }
                let mut regrouped = Group::new(group.delimiter(), inner);
                regrouped.set_span(group.span());
                regrouped.into()
            }
            _ => token.clone(),
        });
    }
    modern.into_iter().collect()
}

/// The `Fn(u8)` of `Box<Fn(u8)>` or `&'a mut Fn(u8)`, as against that of a bound.
fn is_bare_closure_type(tokens: &[TokenTree], at: usize) -> bool {
    let follows_type_start = match &tokens[..at] {
        [.., TokenTree::Ident(word)] if word == "mut" || word == "const" => true,
        [.., quote, TokenTree::Ident(_)] => is_punct(quote, '\''),
        [.., before] => ['<', '&', '='].iter().any(|it| is_punct(before, *it)),
        [] => false,
    };
    follows_type_start
        && matches!(&tokens[at..], [TokenTree::Ident(name), TokenTree::Group(_), ..]
            if name == "Fn" || name == "FnMut" || name == "FnOnce")
}

fn is_later_keyword(word: &Ident, next: Option<&TokenTree>) -> bool {
    let starts_bound = match next {
        Some(TokenTree::Ident(next)) => next != "as" && next != "in",
        Some(TokenTree::Punct(next)) => next.as_char() == '\'',
        Some(TokenTree::Group(next)) => next.delimiter() == Delimiter::Parenthesis,
        _ => false,
    };
    word == "async" || word == "await" || word == "try" || (word == "dyn" && !starts_bound)
}

/// A trait's `fn f(u8)` becomes `fn f(_: u8)`.
fn name_parameters(parameters: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = parameters.into_iter().collect();
    let mut angles = Angles::default();
    let mut named = Vec::new();
    for parameter in tokens.split_inclusive(|it| angles.is_outside(it) && is_punct(it, ',')) {
        let colons: Vec<bool> = parameter.iter().map(|token| is_punct(token, ':')).collect();
        let has_name = colons.chunk_by(|a, b| a == b).any(|run| run[0] && run.len() % 2 == 1);
        let is_receiver =
            parameter.iter().rev().find(|it| !is_punct(it, ',')).is_some_and(|last| {
                matches!(last, TokenTree::Ident(word) if word == "self") || is_punct(last, '.')
            });
        if !has_name && !is_receiver {
            named.push(Ident::new("_", parameter[0].span()).into());
            named.push(Punct::new(':', Spacing::Alone).into());
        }
        named.extend_from_slice(parameter);
    }
    named.into_iter().collect()
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

/// Follows `<` and `>`, which the lexer does not pair.
#[derive(Default)]
struct Angles {
    depth: usize,
    after_minus: bool,
}

impl Angles {
    fn is_outside(&mut self, token: &TokenTree) -> bool {
        if is_punct(token, '<') {
            self.depth += 1;
        } else if is_punct(token, '>') && !self.after_minus {
            self.depth = self.depth.saturating_sub(1);
        }
        self.after_minus = is_punct(token, '-');
        self.depth == 0
    }
}
