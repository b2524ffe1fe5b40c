//! Seeing through `#[async_trait]`, which has already made
//!
//! ```text
//! async fn f(mut self, (a, b): P) -> R { body }
//! ```
//! into
//! ```text
//! fn f(self, __arg1: P) -> Pin<Box<dyn Future<Output = R>>> {
//!     Box::pin(async move { let mut __self = self; let (a, b) = __arg1; body })
//! }
//! ```
//! The options use the names of the first form. So the first form is restored, guarded like any
//! `async fn`, and then wrapped again.

use super::{Block, Function};
use crate::parse::mentions::Mentions;
use crate::tokens::{flatten, group, is_word, map_leaves};
use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{FnArg, Local, Pat, PatIdent, Signature, Stmt, parse::Parser};

pub struct AsyncTrait {
    /// The tokens up to `Box::pin`, and the span of its parentheses.
    before: TokenStream,
    parentheses: Span,
    /// For each parameter whose pattern was restored, the name that `#[async_trait]` had given it.
    placeholders: Vec<Option<Pat>>,
}

impl AsyncTrait {
    pub fn has_rewritten(function: &Function) -> bool {
        function.signature.generics.lifetimes().any(|it| it.lifetime.ident == "async_trait")
    }

    /// Gives `function` back its patterns and its body, if `#[async_trait]` took them.
    pub fn unwrap(function: &mut Function) -> Option<Self> {
        Self::has_rewritten(function).then_some(())?;
        let signature = &mut function.signature;
        let mut before = flatten(function.body.statements());
        let Some(TokenTree::Group(argument)) = before.pop() else { return None };
        let block = match &flatten(argument.stream())[..] {
            [keyword, _, TokenTree::Group(block)] if is_word(keyword, "async") => Block::of(block),
            _ => return None,
        };
        let mut statements = syn::Block::parse_within.parse2(block.statements()).ok()?;

        let mut this = None;
        let mut restore = |input: &mut FnArg| match input {
            FnArg::Receiver(receiver) => {
                let name = Ident::new("self", receiver.self_token.span);
                if let Pat::Ident(PatIdent { mutability, .. }) =
                    take_binding(&mut statements, &name)?
                {
                    receiver.mutability = receiver.mutability.or(mutability);
                }
                this = Some(name);
                None
            }
            FnArg::Typed(parameter) => {
                let Pat::Ident(placeholder) = &*parameter.pat else { return None };
                let pattern = take_binding(&mut statements, &placeholder.ident)?;
                Some(std::mem::replace(&mut *parameter.pat, pattern))
            }
        };
        let placeholders = signature.inputs.iter_mut().map(&mut restore).collect();
        let body = map_leaves(quote!(#(#statements)*), &|token| match (&token, &this) {
            (TokenTree::Ident(name), Some(this)) if name == "__self" => this.clone().into(),
            _ => token,
        });
        function.body = block.with(body);
        Some(Self {
            before: before.into_iter().collect(),
            parentheses: argument.span(),
            placeholders,
        })
    }

    /// Moves the patterns from `signature` into the future again, ahead of `statements`.
    pub fn wrap(&self, signature: &mut Signature, statements: TokenStream) -> TokenStream {
        let mut bindings = TokenStream::new();
        for (input, placeholder) in signature.inputs.iter_mut().zip(&self.placeholders) {
            match (input, placeholder) {
                (FnArg::Receiver(receiver), _) => {
                    // This makes the future own `self`, even where the body does not use it.
                    let this = receiver.self_token;
                    bindings.extend(quote!(let _ = &#this;));
                }
                (
                    FnArg::Typed(parameter),
                    Some(placeholder @ Pat::Ident(PatIdent { ident, .. })),
                ) => {
                    let pattern = std::mem::replace(&mut *parameter.pat, placeholder.clone());
                    let cfg = parameter.attrs.iter().filter(|it| it.path().is_ident("cfg"));
                    bindings.extend(quote!(#(#cfg)* let #pattern = { #ident };));
                }
                (FnArg::Typed(_), _) => {}
            }
        }
        let (before, future) = (&self.before, quote!(async move { #bindings #statements }));
        let argument = group(Delimiter::Parenthesis, self.parentheses, future);
        quote!(#before #argument)
    }
}

/// Removes the `let` that does nothing but bind `name`, and gives its pattern.
fn take_binding(statements: &mut Vec<Stmt>, name: &Ident) -> Option<Pat> {
    let binds = |statement: &Stmt| match statement {
        Stmt::Local(Local { pat, init: Some(init), .. }) if !matches!(pat, Pat::Type(_)) => {
            Mentions::of(init.expr.to_token_stream()).is_only(name)
        }
        _ => false,
    };
    match statements.remove(statements.iter().position(binds)?) {
        Stmt::Local(local) => Some(local.pat),
        _ => None,
    }
}
