//! `queue_for` and `retries`.
//!
//! ```text
//! let cause = loop {
//!     let cause = 'guard: {
//!         let mut call = match admit { Ok(call) => call, Err(why) => break 'attempts last or why };
//!         /* run the body, and return unless it has failed */
//!     };
//!     let Some(pause) = retries.plan(queue_for) else { break cause };
//!     last = Some(cause);
//!     sleep(pause).await;
//! };
//! ```

use super::call::{self, Parts};
use super::{declare, private_at, verdict};
use crate::check::{Flavour, Guard, Retries};
use crate::tokens::hidden;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Lifetime;

/// The statements that work out these options, before the body can take the arguments.
pub fn options(guard: &Guard) -> TokenStream {
    let backoff = guard.retries.as_ref().and_then(|it| it.backoff.as_ref());
    let mut statements: TokenStream =
        guard.queue_for.iter().chain(backoff).map(|it| declare::duration(guard, it).0).collect();
    let queue_for = hidden("__queue_for");
    statements.extend(guard.queue_for.as_ref().map(|_| quote!(let mut #queue_for = #queue_for;)));
    statements
}

/// The expression that asks the breaker.
pub fn admit(guard: &Guard) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let [breaker, function, retries, queue_for, decision] =
        ["__breaker", "__function", "__retries", "__queue_for", "__decision"].map(hidden);
    let (holder, function) = match (&guard.retries, guard.streaming) {
        (None, _) => (quote!(#breaker), quote!(#function)),
        (Some(_), None) => (quote!(&*#breaker), quote!(#retries.describe(#function))),
        (Some(_), Some(_)) => {
            (quote!(#private::owned(&#breaker)), quote!(#retries.describe(#function)))
        }
    };
    if guard.queue_for.is_none() {
        return quote!(#private::Call::admit_function(#holder, #function));
    }
    let wait = match guard.flavour {
        Flavour::Sync => {
            quote!(#private::Decision::blocking(&#breaker, #function, &mut #queue_for))
        }
        _ => quote!(#private::Decision::waiting(&#breaker, #function, &mut #queue_for).await),
    };
    quote! {
        (match #private::Decision::at_once(&#breaker, #function) {
            #private::Some(#decision) => #decision,
            #private::None => #wait,
        })
        .into_call(#holder, #function)
    }
}

pub fn retried_call(
    guard: &Guard,
    Retries { count, backoff }: &Retries,
    parts: Parts,
) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let [breaker, function, retries, call, why, cause, last, pause] =
        ["__breaker", "__function", "__retries", "__call", "__why", "__cause", "__last", "__pause"]
            .map(hidden);
    let (attempts, attempt) = (Lifetime::new("'__attempts", Span::mixed_site()), call::label());
    let (count, admit, run) =
        (declare::amount(&guard.runtime, count), &parts.admit, call::run(guard, &parts.body));
    let given_or = |is_given: bool, name, default| {
        let variable = hidden(name);
        if is_given { quote!(#variable) } else { default }
    };
    let backoff = given_or(backoff.is_some(), "__retry_backoff", quote!(#private::RETRY_BACKOFF));
    let patience =
        given_or(guard.queue_for.is_some(), "__queue_for", quote!(#private::Duration::ZERO));
    let sleep = match guard.flavour {
        Flavour::Sync => quote!(#retries.pause_blocking(#pause)),
        _ => quote!(#private::sleep(#pause).await),
    };
    let ((reason, answer), last_cause) =
        (verdict::answer(guard, &parts.forward), last_cause(guard));
    let count_fallback = guard.fallback.as_ref().map(|_| quote!(#retries.count_fallback();));
    quote! {
        const __RETRIES: u64 = #count;
        let #reason = {
            let mut #retries = #private::Retries::new(&#breaker, #function, __RETRIES, #backoff);
            let mut #last = #private::None;
            let #cause = #attempts: loop {
                let #cause = #attempt: {
                    let mut #call = match #admit {
                        #private::Ok(#call) => #call,
                        #private::Err(#why) => break #attempts #last.unwrap_or(#private::Cause::Rejected(#why)),
                    };
                    #private::drop(#last.take());
                    #retries.begin(&mut #call);
                    #run
                };
                let #private::Some(#pause) = #retries.plan(#patience) else { break #cause };
                #last = #private::Some(#cause);
                #sleep;
            };
            let #why = #last_cause;
            #count_fallback
            #why
        };
        #answer
    }
}

/// Returns from the function, unless `__cause` is for the fallback or is a refusal.
fn last_cause(guard: &Guard) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let [cause, value, why] = ["__cause", "__value", "__why"].map(hidden);
    if guard.falls_back_on_failure {
        return quote!(#cause);
    }
    let timed_out = match guard.timeout {
        Some(_) => verdict::failed(guard, "TimedOut", &why),
        None => quote!(#private::never()),
    };
    quote! {
        match #private::Cause::into_result(#cause) {
            #private::Ok(#value) => return #value,
            #private::Err(#private::BreakerError::TimedOut(#why)) => return #timed_out,
            #private::Err(#private::BreakerError::Rejected(#why)) => #why,
        }
    }
}
