//! `cfg_if!` and `cfg_select!`, of whose branches the compiler keeps the first that holds.

use proc_macro2::{Group, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Macro, Meta, Token, parse_quote, token};

use super::Walker;
use crate::language::rust::generate::attributes;

pub struct Branch {
    /// Its `cfg`, which the last one may lack.
    attrs: Vec<Attribute>,
    /// The branch's code, with its braces if it has any.
    pub code: TokenStream,
}

impl Branch {
    pub fn all_of(name: &str, call: &Macro) -> Option<Vec<Self>> {
        let one = match name {
            "cfg_if" => Self::of_cfg_if,
            "cfg_select" => Self::of_cfg_select,
            _ => return None,
        };
        let all = |input: ParseStream| {
            std::iter::from_fn(|| (!input.is_empty()).then(|| one(input))).collect()
        };
        call.parse_body_with(all).ok()
    }

    /// `else if #[cfg(a)] { … }`
    fn of_cfg_if(input: ParseStream) -> syn::Result<Self> {
        input.parse::<Option<Token![else]>>()?;
        input.parse::<Option<Token![if]>>()?;
        let attrs = Attribute::parse_outer(input)?;
        Ok(Self { attrs, code: TokenTree::from(input.parse::<Group>()?).into() })
    }

    /// `a => { … }`, or `a => …,`
    fn of_cfg_select(input: ParseStream) -> syn::Result<Self> {
        let mut attrs = Vec::new();
        if input.parse::<Option<Token![_]>>()?.is_none() {
            let predicate: Meta = input.parse()?;
            attrs.push(parse_quote!(#[cfg(#predicate)]));
        }
        input.parse::<Token![=>]>()?;
        let code = if input.peek(token::Brace) {
            input.parse::<TokenTree>()?.into()
        } else {
            quote::ToTokens::into_token_stream(input.parse::<syn::Expr>()?)
        };
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { attrs, code })
    }

    /// What its braces hold.
    pub fn inside<T: Parse>(&self) -> Option<T> {
        syn::parse2(syn::parse2::<Group>(self.code.clone()).ok()?.stream()).ok()
    }
}

impl Walker<'_> {
    /// Each branch is compiled if its own condition holds, and no earlier one's.
    pub(super) fn first_of(&mut self, branches: &[Branch], visit: impl Fn(&mut Self, &Branch)) {
        let outer = self.conditions.len();
        for branch in branches {
            self.under(&branch.attrs, |walker| visit(walker, branch));
            let negated = attributes::conditions(&branch.attrs).map(|it| format!("not({it})"));
            self.conditions.extend(negated);
        }
        self.conditions.truncate(outer);
    }
}
