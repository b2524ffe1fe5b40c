//! The type of the value that the breaker judges.

use crate::tokens::{bare_type, generated_at, map_leaves};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Path, PathArguments, ReturnType, Signature, Type, TypeParamBound};
use syn::{parse_quote, spanned::Spanned};

pub struct Output {
    /// The type with `_` for each `impl Trait`, so that it can be written inside the body.
    pub ty: TokenStream,
    /// Where errors about it point.
    pub span: Span,
}

impl Output {
    /// What the function returns, or an `async fn` resolves to.
    pub fn declared(signature: &Signature) -> Self {
        match &signature.output {
            ReturnType::Default => {
                let span = signature.ident.span();
                Self { ty: quote_spanned!(generated_at(span)=> ()), span }
            }
            ReturnType::Type(_, ty) => Self::of(ty),
        }
    }

    /// What the future that a plain `fn` returns resolves to, if its type plainly is a future.
    pub fn of_future(signature: &Signature) -> Option<Self> {
        match &signature.output {
            ReturnType::Default => None,
            ReturnType::Type(_, ty) => future_output(ty).map(Self::of),
        }
    }

    /// For a future behind an alias, whose output the compiler must infer.
    pub fn inferred(signature: &Signature) -> Self {
        Self { ty: quote!(_), ..Self::declared(signature) }
    }

    fn of(ty: &Type) -> Self {
        let mut nameable = ty.clone();
        InferImplTrait.visit_type_mut(&mut nameable);
        // The copy is marked as generated, or clippy would lint the type wherever it is repeated.
        let ty_again = map_leaves(nameable.into_token_stream(), &|mut token| {
            if token.to_string() != "$crate" {
                token.set_span(generated_at(token.span()));
            }
            token
        });
        Self { ty: ty_again, span: ty.span() }
    }
}

struct InferImplTrait;

impl VisitMut for InferImplTrait {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(_) => *ty = parse_quote!(_),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

fn future_output(ty: &Type) -> Option<&Type> {
    let bounds = match bare_type(ty) {
        Type::ImplTrait(ty) => &ty.bounds,
        Type::TraitObject(ty) => &ty.bounds,
        Type::Path(ty) => {
            let inner = |names| {
                arguments(&ty.path, names).find_map(|argument| match argument {
                    GenericArgument::Type(ty) => Some(ty),
                    _ => None,
                })
            };
            // These count only with a lifetime and a type, as in `futures`. A user's own alias of the
            // same name may mean something else.
            let aliases = &["BoxFuture", "LocalBoxFuture"][..];
            return inner(aliases)
                .filter(|_| arguments(&ty.path, aliases).count() == 2)
                .or_else(|| inner(&["Pin", "Box"]).and_then(future_output));
        }
        _ => return None,
    };
    let traits = bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(&bound.path),
        _ => None,
    });
    traits.flat_map(|path| arguments(path, &["Future"])).find_map(|argument| match argument {
        GenericArgument::AssocType(output) => Some(&output.ty),
        _ => None,
    })
}

/// The generic arguments of `path`, if it ends in one of `names`.
fn arguments<'a>(
    path: &'a Path,
    names: &[&str],
) -> impl Iterator<Item = &'a GenericArgument> + use<'a> {
    let last = path.segments.last().filter(|last| names.iter().any(|name| last.ident == name));
    let arguments = last.and_then(|last| match &last.arguments {
        PathArguments::AngleBracketed(arguments) => Some(&arguments.args),
        _ => None,
    });
    arguments.into_iter().flatten()
}
