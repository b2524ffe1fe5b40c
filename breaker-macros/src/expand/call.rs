//! Admit, run, record, and otherwise fall back.
//!
//! ```text
//! let why = 'guard: {
//!     let mut call = match Call::admit(breaker) { Ok(call) => call, Err(why) => break 'guard why };
//!     let value = call.run::<R>(|| { body });         // or call.watch(pin!(async { body })).await
//!     call.finish(any_error(&value));
//!     return value;
//! };
//! refuse(why)                                         // or the fallback
//! ```
//! The body and the fallback each appear once, and nothing of the call is left alive while a
//! fallback is awaited.

use super::{private_at, verdict, waiting};
use crate::check::{Flavour, Guard, Streaming};
use crate::parse::{mentions::Mentions, pattern};
use crate::tokens::hidden;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{FnArg, Lifetime};

pub struct Parts {
    /// The expression that asks the breaker.
    pub admit: TokenStream,
    /// The user's body, as a closure or an async block.
    pub body: TokenStream,
    /// The argument list for a fallback function.
    pub forward: TokenStream,
}

pub fn guarded_call(guard: &Guard, Parts { admit, body, forward }: Parts) -> TokenStream {
    if let Some(retries) = &guard.retries {
        return waiting::retried_call(guard, retries, Parts { admit, body, forward });
    }
    let private = private_at(&guard.runtime, Span::call_site());
    let (call, why, rejected) = (hidden("__call"), hidden("__why"), leave(guard, "Rejected"));
    let run = run(guard, &body);
    with_answer(
        guard,
        &forward,
        quote! {
            let mut #call = match #admit {
                #private::Ok(#call) => #call,
                #private::Err(#why) => #rejected,
            };
            #run
        },
    )
}

/// Puts the answer after `statements`, which reach it through [`leave`].
pub fn with_answer(guard: &Guard, forward: &TokenStream, statements: TokenStream) -> TokenStream {
    let (label, (reason, answer)) = (label(), verdict::answer(guard, forward));
    quote!(let #reason = #label: { #statements }; #answer)
}

/// What to do with `__why`, which is a `Rejected` or a `TimedOut` as `variant` says.
pub fn leave(guard: &Guard, variant: &str) -> TokenStream {
    let (private, label, why) =
        (private_at(&guard.runtime, Span::call_site()), label(), hidden("__why"));
    if guard.falls_back_on_failure || guard.retries.is_some() {
        let variant = Ident::new(variant, Span::call_site());
        quote!(break #label #private::Cause::#variant(#why))
    } else if variant == "TimedOut" {
        let failed = verdict::failed(guard, variant, &why);
        quote!(return #failed)
    } else {
        quote!(break #label #why)
    }
}

/// Runs `body` as `__call`, gives the verdict, and returns unless a fallback is to answer.
pub fn run(guard: &Guard, body: &TokenStream) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let (call, value, why, ending) =
        (hidden("__call"), hidden("__value"), hidden("__why"), hidden("__ending"));
    let (evaluate, judge, kept) =
        (evaluate(guard, body), verdict::ending(guard, &value), hidden("__kept"));
    let text = guard.keeps_error_text.then(|| verdict::error_text(guard, &value, &ending));
    let finish = match (guard.streaming, text) {
        (Some(Streaming::InResult(_)), text) => {
            let text = text.unwrap_or_else(|| quote!(#private::None));
            quote!(#call.finish_or_keep(#ending, #text, &mut #kept);)
        }
        (_, Some(text)) => quote!(#call.finish_with(#ending, #text);),
        (_, None) => quote!(#call.finish(#ending);),
    };
    if !guard.falls_back_on_failure && guard.retries.is_none() {
        return quote!(#evaluate let #ending = #judge; #finish return #value;);
    }
    let retries = hidden("__retries");
    let note = match guard.retries {
        Some(_) => quote!(#retries.end(#ending);),
        None => quote!(#private::count_if_failed(&#call, #ending);),
    };
    quote! {
        #evaluate
        let #ending = #call.excuse(#judge);
        #note
        #finish
        match #private::unless_failed(#ending, #value) {
            #private::Ok(#value) => return #value,
            #private::Err(#why) => #why,
        }
    }
}

/// Binds `__value` to what `body` gives.
pub fn evaluate(guard: &Guard, body: &TokenStream) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let (call, value, pinned, ty) =
        (hidden("__call"), hidden("__value"), hidden("__body"), &guard.output.ty);
    let (allow, mark, retries) = (allow_assignments(guard), hidden("__mark"), hidden("__retries"));
    if matches!(guard.flavour, Flavour::Sync) {
        // Clippy would judge the closure's error type apart from the function's, which a trait may
        // have dictated.
        let run =
            quote!(#allow #[allow(clippy::result_large_err)] let #value = #call.run::<#ty>(#body););
        return match guard.retries {
            Some(_) => quote!(let #mark = #retries.mark(); #run #private::drop(#mark);),
            None => run,
        };
    }
    // The body is pinned where it is made. Passed by value, a debug build would copy it on the stack
    // at each step. The braces drop it before the verdict, which matters after a timeout.
    let marked = guard
        .retries
        .as_ref()
        .map(|_| quote!(let #pinned = #private::pin!(#retries.marked(#pinned));));
    let watch = |future| quote!({ let #pinned = #private::pin!(#body); #marked #call.watch(#future).await });
    if guard.timeout.is_none() {
        let watch = watch(quote!(#pinned));
        return quote!(#allow let #value = #watch;);
    }
    let (timeout, why, timed_out) =
        (hidden("__timeout"), hidden("__why"), leave(guard, "TimedOut"));
    let watch = watch(quote!(#private::pin!(#private::timeout(#timeout, #pinned))));
    let count = (guard.falls_back_on_failure && guard.retries.is_none())
        .then(|| quote!(#call.count_fallback();));
    quote! {
        let #timeout = #call.timeout(#timeout);
        #allow let #private::Ok(#value) = (#watch) else {
            let #why = #call.time_out(#timeout);
            #count
            #timed_out
        };
    }
}

/// The compiler does not see that a captured argument's destructor reads its fields.
pub fn allow_assignments(guard: &Guard) -> Option<TokenStream> {
    assigns_to_an_owned_argument(guard).then(|| quote!(#[allow(unused_assignments)]))
}

fn assigns_to_an_owned_argument(guard: &Guard) -> bool {
    let is_assigned =
        |name: &Ident| Mentions::of(guard.function.body.statements()).assigns_a_field_of(name);
    guard.function.signature.inputs.iter().any(|input| match input {
        FnArg::Receiver(it) => {
            it.mutability.is_some() && is_assigned(&Ident::new("self", it.self_token.span))
        }
        FnArg::Typed(it) => pattern::bindings(&it.pat)
            .iter()
            .any(|it| it.mutability.is_some() && is_assigned(&it.ident)),
    })
}

pub fn label() -> Lifetime {
    Lifetime::new("'__guard", Span::mixed_site())
}
