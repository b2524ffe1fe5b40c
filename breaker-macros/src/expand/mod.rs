//! The last stage: writes out a checked plan. It cannot fail.

mod arguments;
mod block;
mod call;
mod declare;
mod future;
mod hold;
mod stream;
mod verdict;
mod waiting;

use crate::check::{Fallback, Flavour, Guard, Judge, Source, Streaming};
use crate::parse::function::Function;
use crate::parse::mentions::Mentions;
use crate::tokens::{generated_at, group, hidden, map_leaves};
use arguments::{Arguments, Needs, Passing};
pub use block::block;
pub use declare::{Timeout, declaration};
use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Path;

pub fn guard(guard: Guard) -> TokenStream {
    let Function { attributes, visibility, signature, inner_attributes, body } = &guard.function;
    let mut signature = signature.clone();
    let passing = passing(&guard);
    let Arguments { outside, inside, forward } = arguments::arrange(
        &mut signature,
        &Needs {
            passing,
            body: &Mentions::of(body.statements()),
            options: &Mentions::of(option_tokens(&guard)),
            is_repeated: guard.retries.is_some(),
            forwarded: matches!(guard.fallback, Some(Fallback::Path(_))),
            observed: attributes.iter().any(|attribute| {
                attribute.path().segments.last().is_some_and(|last| last.ident == "instrument")
            }),
        },
    );

    let private = private_at(&guard.runtime, Span::call_site());
    let (breaker, (timeout, timeout_constant)) = (hidden("__breaker"), declare::timeout(&guard));
    let hold = hold::hold(&guard, timeout_constant.as_ref());
    let (may_nest, has_fallback) = (guard.may_nest, guard.fallback.is_some());
    let (function, is_low) = (
        hidden("__function"),
        guard.low_priority.as_ref().map_or(quote!(false), ToTokens::to_token_stream),
    );
    let describe = quote! {
        let #function = #private::Function { may_nest: #may_nest, has_fallback: #has_fallback, is_low_priority: #is_low, may_retry: false, is_repeat: false };
    };
    let (admit, waiting) = (waiting::admit(&guard), waiting::options(&guard));
    let parts = call::Parts { admit, body: guarded_body(&guard, &inside, passing), forward };
    let call = match (&guard.flavour, guard.streaming) {
        (Flavour::Future(wrapper, returned), _) => {
            future::guarded_future(&guard, *wrapper, returned, parts)
        }
        (_, Some(Streaming::Alone(wrapper))) => stream::guarded_stream(&guard, wrapper, parts),
        _ => stream::watch_in_result(&guard, call::guarded_call(&guard, parts)),
    };
    let idle_timer = stream::idle_timer(&guard);
    let mut statements =
        quote!(#outside #timeout #waiting #describe let #breaker = #hold; #idle_timer #call);
    if let Flavour::Async(Some(wrapper)) = &guard.flavour {
        statements = wrapper.wrap(&mut signature, statements);
    }
    let body = body.with(quote!(#(#inner_attributes)* #statements)).braces;
    quote!(#(#attributes)* #visibility #signature #body)
}

fn passing(guard: &Guard) -> Passing {
    let mut after_the_body = judge_tokens(guard);
    guard
        .map_err
        .as_ref()
        .filter(|_| guard.timeout.is_some() || guard.idle_timeout.is_some())
        .to_tokens(&mut after_the_body);
    guard.item_failure_if.to_tokens(&mut after_the_body);
    let fallback = guard.fallback.as_ref().filter(|_| guard.falls_back_on_failure);
    if let Some(Fallback::Closure(closure)) = fallback {
        closure.body.to_tokens(&mut after_the_body);
    }
    let keeps_arguments = guard.retries.is_some()
        || matches!(fallback, Some(Fallback::Path(_)))
        || hold::needs_an_argument(guard, after_the_body);
    match (matches!(guard.flavour, Flavour::Async(_)), keeps_arguments) {
        (false, false) => Passing::IntoClosure,
        (false, true) => Passing::AsNeeded,
        (true, false) => Passing::IntoFuture,
        (true, true) => Passing::BorrowedByFuture,
    }
}

/// The user's block as a closure or an async block. Its braces take the span of the user's own,
/// without which no line of it would appear in a coverage report.
fn guarded_body(guard: &Guard, prelude: &TokenStream, passing: Passing) -> TokenStream {
    let braces = &guard.function.body.braces;
    let body = in_own_scope(braces.to_token_stream());
    if matches!(guard.flavour, Flavour::Async(_)) {
        return async_block(
            guard,
            passing == Passing::IntoFuture,
            braces.span(),
            quote!(#prelude #body),
        );
    }
    let block = group(Delimiter::Brace, braces.span(), quote!(#prelude #body));
    // A borrowed `self` would not live long enough where `Self` is itself a reference.
    let capture = (passing == Passing::IntoClosure).then(|| quote!(move));
    quote!(#capture || #block)
}

/// An async block whose output is known to be the judged type, so that `?` and coercions work in it.
fn async_block(guard: &Guard, moves: bool, span: Span, statements: TokenStream) -> TokenStream {
    let (private, ty) = (private_at(&guard.runtime, Span::call_site()), &guard.output.ty);
    let statements = quote!(if false { return #private::never::<#ty>(); } #statements);
    let (capture, block) = (moves.then(|| quote!(move)), group(Delimiter::Brace, span, statements));
    quote!(async #capture #block)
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
    guard.item_failure_if.to_tokens(&mut tokens);
    guard.low_priority.to_tokens(&mut tokens);
    guard.map_err.to_tokens(&mut tokens);
    let backoff = guard.retries.as_ref().and_then(|it| it.backoff.as_ref());
    for duration in
        guard.timeout.iter().chain(&guard.idle_timeout).chain(&guard.queue_for).chain(backoff)
    {
        duration.value.to_tokens(&mut tokens);
    }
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
