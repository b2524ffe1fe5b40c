//! The last stage: writes out a checked plan. It cannot fail.

mod arguments;
mod call;
mod declare;
mod hold;

use crate::check::{Fallback, Flavour, Guard, Judge, Source};
use crate::parse::function::{Block, Function};
use crate::parse::mentions::Mentions;
use crate::tokens::{generated_at, hidden, map_leaves};
use arguments::{Arguments, Needs, Passing};
pub use declare::declaration;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Path;

pub fn guard(guard: Guard) -> TokenStream {
    let Function { attributes, visibility, signature, inner_attributes, body } = &guard.function;
    let mut signature = signature.clone();
    let block = match &guard.flavour {
        Flavour::AsyncTail(tail) => &tail.block,
        Flavour::Sync | Flavour::Async(_) => body,
    };
    let keeps_arguments =
        guard.falls_back_on_failure || hold::needs_an_argument(&guard, judge_tokens(&guard));
    let (passing, moves) = match (&guard.flavour, keeps_arguments) {
        (Flavour::Sync, false) => (Passing::IntoClosure, false),
        (Flavour::Async(_), false) => (Passing::IntoFuture, true),
        (Flavour::Async(_), true) => (Passing::BorrowedByFuture, false),
        (Flavour::AsyncTail(tail), false) => (Passing::AsNeeded, tail.is_move),
        (Flavour::Sync | Flavour::AsyncTail(_), true) => (Passing::AsNeeded, false),
    };
    let Arguments { outside, inside, forward } = arguments::arrange(
        &mut signature,
        &Needs {
            passing,
            body: &Mentions::of(body.statements()),
            options: &Mentions::of(option_tokens(&guard)),
            forwarded: matches!(guard.fallback, Some(Fallback::Path(_))),
            observed: attributes.iter().any(|attribute| {
                attribute.path().segments.last().is_some_and(|last| last.ident == "instrument")
            }),
        },
    );

    let timeout_name = Ident::new("__TIMEOUT", Span::call_site());
    let timeout = guard.timeout.as_ref().map(|_| &timeout_name);
    let timeout_constant = guard.timeout.as_ref().map(|argument| {
        let nanos = declare::amount(&guard.runtime, argument);
        quote!(const #timeout_name: ::core::primitive::u64 = #nanos;)
    });
    let (breaker, hold) = (hidden("__breaker"), hold::hold(&guard, timeout));
    let guarded_body = guarded_body(&guard, block, &inside, moves);
    let parts = call::Parts { breaker: &breaker, body: guarded_body, timeout, forward };
    let call = call::guarded_call(&guard, parts);
    let setup = quote!(#timeout_constant #outside let #breaker = #hold;);
    let statements = match &guard.flavour {
        Flavour::Sync | Flavour::Async(None) => quote!(#setup #call),
        Flavour::Async(Some(wrapper)) => wrapper.wrap(&mut signature, quote!(#setup #call)),
        Flavour::AsyncTail(tail) => {
            let rest = tail.with(quote!(async move { #call }));
            quote!(#setup #rest)
        }
    };
    let body = body.with(quote!(#(#inner_attributes)* #statements)).braces;
    quote!(#(#attributes)* #visibility #signature #body)
}

/// The user's block as a closure, or as an async block with its return type made known.
fn guarded_body(guard: &Guard, block: &Block, prelude: &TokenStream, moves: bool) -> TokenStream {
    let (private, ty) = (private_at(&guard.runtime, Span::call_site()), &guard.output.ty);
    let body = in_own_scope(block.braces.to_token_stream());
    if matches!(guard.flavour, Flavour::Sync) {
        return quote!(|| { #prelude #body });
    }
    let capture = moves.then(|| quote!(move));
    quote!(async #capture { if false { return #private::never::<#ty>(); } #prelude #body })
}

/// A match arm is the one place for the user's expression that drops its temporaries before our
/// locals, and raises neither `unused_braces` nor, where it diverges, `unreachable_code`.
fn in_own_scope(expression: TokenStream) -> TokenStream {
    quote!(match () { () => #expression })
}

fn judge_tokens(guard: &Guard) -> TokenStream {
    match &guard.judge {
        Judge::AnyError => TokenStream::new(),
        Judge::FailureIf(judge) | Judge::Classify(judge) => judge.to_token_stream(),
    }
}

/// All the user's code in the options that can see the arguments.
fn option_tokens(guard: &Guard) -> TokenStream {
    let mut tokens = judge_tokens(guard);
    guard.key.to_tokens(&mut tokens);
    if let Source::Shared(breaker) = &guard.source {
        breaker.to_tokens(&mut tokens);
    }
    if let Some(Fallback::Closure(closure)) = &guard.fallback {
        closure.body.to_tokens(&mut tokens);
    }
    tokens
}

/// The runtime's hidden module, placed so that an error about a call into it points at `span`.
fn private_at(runtime: &Path, span: Span) -> TokenStream {
    let runtime = map_leaves(runtime.to_token_stream(), &|mut token| {
        token.set_span(token.span().located_at(span));
        token
    });
    quote_spanned!(generated_at(span)=> #runtime::__private)
}
