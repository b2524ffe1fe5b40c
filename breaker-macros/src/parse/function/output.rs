//! A type that generated code has to name: what a function returns, or what that resolves to.

use crate::tokens::generated_at;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{ReturnType, Signature, Type, parse_quote, spanned::Spanned};

pub struct Output {
    /// The type as the user wrote it, if they did.
    pub written: Option<Type>,
    /// The type with `_` for each `impl Trait`, so that it can be written inside the body. Its
    /// tokens keep their spans, which decide the edition that they are read in.
    pub ty: TokenStream,
    pub has_impl_trait: bool,
    /// Where errors about it point.
    pub span: Span,
}

impl Output {
    /// What the function returns, or an `async fn` resolves to.
    pub fn declared(signature: &Signature) -> Self {
        match &signature.output {
            ReturnType::Default => {
                let span = signature.ident.span();
                Self::unwritten(quote_spanned!(generated_at(span)=> ()), span)
            }
            ReturnType::Type(_, ty) => Self::of(ty),
        }
    }

    pub fn of(ty: &Type) -> Self {
        let (mut nameable, mut infer) = (ty.clone(), InferImplTrait { has_found: false });
        infer.visit_type_mut(&mut nameable);
        let (written, has_impl_trait) = (Some(ty.clone()), infer.has_found);
        Self { written, ty: nameable.into_token_stream(), has_impl_trait, span: ty.span() }
    }

    pub fn unwritten(ty: TokenStream, span: Span) -> Self {
        Self { written: None, ty, has_impl_trait: false, span }
    }
}

struct InferImplTrait {
    has_found: bool,
}

impl VisitMut for InferImplTrait {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(_) => (*ty, self.has_found) = (parse_quote!(_), true),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
