//! A function's body, replaced by values of its return type. These are the values that
//! cargo-mutants tries, so that its exclusions keep their meaning.

use std::ops::Range;

use syn::{GenericArgument, Path, PathArguments, ReturnType, Signature, Type, TypeParamBound};

use super::{Family, Mutation, Needs, Source, equivalent};

const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
const WRAPPERS: [&str; 6] = ["Arc", "Box", "Cell", "Mutex", "Rc", "RefCell"];
const COLLECTIONS: [&str; 5] = ["BTreeSet", "BinaryHeap", "HashSet", "LinkedList", "VecDeque"];
/// Pieces of values that no `const fn` may evaluate.
const NOT_CONST: [&str; 6] =
    ["Default::default()", "into()", "to_owned()", "::from_iter(", "::leak(", "Box::new("];

pub struct Values<'a> {
    pub source: Source<'a>,
    /// Expressions to return as `Err(…)`.
    pub errors: &'a [String],
}

impl Values<'_> {
    /// `body` is the range of the statements, and `function` the name to describe it by.
    pub fn of(&self, signature: &Signature, body: Range<usize>, function: &str) -> Vec<Mutation> {
        let (values, arrow) = match &signature.output {
            ReturnType::Default => (vec!["()".into()], String::new()),
            ReturnType::Type(_, it) => (self.of_type(it), format!(" -> {}", self.source.words(it))),
        };
        let solid = |text: &str| text.split_whitespace().collect::<String>();
        let original = solid(&self.source.text[body.clone()]);
        let replace = |value: &String| {
            let description = format!("replace {function}{arrow} with {value}");
            let mut mutation = Mutation::new(Family::Body, body.clone(), value, description);
            if signature.constness.is_some() && NOT_CONST.iter().any(|it| value.contains(it)) {
                mutation.unviable = Some("a const fn cannot compute this value");
            }
            mutation.needing(Needs::Body).equivalent_if(equivalent::body(&original, &solid(value)))
        };
        values.iter().filter(|value| solid(value) != original).map(replace).collect()
    }

    fn of_type(&self, it: &Type) -> Vec<String> {
        match it {
            Type::Path(it) => self.of_path(&it.path),
            Type::Array(it) => {
                self.around(&it.elem, &["[$; ".to_owned() + &self.source.words(&it.len) + "]"])
            }
            Type::Slice(it) => {
                self.after("Vec::leak(Vec::new())", &it.elem, &["Vec::leak(vec![$])"])
            }
            Type::Reference(it) => match &*it.elem {
                Type::Slice(_) => self.of_type(&it.elem),
                Type::Path(to) if to.path.is_ident("str") && it.mutability.is_none() => {
                    self.of_type(&it.elem)
                }
                _ => self.around(&it.elem, &["Box::leak(Box::new($))"]),
            },
            Type::Tuple(it) => {
                let comma = if it.elems.len() == 1 { "," } else { "" };
                self.product(it.elems.iter()).map(|list| format!("({list}{comma})")).collect()
            }
            Type::ImplTrait(it) => {
                it.bounds.iter().find_map(iterator_item).map_or_else(Vec::new, |item| {
                    self.after("::std::iter::empty()", item, &["::std::iter::once($)"])
                })
            }
            Type::Never(_) => Vec::new(),
            _ => vec!["Default::default()".into()],
        }
    }

    fn of_path(&self, path: &Path) -> Vec<String> {
        let name = path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let name = name.as_str();
        let arguments = type_arguments(path);
        if let Some(values) = scalars(path, name, arguments.first().copied()) {
            return values.iter().map(ToString::to_string).collect();
        }
        let empty = format!("{name}::new()");
        let [new, from, from_iter] =
            ["new($)", "from($)", "from_iter([$])"].map(|call| format!("{name}::{call}"));
        match (name, arguments.as_slice()) {
            ("Result", _) => {
                let mut values = match arguments.first() {
                    Some(ok) => self.around(ok, &["Ok($)"]),
                    None => vec!["Ok(Default::default())".into()],
                };
                values.extend(self.errors.iter().map(|error| format!("Err({error})")));
                values
            }
            ("Option", [some, ..]) => self.after("None", some, &["Some($)"]),
            ("Vec", [element, ..]) => self.after("vec![]", element, &["vec![$]"]),
            ("Cow", [to, ..]) => self.around(to, &["Cow::Borrowed($)", "Cow::Owned($.to_owned())"]),
            (_, [inner]) if WRAPPERS.contains(&name) => self.around(inner, &[new]),
            (_, [element]) if COLLECTIONS.contains(&name) => {
                self.after(&empty, element, &[from_iter])
            }
            ("BTreeMap" | "HashMap", [_, _]) => {
                let entries = self.product(arguments.iter().copied());
                let maps = entries.map(|entry| format!("{name}::from_iter([({entry})])"));
                [empty].into_iter().chain(maps).collect()
            }
            (_, [inner]) => self.after(&empty, inner, &[from_iter, new, from]),
            _ => vec!["Default::default()".into()],
        }
    }

    /// Each value of `inner`, put for the `$` of each template.
    fn around(&self, inner: &Type, templates: &[impl AsRef<str>]) -> Vec<String> {
        let fill = |value: String| {
            templates.iter().map(move |template| template.as_ref().replacen('$', &value, 1))
        };
        self.of_type(inner).into_iter().flat_map(fill).collect()
    }

    fn after(&self, first: &str, inner: &Type, templates: &[impl AsRef<str>]) -> Vec<String> {
        [first.to_owned()].into_iter().chain(self.around(inner, templates)).collect()
    }

    /// Combinations of one value of each type, as comma-separated lists.
    fn product<'t>(&self, types: impl Iterator<Item = &'t Type>) -> impl Iterator<Item = String> {
        // A tuple of twelve integers would otherwise have half a million combinations.
        const MOST: usize = 256;
        let lists = types.fold(vec![Vec::new()], |lists: Vec<Vec<String>>, it| {
            let values = self.of_type(it);
            let longer = lists.iter().flat_map(|list| {
                values.iter().map(|value| list.iter().chain([value]).cloned().collect())
            });
            longer.take(MOST).collect()
        });
        lists.into_iter().map(|list| list.join(", "))
    }
}

pub fn is_integer(name: &str) -> bool {
    UNSIGNED.contains(&name) || SIGNED.contains(&name)
}

fn scalars(path: &Path, name: &str, argument: Option<&Type>) -> Option<&'static [&'static str]> {
    const NON_ZERO: [&str; 2] = ["1.try_into().unwrap()", "(-1).try_into().unwrap()"];
    let is_bare = path.get_ident().is_some();
    let non_zero = name.strip_prefix("NonZero").map(|rest| match argument {
        Some(Type::Path(of)) => of.path.get_ident().map(ToString::to_string).unwrap_or_default(),
        _ => rest.to_lowercase(),
    });
    Some(match (name, non_zero.as_deref()) {
        ("bool", _) if is_bare => &["true", "false"],
        ("String", _) if is_bare => &["String::new()", "\"xyzzy\".into()"],
        ("str", _) if is_bare => &["\"\"", "\"xyzzy\""],
        ("f32" | "f64", _) if is_bare => &["0.0", "1.0", "-1.0"],
        ("HttpResponse", _) => &["HttpResponse::Ok().finish()"],
        _ if is_bare && UNSIGNED.contains(&name) => &["0", "1"],
        _ if is_bare && SIGNED.contains(&name) => &["0", "1", "-1"],
        (_, Some(of)) if UNSIGNED.contains(&of) => &NON_ZERO[..1],
        (_, Some(of)) if SIGNED.contains(&of) || name == "NonZero" => &NON_ZERO,
        _ => return None,
    })
}

fn generic_arguments(path: &Path) -> impl Iterator<Item = &GenericArgument> {
    let arguments = path.segments.last().and_then(|last| match &last.arguments {
        PathArguments::AngleBracketed(arguments) => Some(&arguments.args),
        _ => None,
    });
    arguments.into_iter().flatten()
}

fn type_arguments(path: &Path) -> Vec<&Type> {
    let types = generic_arguments(path).filter_map(|argument| match argument {
        GenericArgument::Type(it) => Some(it),
        _ => None,
    });
    types.collect()
}

/// The `T` of `Iterator<Item = T>`.
pub fn iterator_item(bound: &TypeParamBound) -> Option<&Type> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    bound.path.segments.last().filter(|last| last.ident == "Iterator")?;
    match generic_arguments(&bound.path).next()? {
        GenericArgument::AssocType(item) => Some(&item.ty),
        _ => None,
    }
}
