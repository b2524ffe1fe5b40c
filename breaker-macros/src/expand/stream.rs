//! A function that returns a stream of `Result`s, which is judged by how it ends.

use super::call::{self, Parts};
use super::{async_block, declare, private_at, verdict};
use crate::check::{Fallback, Flavour, Guard, Judge, Streaming};
use crate::parse::function::Output;
use crate::parse::returns::{self, Wrapper};
use crate::tokens::{bare_expr, generated_at, hidden};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;

/// Wraps the stream in what `statements` return, if there is one. They keep a call that went well.
///
/// ```text
/// let mut kept = None;
/// let value = (|| { statements })();
/// value.map(|stream| watch(stream, kept))
/// ```
pub fn watch_in_result(guard: &Guard, statements: TokenStream) -> TokenStream {
    let Some(Streaming::InResult(wrapper)) = guard.streaming else { return statements };
    let private = private_at(&guard.runtime, Span::call_site());
    let (kept, value, ty) = (hidden("__kept"), hidden("__value"), &guard.output.ty);
    let evaluated = if matches!(guard.flavour, Flavour::Sync) {
        quote!(#private::returning::<#ty>(|| { #statements }))
    } else {
        let block = async_block(guard, false, Span::call_site(), statements);
        quote!(#block.await)
    };
    let watch = if wrapper == Wrapper::Boxed { quote!(watch_boxed) } else { quote!(watch_opaque) };
    let item = item(guard, quote!(_));
    let test = (guard.item_failure_if.as_ref())
        .map(|test| quote!(#private::for_errors_inside(&#value, #item, #test)));
    let (judge, idle) =
        (judge_of_items(guard, test.unwrap_or_else(|| quote!(#private::Always))), idle(guard));
    let options = hidden("__options");
    quote! {
        let mut #kept = #private::None;
        #[allow(clippy::result_large_err)]
        let #value = #evaluated;
        {
            use #private::Unwatchable as _;
            let #options = (#judge, #idle);
            #private::Returned::of(&#value).#watch(#value, #kept, #options.0, #options.1)
        }
    }
}

/// A stream that stands alone. A refusal is its only item, unless a fallback gives a stream.
pub fn guarded_stream(guard: &Guard, wrapper: Wrapper, parts: Parts) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    let (call, value, why) = (hidden("__call"), hidden("__value"), hidden("__why"));
    let (admit, evaluate, ty) =
        (&parts.admit, call::evaluate(guard, &parts.body), &guard.output.ty);
    let (judge, test) = (
        hidden("__judge"),
        match &guard.judge {
            Judge::FailureIf(test) => {
                let item = item(guard, quote!(_));
                quote!(#private::for_errors_of(&#value, #item, #test))
            }
            _ => quote!(#private::Always),
        },
    );
    let (test, idle) = (judge_of_items(guard, test), idle(guard));
    let span = generated_at(guard.output.span);
    let at_return_type = private_at(&guard.runtime, span);
    let (reason, answer) = match &guard.fallback {
        None if guard.map_err.is_some() => {
            let error = verdict::error(guard, &item(guard, quote!(())), "Rejected", &why);
            (quote!(#why), quote!(#private::one_error(#error, #private::identity)))
        }
        None => (quote!(#why), {
            let error = verdict::error(guard, &item(guard, quote!(())), "Rejected", &why);
            quote_spanned!(span=> #at_return_type::one_error(#why, |#why: #private::Rejected| #error))
        }),
        Some(Fallback::Path(_)) if wrapper == Wrapper::Boxed => {
            verdict::answer(guard, &parts.forward)
        }
        Some(Fallback::Path(path)) => (quote!(_), verdict::call(path, &parts.forward)),
        Some(Fallback::Closure(closure)) => verdict::inline(guard, closure),
    };
    let (answer_type, refused) = match &guard.fallback {
        // Code that never returns has no type to infer a stream from.
        Some(Fallback::Closure(closure)) if panics(&closure.body) => {
            (quote!(#private::OneError<(), _, _>), answer)
        }
        Some(_) if wrapper == Wrapper::Boxed => {
            (quote!(#ty), quote!(#private::EitherStream::<_, #ty>::Refused { stream: { #answer } }))
        }
        _ => (quote!(_), quote!(#private::EitherStream::Refused { stream: #answer })),
    };
    let stream = quote! {
        match #admit {
            #private::Ok(mut #call) => {
                #evaluate
                let #judge = #test;
                #private::EitherStream::<_, #answer_type>::Admitted { stream: #call.with_stream(#value, #judge, #idle) }
            }
            #private::Err(#why) => {
                let #reason = #why;
                #refused
            }
        }
    };
    match wrapper {
        Wrapper::Boxed => quote_spanned!(span=> #at_return_type::BoxedStream::from_stream(#stream)),
        _ => stream,
    }
}

/// The statements that make the timer for `idle_timeout`, while the breaker is at hand.
pub fn idle_timer(guard: &Guard) -> Option<TokenStream> {
    let private = private_at(&guard.runtime, Span::call_site());
    let (time, _) = declare::duration(guard, guard.idle_timeout.as_ref()?);
    let (breaker, timer) = (hidden("__breaker"), hidden("__idle_timeout"));
    Some(quote!(#time let #timer = #private::IdleTimer::new(&#breaker, #timer);))
}

/// That timer, and what makes the last item if it runs out.
fn idle(guard: &Guard) -> TokenStream {
    if guard.idle_timeout.is_none() {
        return quote!(((), ()));
    }
    let private = private_at(&guard.runtime, generated_at(guard.output.span));
    let (timer, why, value) = (hidden("__idle_timeout"), hidden("__why"), hidden("__value"));
    let error = verdict::error(guard, &item(guard, quote!(())), "TimedOut", &why);
    let mut convert = quote!(move |#why: #private::TimedOut| #error);
    if guard.map_err.is_some() && matches!(guard.streaming, Some(Streaming::InResult(_))) {
        convert = quote!({ use #private::OtherItems as _; #private::Returned::of(&#value).idle_error(#convert) });
    }
    quote!((#timer, #private::Some(#convert)))
}

/// Names the type of the stream's items, if that is written out in full, and `otherwise` if not.
fn item(guard: &Guard, otherwise: TokenStream) -> TokenStream {
    let written = guard.output.written.as_ref().map(|it| returns::inside_result(it).unwrap_or(it));
    let item = written.and_then(returns::stream).and_then(|it| it.yields).map(Output::of);
    let (private, ty) =
        (private_at(&guard.runtime, Span::call_site()), item.filter(|it| !it.has_impl_trait));
    let ty = ty.map_or(otherwise, |it| it.ty);
    quote!(#private::PhantomData::<#ty>)
}

fn judge_of_items(guard: &Guard, test: TokenStream) -> TokenStream {
    let private = private_at(&guard.runtime, Span::call_site());
    if guard.keeps_error_text { quote!(#private::WithText(#test)) } else { test }
}

fn panics(body: &Expr) -> bool {
    let names = ["panic", "todo", "unimplemented", "unreachable"];
    matches!(bare_expr(body), Expr::Macro(call) if names.iter().any(|name| call.mac.path.is_ident(name)))
}
