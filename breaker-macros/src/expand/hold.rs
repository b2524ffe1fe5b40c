//! The expression that gives a function its breaker.

use super::{Timeout, declare, private_at};
use crate::check::{Flavour, Guard, Source};
use crate::parse::mentions::Mentions;
use crate::parse::pattern;
use crate::tokens::{bare_expr, generated_at, is_shared_reference};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, FnArg, ReceiverKind, spanned::Spanned};

pub fn hold(guard: &Guard, timeout: Option<&Ident>) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let breaker = match &guard.source {
        Source::Own(own) => {
            let timeout = match (timeout, &guard.timeout) {
                (Some(constant), _) => Timeout::Constant(constant),
                (None, Some(_)) => Timeout::Unknown,
                (None, None) => Timeout::None,
            };
            declare::declaration(&guard.runtime, own, None, timeout)
        }
        Source::Shared(breaker) if guard.key.is_some() => {
            let span = generated_at(breaker.span());
            let private = private_at(&guard.runtime, span);
            quote_spanned!(span=> #private::Keys::keys(&(#breaker)))
        }
        Source::Shared(breaker) => {
            let span = generated_at(breaker.span());
            let private = private_at(&guard.runtime, span);
            // Cloning an `Arc` is a write that every thread shares, so it is avoided where it can be.
            let method = if outlives_the_function(guard) || can_borrow(guard, breaker) {
                "borrow"
            } else {
                "hold"
            };
            let method = Ident::new(method, span);
            quote_spanned!(span=> #private::Source::#method(&(#breaker)))
        }
    };
    let breaker = match &guard.key {
        Some(key) => {
            let span = generated_at(key.span());
            let (private, it) = (private_at(&guard.runtime, span), Ident::new("__key", span));
            quote_spanned! {span=>
                match &(#key) {
                    #it => {
                        use #private::AnyKey as _;
                        #private::for_key(#breaker, #it, #private::KeyOf(#it).text())
                    }
                }
            }
        }
        None => breaker,
    };
    match (outlives_the_function(guard), &guard.key) {
        (true, Some(_)) => quote!(#private::Handle::from(#breaker)),
        (true, None) => quote!(#private::owned(#breaker)),
        (false, _) => breaker,
    }
}

fn outlives_the_function(guard: &Guard) -> bool {
    matches!(guard.flavour, Flavour::Future(..)) || guard.streaming.is_some()
}

/// Whether `place` can stay borrowed while the body runs. It can if it is a static, or if it is
/// behind a shared reference.
fn can_borrow(guard: &Guard, place: &Expr) -> bool {
    let root = match bare_expr(place) {
        Expr::Field(field) => return can_borrow(guard, &field.base),
        Expr::Path(path) => path.path.get_ident(),
        _ => return false,
    };
    let inputs = &guard.function.signature.inputs;
    match root.and_then(|root| inputs.iter().find(|input| binds(input, root))) {
        Some(input) => is_shared_borrow(input),
        None => true,
    }
}

fn binds(input: &FnArg, name: &Ident) -> bool {
    match input {
        FnArg::Receiver(_) => name == "self",
        FnArg::Typed(typed) => Mentions::of(typed.pat.to_token_stream()).has(name),
    }
}

fn is_shared_borrow(input: &FnArg) -> bool {
    match input {
        FnArg::Receiver(receiver) => matches!(receiver.kind, ReceiverKind::Reference(_, _, None)),
        FnArg::Typed(typed) => is_shared_reference(&typed.ty),
    }
}

/// Whether `tokens` mention an argument that the body could move or borrow mutably.
pub fn needs_an_argument(guard: &Guard, tokens: TokenStream) -> bool {
    let mentions = Mentions::of(tokens);
    let inputs = guard.function.signature.inputs.iter();
    inputs.filter(|input| !is_shared_borrow(input)).any(|input| match input {
        FnArg::Receiver(_) => mentions.has_keyword("self"),
        FnArg::Typed(typed) => {
            pattern::bindings(&typed.pat).iter().any(|it| mentions.has(&it.ident))
        }
    })
}
