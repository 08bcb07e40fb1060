//! What attributes say: that code is to be skipped, when it is compiled, and where a module lies.

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Item, Lit, Meta, MetaList, Token};

const TEST_ATTRIBUTES: [&str; 7] =
    ["bench", "proptest", "quickcheck", "rstest", "test", "test_case", "wasm_bindgen_test"];

/// Whether this is test code, or code marked `#[mutants::skip]` under any `cfg_attr`.
pub fn skips(attributes: &[Attribute]) -> bool {
    is_test_code(attributes)
        || attributes.iter().any(|attribute| applied(&attribute.meta).iter().any(is_skip))
}

pub fn is_test_code(attributes: &[Attribute]) -> bool {
    marks_a_test(attributes)
        || attributes.iter().any(|it| arguments(&it.meta, "cfg").iter().any(needs_test))
}

/// Whether one of the attributes is `#[test]` or the like.
pub fn marks_a_test(attributes: &[Attribute]) -> bool {
    let mut names = attributes.iter().filter_map(|attribute| attribute.path().segments.last());
    names.any(|last| TEST_ATTRIBUTES.iter().any(|name| last.ident == name))
}

pub fn of_item(item: &Item) -> &[Attribute] {
    macro_rules! of {
        ($($kind:ident)*) => {
            match item {
                $(Item::$kind(it) => &it.attrs,)*
                _ => &[],
            }
        };
    }
    of!(Const Enum ExternCrate Fn ForeignMod Impl Macro Mod Static Struct Trait TraitAlias Type
        Union Use)
}

/// The predicates of the `cfg` attributes.
pub fn conditions(attributes: &[Attribute]) -> impl Iterator<Item = String> {
    attributes.iter().filter_map(|attribute| {
        let predicate = &list(&attribute.meta, "cfg")?.tokens;
        Some(predicate.to_token_stream().to_string().trim_end_matches([',', ' ']).to_owned())
    })
}

/// The places that a module may be in. `None` stands for the usual one.
pub fn module_paths(attributes: &[Attribute]) -> Vec<Option<String>> {
    let mut paths = Vec::new();
    for attribute in attributes {
        paths.extend(applied(&attribute.meta).iter().filter_map(path_value).map(Some));
        if attribute.path().is_ident("path") {
            return paths;
        }
    }
    paths.push(None);
    paths
}

fn path_value(meta: &Meta) -> Option<String> {
    let pair = meta.require_name_value().ok().filter(|pair| pair.path.is_ident("path"))?;
    match &pair.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}

fn is_skip(meta: &Meta) -> bool {
    meta.path().segments.iter().map(|segment| &segment.ident).eq(["mutants", "skip"])
}

fn needs_test(predicate: &Meta) -> bool {
    let any = arguments(predicate, "any");
    predicate.path().is_ident("test")
        || predicate.path().is_ident("doctest")
        || arguments(predicate, "all").iter().any(needs_test)
        || (!any.is_empty() && any.iter().all(needs_test))
}

/// The attribute itself, or those that a `cfg_attr` may apply.
fn applied(meta: &Meta) -> Vec<Meta> {
    if meta.path().is_ident("cfg_attr") {
        arguments(meta, "cfg_attr").iter().skip(1).flat_map(applied).collect()
    } else if meta.path().is_ident("doc") {
        Vec::new()
    } else {
        vec![meta.clone()]
    }
}

fn list<'a>(meta: &'a Meta, name: &str) -> Option<&'a MetaList> {
    meta.require_list().ok().filter(|list| list.path.is_ident(name))
}

fn arguments(meta: &Meta, name: &str) -> Punctuated<Meta, Token![,]> {
    let parsed = list(meta, name).map(|list| list.parse_args_with(Punctuated::parse_terminated));
    parsed.and_then(Result::ok).unwrap_or_default()
}
