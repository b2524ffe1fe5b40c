//! A plain `fn` that returns a future. It is admitted when it is called.
//!
//! ```text
//! let admitted = match Call::admit(breaker) {
//!     Ok(call) => Ok(call.with_future(|| { body })),
//!     Err(why) => Err(why),                           // or the fallback's future
//! };
//! Box::pin(async move { /* await the body's future, and go on as an `async fn` does */ })
//! ```

use super::call::{self, Parts};
use super::{async_block, private_at, stream, verdict};
use crate::check::{Fallback, Guard};
use crate::parse::{function::Output, returns::Wrapper};
use crate::tokens::{generated_at, hidden};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

pub fn guarded_future(
    guard: &Guard,
    wrapper: Wrapper,
    returned: &Output,
    parts: Parts,
) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let (call, why, future, admitted) =
        (hidden("__call"), hidden("__why"), hidden("__future"), hidden("__admitted"));
    let Parts { admit, body, forward } = parts;
    // Unless it may follow the body, the fallback takes the arguments now. The future then keeps
    // none that the body did not keep, and so stays as `Send` and as long-lived as it was.
    let early = guard.fallback.as_ref().filter(|_| !guard.falls_back_on_failure);
    let refusal = match early {
        None => quote!(#private::Err(#why) => #private::Err(#why)),
        Some(Fallback::Path(path)) => {
            let answer = verdict::now_or_later(guard, path, &forward);
            quote!(#private::Err(_) => #private::Err(#private::answer(#answer)))
        }
        Some(Fallback::Closure(closure)) => {
            let (reason, answer) = verdict::inline(guard, closure);
            let answer =
                async_block(guard, true, Span::call_site(), quote!(let #reason = #why; #answer));
            quote!(#private::Err(#why) => #private::Err(#answer))
        }
    };
    let rejected =
        early.map_or_else(|| call::leave(guard, "Rejected"), |_| quote!(return #why.await));
    let run = call::run(guard, &quote!(#future));
    let mut statements = quote! {
        let (mut #call, #future) = match #admitted {
            #private::Ok(#admitted) => #admitted,
            #private::Err(#why) => #rejected,
        };
        #call.start();
        #run
    };
    if early.is_none() {
        statements = call::with_answer(guard, &forward, statements);
    }
    let guarded = match guard.streaming {
        None => async_block(guard, true, Span::call_site(), statements),
        Some(_) => {
            let statements = stream::watch_in_result(guard, statements);
            quote!(async move { #statements })
        }
    };
    let (future_type, output, span) = (&returned.ty, &guard.output.ty, generated_at(returned.span));
    let at_return_type = private_at(&guard.runtime, span);
    let wrapped = match wrapper {
        Wrapper::Boxed => {
            quote_spanned!(span=> #at_return_type::BoxedFuture::from_future(#guarded))
        }
        Wrapper::Opaque { is_unpin: true } => quote!(#private::box_pin(#guarded)),
        _ => guarded,
    };
    let allow = call::allow_assignments(guard);
    quote! {
        #allow let #admitted = match #admit {
            #private::Ok(#call) => #private::Ok(#call.with_future::<#future_type, #output>(#body)),
            #refusal,
        };
        #wrapped
    }
}
