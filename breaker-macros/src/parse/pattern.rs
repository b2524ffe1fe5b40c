//! Reading a parameter's pattern.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, PatIdent};

/// The name in `name` or `mut name`.
pub fn plain_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(PatIdent { ident, by_ref: None, subpat: None, .. }) => Some(ident),
        _ => None,
    }
}

/// What it binds, in order.
pub fn bindings(pattern: &Pat) -> Vec<PatIdent> {
    let mut found = Vec::new();
    each_binding(&mut pattern.clone(), |binding| found.push(binding.clone()));
    found
}

pub fn each_binding(pattern: &mut Pat, visit: impl FnMut(&mut PatIdent)) {
    struct Each<F>(F);

    impl<F: FnMut(&mut PatIdent)> VisitMut for Each<F> {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            self.0(binding);
            visit_mut::visit_pat_ident_mut(self, binding);
        }
    }

    Each(visit).visit_pat_mut(pattern);
}

/// An expression that puts the value together again, if the pattern binds all of it by value.
pub fn rebuild(pattern: &Pat) -> Option<TokenStream> {
    fn each<'a>(parts: impl IntoIterator<Item = &'a Pat>) -> Option<Vec<TokenStream>> {
        parts.into_iter().map(rebuild).collect()
    }

    match pattern {
        Pat::Paren(inner) => rebuild(&inner.pat),
        Pat::Tuple(tuple) => each(&tuple.elems).map(|parts| quote!((#(#parts,)*))),
        Pat::Slice(slice) => each(&slice.elems).map(|parts| quote!([#(#parts),*])),
        Pat::TupleStruct(tuple) => {
            let path = &tuple.path;
            each(&tuple.elems).map(|parts| quote!(#path(#(#parts),*)))
        }
        Pat::Struct(record) if record.rest.is_none() => {
            let path = &record.path;
            let members = record.fields.iter().map(|field| &field.member);
            let parts = each(record.fields.iter().map(|field| &*field.pat))?;
            Some(quote!(#path { #(#members: #parts),* }))
        }
        _ => plain_name(pattern).map(|name| quote!(#name)),
    }
}
