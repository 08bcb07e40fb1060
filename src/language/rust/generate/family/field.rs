//! A field of `Name { field, ..base }`, deleted so that it takes the base's value.

use syn::{ExprStruct, Member};

use super::{Family, Mutation, Source};

pub fn of(literal: &ExprStruct, source: Source) -> Vec<Mutation> {
    if literal.rest.is_none() {
        return Vec::new();
    }
    let name = source.words(&literal.path);
    let deletions = literal.fields.pairs().filter_map(|with_comma| {
        let Member::Named(field) = &with_comma.value().member else { return None };
        let description = format!("delete field {field} from struct {name} expression");
        Some(Mutation::new(Family::Field, source.range(&with_comma), "", description))
    });
    deletions.map(Mutation::altering_flow).collect()
}
