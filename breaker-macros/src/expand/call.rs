//! Admit, run, record, and otherwise fall back.
//!
//! ```text
//! let why = 'guard: {
//!     let mut call = match Call::admit(breaker) { Ok(call) => call, Err(why) => break 'guard why };
//!     let value = call.run::<R>(|| { body });         // or call.watch(async { body }).await
//!     call.finish(any_error(&value));
//!     return value;
//! };
//! refuse(why)                                         // or the fallback
//! ```
//! The body and the fallback each appear once, and nothing of the call is left alive while a
//! fallback is awaited.

use super::private_at;
use crate::check::{Fallback, Flavour, Guard, Judge};
use crate::tokens::{generated_at, hidden};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprClosure, Lifetime, ReturnType, spanned::Spanned};

pub struct Parts<'a> {
    pub breaker: &'a Ident,
    /// The closure or async block.
    pub body: TokenStream,
    pub timeout: Option<&'a Ident>,
    /// The argument list for a fallback function.
    pub forward: TokenStream,
}

pub fn guarded_call(
    guard: &Guard,
    Parts { breaker, body, timeout, forward }: Parts<'_>,
) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let (call, value, why) = (hidden("__call"), hidden("__value"), hidden("__why"));
    let label = Lifetime::new("'__guard", Span::mixed_site());
    let leave = |variant: &str| {
        let variant = Ident::new(variant, Span::call_site());
        match guard.falls_back_on_failure {
            true => quote!(break #label #private::Cause::#variant(#why)),
            false if variant == "TimedOut" => {
                let answer = error(guard, "timed_out", &why);
                quote!(return #answer)
            }
            false => quote!(break #label #why),
        }
    };
    let (rejected, timed_out) = (leave("Rejected"), leave("TimedOut"));
    let run = match (&guard.flavour, timeout) {
        (Flavour::Sync, _) => {
            let ty = &guard.output.ty;
            // Clippy would judge the closure's error type apart from the function's, which a trait
            // may have dictated.
            quote!(#[allow(clippy::result_large_err)] let #value = #call.run::<#ty>(#body);)
        }
        (_, None) => quote!(let #value = #call.watch(#body).await;),
        (_, Some(timeout)) => quote! {
            let #private::Ok(#value) = #call.watch(#private::limit(#timeout, #body)).await else {
                let #why = #call.time_out(#timeout);
                #timed_out
            };
        },
    };
    let outcome = outcome(guard, &value);
    let finish = if guard.falls_back_on_failure {
        quote! {
            match #call.finish_or_fall_back(#outcome, #value) {
                #private::Ok(#value) => return #value,
                #private::Err(#why) => #why,
            }
        }
    } else {
        quote!(#call.finish(#outcome); return #value;)
    };
    let (reason, answer) = match &guard.fallback {
        None => (quote!(#why), error(guard, "refuse", &why)),
        Some(Fallback::Path(path)) => (quote!(_), call_fallback(guard, path, &forward)),
        Some(Fallback::Closure(closure)) => inline_fallback(&private, closure),
    };
    quote! {
        let #reason = #label: {
            let mut #call = match #private::Call::admit(#breaker) {
                #private::Ok(#call) => #call,
                #private::Err(#why) => #rejected,
            };
            #run
            #finish
        };
        #answer
    }
}

/// Calls a runtime function that is generic over the return type. Every such call has the same
/// span, so rustc reports a type that does not fit once.
fn about_output(guard: &Guard, function: &str, arguments: &TokenStream) -> TokenStream {
    let span = generated_at(guard.output.span);
    let (private, function) = (private_at(&guard.runtime, span), Ident::new(function, span));
    let ty = &guard.output.ty;
    quote_spanned!(span=> #private::#function::<#ty, _>(#arguments))
}

/// An `Err` of the return type, from `why` by way of the runtime function `conversion`.
fn error(guard: &Guard, conversion: &str, why: &Ident) -> TokenStream {
    let span = generated_at(guard.output.span);
    let (private, conversion) = (private_at(&guard.runtime, span), Ident::new(conversion, span));
    about_output(guard, "failed", &quote_spanned!(span=> #private::#conversion(#why)))
}

fn outcome(guard: &Guard, value: &Ident) -> TokenStream {
    match &guard.judge {
        Judge::AnyError => about_output(guard, "any_error", &quote!(&#value)),
        Judge::FailureIf(test) => about_output(guard, "failure_if", &quote!(&#value, #test)),
        Judge::Classify(classify) => {
            let span = generated_at(guard.output.span);
            let private = private_at(&guard.runtime, span);
            quote_spanned!(span=> {
                use #private::AnyValue as _;
                #private::require_complete(#private::Returned::of(&#value).kind());
                #private::classify(&#value, #classify)
            })
        }
    }
}

fn call_fallback(guard: &Guard, path: &Expr, forward: &TokenStream) -> TokenStream {
    let span = generated_at(path.span());
    let answer = quote_spanned!(span=> #path(#forward));
    if matches!(guard.flavour, Flavour::Sync) {
        return answer;
    }
    let (private, ty) = (private_at(&guard.runtime, span), &guard.output.ty);
    let (value, future) = (hidden("__value"), hidden("__future"));
    quote_spanned! {span=>
        let #future = match #private::Answer::<#ty, _>::now_or_later(#answer) {
            #private::Ok(#value) => return #value,
            #private::Err(#future) => #future,
        };
        #future.await
    }
}

/// A closure is not called: its parameter and its body are written in place. That is how it sees
/// the arguments, may await, and returns what the function returns.
fn inline_fallback(private: &TokenStream, closure: &ExprClosure) -> (TokenStream, TokenStream) {
    let (parameter, body) = (closure.inputs.first(), &closure.body);
    let answer = super::in_own_scope(match &closure.output {
        ReturnType::Default => quote!(#body),
        ReturnType::Type(_, ty) => quote!(#private::identity::<#ty>(match () { () => #body })),
    });
    (quote!(#parameter), answer)
}
