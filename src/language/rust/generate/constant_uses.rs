//! Which constants can be switched where they are used, which spares each of their mutants a build.
//!
//! Every mention of the name must be accounted for. So one that is a pattern, a length or part of
//! another constant, or that stands in a format string or in another file, rules the constant out.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::Metadata;
use regex::Regex;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, ImplItem, Item, Macro, Signature, Token, TraitItem};

use super::RustFile;
use super::constness::texts;
use super::project::with_deep_stack;
use super::source::Source;

/// A word, and what shows it to be a constant that is defined here, or a part of a path.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:(?<own>\b(?:const|static)\s+)|(?<path>::))?(?<name>\w+)").unwrap()
});

/// Notes the uses of each `wanted` constant that can be switched. `wanted` holds pairs of a file's
/// index and a constant's index in that file.
pub fn find(
    files: &mut [RustFile],
    wanted: &HashSet<(usize, usize)>,
    root: &Path,
    metadata: &Metadata,
) {
    let mut names: HashMap<usize, HashSet<String>> = HashMap::new();
    for &(file, constant) in wanted {
        let constant = &files[file].layout.constants[constant];
        if constant.is_private {
            names.entry(file).or_default().insert(constant.name.clone());
        }
    }
    if names.is_empty() {
        return;
    }
    let foreign = foreign(&names.values().flatten().map(String::as_str).collect(), metadata);
    let texts = Vec::from_iter(names.keys().map(|index| (*index, files[*index].text.clone())));
    let parse = || Vec::from_iter(texts.iter().map(|(it, text)| (*it, uses_in(text, &names[it]))));
    for (index, mut uses) in with_deep_stack(parse).unwrap_or_default() {
        let file = &mut files[index];
        let path = root.join(&file.path);
        for constant in &mut file.layout.constants {
            let elsewhere =
                foreign.get(&constant.name).is_some_and(|it| it.iter().any(|it| *it != path));
            constant.uses = uses.remove(&constant.name).filter(|_| !elsewhere);
        }
    }
}

/// By name: the Rust files that mention it, other than as a constant of their own.
fn foreign(names: &HashSet<&str>, metadata: &Metadata) -> HashMap<String, Vec<PathBuf>> {
    let mut files: HashMap<String, Vec<_>> = HashMap::new();
    for (path, text) in texts(metadata).filter(|(path, _)| path.extension() == Some("rs".as_ref()))
    {
        let mentions =
            Vec::from_iter(MENTION.captures_iter(&text).filter(|it| names.contains(&it["name"])));
        let with =
            |part| mentions.iter().filter(move |it| it.name(part).is_some()).map(|it| &it["name"]);
        let mut own: HashSet<_> = with("own").collect();
        with("path").for_each(|name| _ = own.remove(name));
        for name in with("name").filter(|name| !own.contains(name)).collect::<HashSet<_>>() {
            files.entry(name.into()).or_default().push(path.clone());
        }
    }
    files
}

/// The offsets of each name's uses, if all its mentions but one are uses or comments.
fn uses_in(text: &str, names: &HashSet<String>) -> HashMap<String, Vec<usize>> {
    let source = Source::new(text);
    let Ok(file) = syn::parse_str::<syn::File>(source.code()) else { return HashMap::new() };
    let uses = names.iter().map(|name| (name.clone(), Vec::new())).collect();
    let mut finder = Finder { source, uses };
    finder.visit_file(&file);
    let mut mentions: HashMap<&str, usize> = HashMap::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        for name in MENTION.captures_iter(line).filter_map(|it| names.get(&it["name"])) {
            *mentions.entry(name).or_default() += 1;
        }
    }
    finder.uses.retain(|name, uses| mentions.get(name.as_str()) == Some(&(uses.len() + 1)));
    finder.uses
}

/// Visits only code that runs with the tests.
struct Finder<'a> {
    source: Source<'a>,
    uses: HashMap<String, Vec<usize>>,
}

impl Finder<'_> {
    fn function(&mut self, signature: &Signature, body: Option<&Block>) {
        body.into_iter()
            .filter(|_| signature.constness.is_none())
            .for_each(|it| self.visit_block(it));
    }

    /// The compiler rejects a constant divisor of zero, and a shift or an index that is too large.
    /// It would not see those behind a switch.
    fn checked_operand(&mut self, operand: &Expr) {
        if !matches!(operand, Expr::Path(_)) {
            self.visit_expr(operand);
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(it) => self.function(&it.sig, Some(&it.block)),
            Item::Impl(_) | Item::Mod(_) | Item::Trait(_) => visit::visit_item(self, item),
            _ => {}
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if let ImplItem::Fn(it) = item {
            self.function(&it.sig, Some(&it.block));
        }
    }

    fn visit_trait_item(&mut self, item: &TraitItem) {
        if let TraitItem::Fn(it) = item {
            self.function(&it.sig, it.default.as_ref());
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        use BinOp::{Div, DivAssign, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign};
        match expression {
            Expr::Path(it) => {
                let name = it.path.get_ident().filter(|_| it.qself.is_none());
                if let Some((name, uses)) =
                    name.and_then(|it| Some((it, self.uses.get_mut(&it.to_string())?)))
                {
                    uses.push(self.source.of_span(name.span()).start);
                }
            }
            Expr::Binary(it)
                if matches!(
                    it.op,
                    Div(_)
                        | DivAssign(_)
                        | Rem(_)
                        | RemAssign(_)
                        | Shl(_)
                        | ShlAssign(_)
                        | Shr(_)
                        | ShrAssign(_)
                ) =>
            {
                self.visit_expr(&it.left);
                self.checked_operand(&it.right);
            }
            Expr::Index(it) => {
                self.visit_expr(&it.expr);
                self.checked_operand(&it.index);
            }
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_macro(&mut self, call: &Macro) {
        let takes_more = ["matches", "stringify"].iter().any(|name| call.path.is_ident(name));
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        arguments.iter().filter(|_| !takes_more).flatten().for_each(|it| self.visit_expr(it));
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_pat(&mut self, _: &syn::Pat) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}
