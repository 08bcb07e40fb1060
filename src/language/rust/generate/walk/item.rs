//! Items: functions, and the things that hold them or constants.

use std::mem;
use std::ops::Range;

use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Ident, ImplItem, Item, ItemImpl, ReturnType, Signature};
use syn::{FnArg, ItemConst, TraitItem, Type, TypeParamBound};

use super::{Context, Walker};
use crate::language::rust::generate::attributes;
use crate::language::rust::generate::family::Needs;
use crate::language::rust::generate::family::body::{Values, is_integer, iterator_item};
use crate::language::rust::generate::mutant::{Body, ConstFn, Constant, Returns};
use crate::language::rust::generate::{noise, omission};
use crate::mutant::generated::Omission;

impl Walker<'_> {
    pub(super) fn item(&mut self, item: &Item) {
        let source = self.source;
        self.note_skipped(attributes::of_item(item), || source.range(item));
        match item {
            Item::Use(_) | Item::ExternCrate(_) => {
                self.omit(source.range(item), Omission::NOT_PRODUCT)
            }
            Item::Fn(it) => self.function(&it.attrs, &it.sig, &it.block, false),
            Item::Mod(it) => {
                self.out.own_names.note_module(&it.ident);
                self.under(&it.attrs, |walker| walker.module(it))
            }
            Item::Macro(it) => self.under(&it.attrs, |walker| walker.item_macro(it)),
            Item::Impl(it) => self.under(&it.attrs, |walker| walker.implementation(it)),
            Item::Trait(it) => self.under(&it.attrs, |walker| {
                walker.named(it.ident.to_string(), |walker| {
                    it.items.iter().for_each(|item| walker.trait_item(item));
                });
            }),
            Item::Const(it) => {
                self.note_constant(it);
                self.value(&it.attrs, &it.ident, &it.ty, &it.expr);
            }
            Item::Static(it) => self.value(&it.attrs, &it.ident, &it.ty, &it.expr),
            Item::Enum(it) => {
                self.definition(&it.attrs, |walker| visit::visit_item_enum(walker, it))
            }
            Item::Struct(it) => {
                self.definition(&it.attrs, |walker| walker.visit_fields(&it.fields))
            }
            Item::Type(it) => self.definition(&it.attrs, |walker| walker.visit_type(&it.ty)),
            _ => {}
        }
    }

    fn implementation(&mut self, block: &ItemImpl) {
        let mut name = self.source.words(&block.self_ty);
        let (source, mut is_default) = (self.source, false);
        self.note_noise(noise::of_implementation(block, source), || source.range(block));
        for item in &block.items {
            if let ImplItem::Fn(it) = item {
                self.note_noise(noise::of_method_in(block, &it.sig.ident), || source.range(it));
            }
        }
        if let Some((_, of, _)) = &block.trait_ {
            name = format!("<impl {} for {name}>", self.source.words(of));
            is_default = of.segments.last().is_some_and(|last| last.ident == "Default");
        }
        self.named(name, |walker| {
            block.items.iter().for_each(|item| walker.impl_item(item, is_default));
        });
    }

    pub(super) fn impl_item(&mut self, item: &ImplItem, is_default: bool) {
        let source = self.source;
        match item {
            ImplItem::Fn(it) => {
                self.note_skipped(&it.attrs, || source.range(it));
                self.function(&it.attrs, &it.sig, &it.block, is_default || it.sig.ident == "new");
            }
            ImplItem::Const(it) => self.value(&it.attrs, &it.ident, &it.ty, &it.expr),
            ImplItem::Macro(it) => {
                self.under(&it.attrs, |walker| walker.associated_macro(&it.mac, is_default))
            }
            _ => {}
        }
    }

    fn trait_item(&mut self, item: &TraitItem) {
        match item {
            TraitItem::Fn(it) if let Some(block) = &it.default => {
                self.function(&it.attrs, &it.sig, block, it.sig.ident == "new");
            }
            TraitItem::Const(it) if let Some((_, value)) = &it.default => {
                self.value(&it.attrs, &it.ident, &it.ty, value);
            }
            TraitItem::Macro(it) => {
                self.under(&it.attrs, |walker| walker.associated_macro(&it.mac, false))
            }
            _ => {}
        }
    }

    /// A constant or a static. Inside a function, a copy of that function's body can switch it.
    fn value(&mut self, attrs: &[Attribute], name: &Ident, of: &Type, value: &Expr) {
        self.under(attrs, |walker| {
            let depth = walker.names.len();
            if !walker.context.in_function {
                walker.names.push(name.to_string());
            }
            walker.constant(Needs::Body, |walker| {
                walker.visit_type(of);
                walker.visit_expr(value);
            });
            walker.names.truncate(depth);
        });
    }

    fn note_constant(&mut self, item: &ItemConst) {
        let of = self.source.words(&item.ty);
        let is_comparable = is_integer(&of) || of == "bool" || of == "char";
        let is_plain =
            is_comparable || matches!(of.rsplit("::").next(), Some("f32" | "f64" | "Duration"));
        if item.ident != "_" && is_plain && !self.context.in_unknown_macro {
            self.out.layout.constants.push(Constant {
                name: item.ident.to_string(),
                of,
                value: self.source.range(&item.expr),
                end: self.source.range(&item.semi_token).end,
                is_comparable,
                is_private: item.vis == syn::Visibility::Inherited,
                uses: None,
            });
        }
    }

    fn definition(&mut self, attrs: &[Attribute], visit: impl FnOnce(&mut Self)) {
        self.under(attrs, |walker| {
            let context = Context { no_literals: true, ..walker.context };
            walker.within(context, |walker| walker.constant(Needs::Body, visit));
        });
    }

    /// A constructor keeps its body: `Default::default()` there would usually call itself.
    fn function(
        &mut self,
        attrs: &[Attribute],
        signature: &Signature,
        block: &Block,
        constructs: bool,
    ) {
        self.out.own_names.note_function(&signature.ident);
        let (Some(first), Some(last)) = (block.stmts.first(), block.stmts.last()) else { return };
        self.under(attrs, |walker| {
            if signature.unsafety.is_some() {
                let whole = walker.source.range(signature).start..walker.source.range(block).end;
                return walker.omit(whole, omission::UNSAFE_FUNCTION);
            }
            let range = walker.source.range(first).start..walker.source.range(last).end;
            let returns = walker.returns(signature, range.clone());
            let fixed = returns.is_fixed();
            // Where nothing may be inserted, the function's mutants get builds of their own.
            let sealed = walker.context.sealed;
            let constant = signature.constness.filter(|_| !sealed).map(|keyword| ConstFn {
                name: signature.ident.unraw().to_string(),
                keyword: walker.source.of_span(keyword.span),
                released: false,
            });
            let body = Some(walker.out.layout.bodies.len()).filter(|_| !sealed);
            let can_copy = fixed || !walker.source.text[range.clone()].contains('|');
            walker.out.layout.bodies.push(Body {
                range: range.clone(),
                returns,
                constant,
                can_copy,
            });
            let context = Context {
                body,
                in_function: true,
                constant: false,
                sealed,
                no_literals: false,
                beyond_cargo_mutants: walker.context.beyond_cargo_mutants || constructs,
                in_unknown_macro: walker.context.in_unknown_macro,
                in_error: false,
                function: (walker.source.of_span(signature.fn_token.span).start, range.end),
                inside: (walker.context.in_unknown_macro && !sealed).then_some(range.start),
            };
            let outer = (mem::take(&mut walker.open), mem::take(&mut walker.locals));
            let (assignments, first_noise) =
                (mem::take(&mut walker.assignments), walker.noise.len());
            walker.note_noise(walker.own_names.of_block(block), || range.clone());
            walker.named(signature.ident.to_string(), |walker| {
                walker
                    .within(Context { body: None, ..context }, |it| it.visit_signature(signature));
                if !constructs {
                    walker.replace_body(signature, range.clone(), context);
                }
                walker.within(context, |walker| walker.block(block, true, fixed));
            });
            walker.noise_in_variables(range, first_noise);
            walker.assignments = assignments;
            (walker.open, walker.locals) = outer;
        });
    }

    fn replace_body(&mut self, signature: &Signature, body: Range<usize>, context: Context) {
        let values = Values { source: self.source, errors: &self.settings.error_values };
        let may_drop = |input: &FnArg| match input {
            FnArg::Receiver(it) => it.reference.is_none(),
            FnArg::Typed(it) => {
                !matches!(*it.ty, Type::Reference(_)) && !is_integer(&self.source.words(&it.ty))
            }
        };
        let drops = signature.constness.is_some() && signature.inputs.iter().any(may_drop);
        for mutation in values.of(signature, body, &self.names.join("::")) {
            // Only the mutant's own build tells whether a `const fn` may make its calls or drops.
            let calls = signature.constness.is_some() && mutation.replacement.contains("::");
            let body = context.body.filter(|_| !drops && !calls);
            self.within(Context { body, ..context }, |walker| walker.add([mutation]));
        }
    }

    fn returns(&self, signature: &Signature, body: Range<usize>) -> Returns {
        let ReturnType::Type(_, returned) = &signature.output else { return Returns::Nothing };
        let range = self.source.range(returned);
        let has_word = |range: Range<usize>, word| {
            self.source.text[range]
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|it| it == word)
        };
        let is_plain = |bound: &TypeParamBound| {
            !matches!(bound, TypeParamBound::Trait(_)) || iterator_item(bound).is_some()
        };
        match &**returned {
            Type::Never(_) => Returns::Nothing,
            Type::ImplTrait(it) if it.bounds.iter().all(is_plain) && !has_word(body, "return") => {
                Returns::Iterator
            }
            Type::Macro(_) => Returns::Opaque,
            _ if has_word(range.clone(), "impl") => Returns::Opaque,
            _ => Returns::Named(range),
        }
    }
}
