//! The user's code that judges a result, or answers in its place.

use super::{in_own_scope, private_at};
use crate::check::{Fallback, Flavour, Guard, Judge};
use crate::tokens::{generated_at, hidden};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprClosure, ReturnType, spanned::Spanned};

/// How the call ended, by its `value`.
pub fn ending(guard: &Guard, value: &Ident) -> TokenStream {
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

/// What `error_text` keeps of a `value` with this `ending`.
pub fn error_text(guard: &Guard, value: &Ident, ending: &Ident) -> TokenStream {
    about_output(guard, "text_of", &quote!(&#value, #ending))
}

/// The error, in the type that the `PhantomData` in `result` names, for `why`, which is a `Rejected` or a `TimedOut` as `variant` says.
pub fn error(guard: &Guard, result: &TokenStream, variant: &str, why: &Ident) -> TokenStream {
    let span = generated_at(guard.output.span);
    let private = private_at(&guard.runtime, span);
    let routed = quote_spanned!(span=> {
        use #private::{Unconverted as _, Wrapped as _};
        #private::Route::to(&#why, #result).pass(#why)
    });
    match &guard.map_err {
        Some(map_err) => {
            let variant = Ident::new(variant, span);
            quote!(#private::map_err(#private::BreakerError::#variant(#why), #map_err))
        }
        None if variant == "TimedOut" => quote_spanned!(span=> #private::timed_out(#routed)),
        None => quote_spanned!(span=> #private::refuse(#routed)),
    }
}

/// The same as an `Err` of the return type.
pub fn failed(guard: &Guard, variant: &str, why: &Ident) -> TokenStream {
    let span = generated_at(guard.output.span);
    let (private, ty, result) =
        (private_at(&guard.runtime, span), &guard.output.ty, hidden("__result"));
    let error = error(guard, &quote!(#result), variant, why);
    let failed = about_output(guard, "failed", &quote!(#result, #error));
    quote_spanned!(span=> { let #result = #private::PhantomData::<#ty>; #failed })
}

/// The pattern that takes the reason for not returning the body's value, and the code that answers.
pub fn answer(guard: &Guard, forward: &TokenStream) -> (TokenStream, TokenStream) {
    match &guard.fallback {
        None => {
            let why = hidden("__why");
            (quote!(#why), failed(guard, "Rejected", &why))
        }
        Some(Fallback::Path(path)) if matches!(guard.flavour, Flavour::Sync) => {
            (quote!(_), call(path, forward))
        }
        Some(Fallback::Path(path)) => {
            let (private, span) =
                (private_at(&guard.runtime, path.span()), generated_at(path.span()));
            let (answer, value, future) =
                (now_or_later(guard, path, forward), hidden("__value"), hidden("__future"));
            let awaited = quote_spanned! {span=>
                let #future = match #answer {
                    #private::Ok(#value) => return #value,
                    #private::Err(#future) => #future,
                };
                #future.await
            };
            (quote!(_), awaited)
        }
        Some(Fallback::Closure(closure)) => inline(guard, closure),
    }
}

/// Calls a fallback function with the arguments.
pub fn call(path: &Expr, forward: &TokenStream) -> TokenStream {
    quote_spanned!(generated_at(path.span())=> #path(#forward))
}

/// The same where it may return either the value or a future of it.
pub fn now_or_later(guard: &Guard, path: &Expr, forward: &TokenStream) -> TokenStream {
    let span = generated_at(path.span());
    let (private, ty, answer) =
        (private_at(&guard.runtime, span), &guard.output.ty, call(path, forward));
    quote_spanned!(span=> #private::Answer::<#ty, _>::now_or_later(#answer))
}

/// A closure is not called: its parameter and its body are written in place. That is how it sees
/// the arguments, may await, and returns what the function returns.
pub fn inline(guard: &Guard, closure: &ExprClosure) -> (TokenStream, TokenStream) {
    let private = private_at(&guard.runtime, Span::call_site());
    let (parameter, body) = (closure.inputs.first(), &closure.body);
    let answer = in_own_scope(match &closure.output {
        ReturnType::Default => quote!(#body),
        ReturnType::Type(_, ty) => quote!(#private::identity::<#ty>(match () { () => #body })),
    });
    (quote!(#parameter), answer)
}

/// Calls a runtime function that is generic over the return type. Every such call has the same
/// span, so rustc reports a type that does not fit once.
fn about_output(guard: &Guard, function: &str, arguments: &TokenStream) -> TokenStream {
    let span = generated_at(guard.output.span);
    let (private, function) = (private_at(&guard.runtime, span), Ident::new(function, span));
    let ty = &guard.output.ty;
    quote_spanned!(span=> #private::#function::<#ty, _>(#arguments))
}
