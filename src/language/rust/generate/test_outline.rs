//! The parts of a Rust file that decide what its tests check, for comparing two versions of it.
//! Parts are compared by their tokens, so layout, order and comments do not count.

use std::collections::{BTreeSet, HashSet};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Item, ItemMacro, UseTree};

use super::{attributes, project};

/// Attributes that cannot switch a test off.
const HARMLESS: [&str; 7] = ["allow", "deny", "deprecated", "expect", "forbid", "rustfmt", "warn"];
/// Macros whose calls declare no test.
const DECLARING: [&str; 4] = ["bitflags", "compile_error", "lazy_static", "thread_local"];

/// The tests that a change to a file may have weakened.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Weakened {
    /// The test functions that changed or are gone.
    pub functions: BTreeSet<String>,
    pub doctests: bool,
}

/// `None` if the change may have weakened any test. If `product` is false, all code serves tests.
pub fn weakened(old: &str, new: &str, product: bool) -> Option<Weakened> {
    let outline = |text: &str| {
        let file = syn::parse_file(text).ok()?;
        let mut outline = Outline::default();
        outline.file(&file, !product);
        Some(outline)
    };
    let (old, new) = project::with_deep_stack(|| outline(old).zip(outline(new))).ok()??;
    let mut weakened = Weakened::default();
    for part in old.parts.difference(&new.parts) {
        match &part.role {
            Role::Test(name) => drop(weakened.functions.insert(name.clone())),
            Role::Doctest => weakened.doctests = true,
            Role::Helper(_) | Role::Setting => return None,
        }
    }
    let may_intrude = |part: &Part| match &part.role {
        _ if !old.modules.contains(&part.module) => false,
        Role::Test(_) | Role::Doctest => false,
        Role::Helper(names) => names.iter().any(|name| old.used.contains(name)),
        Role::Setting => true,
    };
    (!new.parts.difference(&old.parts).any(may_intrude)).then_some(weakened)
}

#[derive(Default)]
struct Outline {
    parts: HashSet<Part>,
    /// The modules that have any part.
    modules: HashSet<String>,
    /// The names that test code looks up, and that a new item could therefore shadow.
    used: HashSet<String>,
}

#[derive(PartialEq, Eq, Hash)]
struct Part {
    /// The inline modules and macro calls around it, with their attributes.
    module: String,
    tokens: String,
    role: Role,
}

#[derive(PartialEq, Eq, Hash)]
enum Role {
    Test(String),
    Doctest,
    /// Code that tests may depend on. If it is new, they can do so only through these names.
    Helper(Vec<String>),
    /// Code that may affect every test, even if it is new.
    Setting,
}

impl Outline {
    fn add(&mut self, module: &str, tokens: impl ToString, role: Role) {
        self.modules.insert(module.into());
        self.parts.insert(Part { module: module.into(), tokens: tokens.to_string(), role });
    }

    fn file(&mut self, file: &syn::File, is_test: bool) {
        // An empty file stands for one that is new, and so had no tests.
        if !file.items.is_empty() || !file.attrs.is_empty() {
            self.modules.insert(String::new());
        }
        for attribute in significant(&file.attrs) {
            self.add("", attribute.to_token_stream(), Role::Setting);
        }
        self.docs("", quote_all(&file.attrs));
        let is_test = is_test || attributes::is_test_code(&file.attrs);
        file.items.iter().for_each(|item| self.item("", item, is_test));
    }

    fn item(&mut self, module: &str, item: &Item, is_test: bool) {
        let attrs = attributes::of_item(item);
        let is_test = is_test || attributes::is_test_code(attrs);
        let head = quote_all(significant(attrs));
        let exports_macros = attrs.iter().any(|it| it.path().is_ident("macro_use"));
        match item {
            Item::Mod(it) => {
                self.docs(module, quote_all(attrs));
                let inner = format!("{module} {head} mod {}", it.ident);
                match &it.content {
                    _ if exports_macros => self.add(module, item.to_token_stream(), Role::Setting),
                    Some((_, items)) => items.iter().for_each(|it| self.item(&inner, it, is_test)),
                    None => self.add(module, inner, Role::Helper(Vec::new())),
                }
            }
            _ if exports_macros => self.add(module, item.to_token_stream(), Role::Setting),
            Item::Macro(call) => self.macro_item(module, &head, call, is_test),
            Item::Use(it) if is_test => self.import(module, head.to_string(), &it.tree),
            _ => {
                let tokens = item.to_token_stream();
                self.docs(module, tokens.clone());
                let role = match item {
                    Item::Fn(it) if attributes::marks_a_test(attrs) => {
                        Role::Test(it.sig.ident.to_string())
                    }
                    _ if is_test || holds_test_code(tokens.clone()) => Role::Helper(declared(item)),
                    _ => return,
                };
                self.note_uses(tokens.clone());
                self.add(module, tokens, role);
            }
        }
    }

    /// A macro may make tests, or be what they check with, wherever it stands.
    fn macro_item(&mut self, module: &str, head: &TokenStream, item: &ItemMacro, is_test: bool) {
        let name = item.mac.path.segments.last().map(|it| it.ident.to_string()).unwrap_or_default();
        let role = match (&item.ident, item.mac.parse_body::<syn::File>()) {
            // A project's own `assert` macro shadows the standard one in other files too.
            (Some(own), _) if own.to_string().starts_with("assert") => Role::Setting,
            (Some(own), _) => Role::Helper(vec![own.to_string()]),
            (None, Ok(file)) if !is_test && !file.items.is_empty() => {
                let inner = format!("{module} {head} {name}!");
                return file.items.iter().for_each(|item| self.item(&inner, item, false));
            }
            (None, _) if !is_test && DECLARING.contains(&&*name) => {
                return self.docs(module, item.to_token_stream());
            }
            (None, _) => Role::Helper(Vec::new()),
        };
        self.note_uses(item.mac.to_token_stream());
        self.add(module, item.to_token_stream(), role);
    }

    /// One part for each name, so that a list of imports can grow.
    fn import(&mut self, module: &str, path: String, tree: &UseTree) {
        let role = match tree {
            UseTree::Path(it) => {
                return self.import(module, format!("{path} {}", it.ident), &it.tree);
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|it| self.import(module, path.clone(), it));
            }
            UseTree::Name(it) => Role::Helper(vec![it.ident.to_string()]),
            UseTree::Rename(it) => Role::Helper(vec![it.rename.to_string()]),
            UseTree::Glob(_) => Role::Setting,
        };
        self.add(module, format!("{path} {}", tree.to_token_stream()), role);
    }

    fn note_uses(&mut self, tokens: TokenStream) {
        let mut before = String::new();
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.note_uses(group.stream()),
                TokenTree::Ident(name) if before != "::" && before != "." => {
                    self.used.insert(name.to_string());
                }
                _ => {}
            }
            match token {
                TokenTree::Punct(punct) => before.push(punct.as_char()),
                _ => before.clear(),
            }
        }
    }

    /// The examples in the documentation of an item, or of what it holds.
    fn docs(&mut self, module: &str, tokens: TokenStream) {
        let (mut text, mut conditions) = (String::new(), String::new());
        each_attribute(tokens, &mut |attribute| {
            if let Some(line) = doc_text(attribute) {
                text += &(line + "\n");
            } else if is_named(attribute, "cfg") {
                conditions += &attribute.to_token_stream().to_string();
            } else if may_hold_examples(attribute) {
                self.add(module, attribute.to_token_stream(), Role::Doctest);
            }
        });
        for example in examples(&text) {
            self.add(module, format!("{conditions}\n{example}"), Role::Doctest);
        }
    }
}

fn quote_all<'a>(attrs: impl IntoIterator<Item = &'a Attribute>) -> TokenStream {
    attrs.into_iter().map(ToTokens::to_token_stream).collect()
}

fn significant(attrs: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    let is_harmless = |it: &Attribute| HARMLESS.iter().any(|name| is_named(it, name));
    attrs.iter().filter(move |it| doc_text(it).is_none() && !is_harmless(it))
}

fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.first().is_some_and(|first| first.ident == name)
}

fn doc_text(attribute: &Attribute) -> Option<String> {
    let pair = attribute.meta.require_name_value().ok().filter(|it| it.path.is_ident("doc"))?;
    match &pair.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

/// True of attributes such as `doc = include_str!(…)` and `cfg_attr(…, doc = …)`.
fn may_hold_examples(attribute: &Attribute) -> bool {
    attribute.meta.to_token_stream().to_string().contains("doc =")
}

/// Visits the attributes among the tokens, at any depth.
fn each_attribute(tokens: TokenStream, visit: &mut dyn FnMut(&Attribute)) {
    let mut after_hash = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) if after_hash => {
                let parse = |input: syn::parse::ParseStream| Attribute::parse_outer(input);
                let attrs = syn::parse::Parser::parse2(parse, quote::quote!(# #group));
                attrs.iter().flatten().for_each(&mut *visit);
            }
            TokenTree::Group(group) => each_attribute(group.stream(), visit),
            _ => {}
        }
        after_hash = matches!(token, TokenTree::Punct(it)
            if it.as_char() == '#' || (after_hash && it.as_char() == '!'));
    }
}

fn holds_test_code(tokens: TokenStream) -> bool {
    let mut found = false;
    each_attribute(tokens, &mut |it| found |= attributes::is_test_code(std::slice::from_ref(it)));
    found
}

/// The names that an item brings into scope. An `impl` changes the types that it names.
fn declared(item: &Item) -> Vec<String> {
    let name = match item {
        Item::Const(it) => &it.ident,
        Item::Enum(it) => &it.ident,
        Item::ExternCrate(it) => it.rename.as_ref().map_or(&it.ident, |(_, name)| name),
        Item::Fn(it) => &it.sig.ident,
        Item::Static(it) => &it.ident,
        Item::Struct(it) => &it.ident,
        Item::Trait(it) => &it.ident,
        Item::Type(it) => &it.ident,
        Item::Union(it) => &it.ident,
        Item::Impl(it) => {
            return it.self_ty.to_token_stream().into_iter().map(|it| it.to_string()).collect();
        }
        _ => return Vec::new(),
    };
    vec![name.to_string()]
}

/// The fenced and the indented blocks of a Markdown text. A fenced one has its opening line, which
/// may say `ignore`.
fn examples(text: &str) -> Vec<String> {
    let (mut blocks, mut fence, mut indented) = (Vec::<String>::new(), None::<&str>, false);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let code = line.trim_start_matches([' ', '\t', '*', '>', '-']).trim_end();
        let marks =
            ['`', '~'].map(|mark| &code[..code.len() - code.trim_start_matches(mark).len()]);
        let marks = marks.into_iter().find(|marks| marks.len() >= 3);
        let is_indented =
            line.starts_with("    ") || line.trim_start_matches(' ').starts_with('\t');
        match (fence, marks) {
            (Some(open), Some(_)) if code.starts_with(open) => fence = None,
            (None, Some(_)) => {
                fence = marks;
                blocks.push(code.into());
            }
            (None, None) if !is_indented => {}
            (None, None) if !indented => blocks.push(line.into()),
            _ => blocks.last_mut().into_iter().for_each(|block| block.extend(["\n", line])),
        }
        indented = is_indented && fence.is_none();
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "#![allow(unused)]
mod parts;
/// Adds one.
/// ```
/// assert_eq!(p::next(1), 2);
/// ```
pub fn next(n: u8) -> u8 { n + 1 }
impl Thing { fn size() -> u8 { 1 } }
#[cfg(test)]
mod tests {
    use super::{next, Thing};
    fn check(n: u8) { assert_eq!(next(n), n + 1); }
    #[test] fn one() { check(1); }
    #[test] fn two() { check(2); }
}";

    #[test]
    fn a_change_weakens_the_tests_that_it_touches_or_else_any() {
        let one = "#[test] fn one() { check(1); }";
        let beside = |new: &str| format!("{new} {one}");
        let cases: &[(&str, &str, &str)] = &[
            ("n + 1 }", "1 + n }", ""),
            ("Adds one.", "Counts up.", ""),
            ("allow(unused)", "deny(missing_docs)", ""),
            ("mod parts;", "/// Parts.\npub mod parts; mod more; use std::fmt;", ""),
            ("/// Adds one.", "/// ```\n/// p::next(0);\n/// ```", ""),
            ("{next, Thing}", "{Other, Thing, next}", ""),
            (one, "#[test]\nfn one() {\n// First.\ncheck(1);\n}", ""),
            (one, &beside("fn fresh() {} #[test] fn three() { fresh() }"), ""),
            (one, &beside("mod more { use super::*; fn check() {} }"), ""),
            (one, "", "one"),
            (one, &beside("#[ignore]"), "one"),
            (one, &beside("#[cfg(any())]"), "one"),
            ("#[test] fn two", "#[test] fn renamed", "two"),
            ("check(2)", "next(2)", "two"),
            ("assert_eq!(p::next(1), 2)", "p::next(1)", "doctests"),
            ("one.\n/// ```", "one.\n/// ```no_run", "doctests"),
            ("pub fn next", "#[cfg(not(doc))] pub fn next", "doctests"),
            ("assert_eq!(next(n), n + 1)", "next(n)", "any"),
            ("#[cfg(test)]", "#[cfg(all(test, windows))]", "any"),
            ("mod parts;", "", "any"),
            ("mod parts;", "#[cfg(not(test))] mod parts;", "any"),
            ("#![allow(unused)]", "#![cfg(not(test))]", "any"),
            ("mod parts;", "macro_rules! assert_eq { ($($t:tt)*) => {} } mod parts;", "any"),
            ("mod parts;", "#[macro_use] mod macros; mod parts;", "any"),
            ("fn size", "#[cfg(test)] fn size", "any"),
            (one, &beside("use quiet::assert_eq;"), "any"),
            (one, &beside("use quiet::*;"), "any"),
            (one, "fn (", "any"),
        ];
        let old = OLD.replace("check(2);", "check(2); Thing::size();");
        for (before, after, expected) in cases {
            let new = old.replacen(before, after, 1);
            assert_ne!(old, new);
            let found = weakened(&old, &new, true).map_or("any".into(), |it| {
                let doctests = it.doctests.then(|| "doctests".into());
                it.functions.into_iter().chain(doctests).collect::<Vec<_>>().join(" ")
            });
            assert_eq!(found, *expected, "{before} -> {after}");
        }
    }

    #[test]
    fn every_function_of_a_file_of_tests_serves_them() {
        let (old, new) = ("fn check() { assert!(ok()) }", "fn check() {}");
        assert_eq!(weakened(old, new, true), Some(Weakened::default()));
        assert_eq!(weakened(old, new, false), None);
        assert_eq!(weakened("", "#![cfg(unix)] use p::*;", false), Some(Weakened::default()));
    }
}
