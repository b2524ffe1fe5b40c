//! The static behind a breaker.
//!
//! ```text
//! breaker!(threshold = 3)
//! ```
//! becomes
//! ```text
//! {
//!     struct __Here;
//!     static __BREAKER: Breaker = {
//!         let mut config = DEFAULTS;
//!         set(&mut config, Opt::threshold, Value::Number(3));
//!         check_conflicts(&config, Opt::threshold);
//!         single(Naming::Marker(type_name::<__Here>), config, true, &__BREAKER)
//!     };
//!     submit! { list_single(&__BREAKER) }
//!     &__BREAKER
//! }
//! ```
//! A static is always evaluated: in a generic function, in one that is never called, and under
//! `cargo check`. Evaluation stops at the first bad value, so there is one error.

use super::private_at;
use crate::check::{Declaration, Guard, Shape};
use crate::duration::{BadDuration, parse_duration};
use crate::parse::options::{Argument, Kind};
use crate::tokens::{bare_expr, generated_at, hidden};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprLit, ExprPath, ExprUnary, Lit, LitInt, Path, UnOp, spanned::Spanned};

/// What is known at compile time of the `timeout` of a breaker's calls.
#[derive(Clone, Copy)]
pub enum Timeout<'a> {
    None,
    Constant(&'a Ident),
    Unknown,
}

/// `naming` replaces the default name, which is the path of the item around it.
pub fn declaration(
    runtime: &Path,
    declaration: &Declaration,
    naming: Option<TokenStream>,
    timeout: Timeout<'_>,
) -> TokenStream {
    let private = private_at(runtime, Span::call_site());
    let config = hidden("__config");
    let (mut sets, mut checks) = (TokenStream::new(), TokenStream::new());
    for argument in &declaration.settings {
        let (span, private, option) = located(runtime, argument);
        let value = value(&private, argument);
        sets.extend(quote_spanned!(span=> #private::set(&mut #config, #option, #value);));
        checks.extend(quote_spanned!(span=> #private::check_conflicts(&#config, #option);));
        if let (Timeout::Constant(timeout), "slow_call") = (timeout, argument.word.name) {
            checks.extend(quote_spanned!(span=> #private::check_slow_call(&#config, #timeout);));
        }
    }
    let may_time_out = !matches!(timeout, Timeout::None);
    let mutability = (!sets.is_empty()).then(|| quote!(mut));
    let (marker, naming) = match (&declaration.name, naming) {
        (Some(name), _) => {
            let private = private_at(runtime, name.span());
            (None, quote_spanned!(generated_at(name.span())=> #private::name(#name)))
        }
        (None, Some(naming)) => (None, naming),
        (None, None) => (
            Some(quote!(
                struct __Here;
            )),
            quote!(#private::Naming::Marker(#private::type_name::<__Here>)),
        ),
    };
    let (ty, listing, build) = match declaration.shape {
        Shape::Single => (
            quote!(Breaker),
            quote!(list_single),
            quote!(single(#naming, #config, #may_time_out, &__BREAKER)),
        ),
        Shape::Keyed => {
            let argument = declaration.max_keys.as_ref().map(|argument| amount(runtime, argument));
            let max_keys = argument.unwrap_or_else(|| quote!(#private::MAX_KEYS));
            (
                quote!(KeyedBreaker),
                quote!(list_keyed),
                quote!(keyed(#naming, #config, #may_time_out, #max_keys)),
            )
        }
    };
    quote!({
        #marker
        static __BREAKER: #private::#ty = {
            let #mutability #config = #private::DEFAULTS;
            #sets
            #checks
            #private::#build
        };
        #private::submit! { #private::#listing(&__BREAKER) }
        &__BREAKER
    })
}

/// The statements that bind `__timeout`, and the name of a constant with the same value, if any.
pub fn timeout(guard: &Guard) -> (TokenStream, Option<Ident>) {
    guard.timeout.as_ref().map(|argument| duration(guard, argument)).unwrap_or_default()
}

/// The same for any call option that is a duration. The variable is named after it.
pub fn duration(guard: &Guard, argument: &Argument) -> (TokenStream, Option<Ident>) {
    let (private, name) =
        (private_at(&guard.runtime, Span::call_site()), format!("__{}", argument.word.name));
    let (variable, value) = (hidden(&name), &argument.value);
    if !is_constant(value) {
        return (quote!(let #variable: #private::Duration = #value;), None);
    }
    let (constant, nanos) =
        (Ident::new(&name.to_uppercase(), Span::call_site()), amount(&guard.runtime, argument));
    let statements = quote! {
        const #constant: #private::Duration = #private::Duration::from_nanos(#nanos);
        let #variable = #constant;
    };
    (statements, Some(constant))
}

/// Whether a duration can be worked out, and so checked, at compile time.
fn is_constant(value: &Expr) -> bool {
    let is_of_duration =
        |path: &Path| path.segments.iter().rev().nth(1).is_some_and(|it| it.ident == "Duration");
    match bare_expr(value) {
        Expr::Lit(_) | Expr::Unary(ExprUnary { op: UnOp::Neg(_), .. }) => true,
        // A constant of any other type may belong to `Self` or to a generic parameter.
        Expr::Path(ExprPath { qself: None, path, .. }) => {
            let mut names = path.segments.iter().rev().map(|it| it.ident.to_string());
            names.next().is_some_and(|last| !last.contains(char::is_lowercase))
                && (is_of_duration(path) || names.all(|it| it.starts_with(char::is_lowercase)))
        }
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(function) if is_of_duration(&function.path))
                && !call.args.is_empty()
                && call
                    .args
                    .iter()
                    .all(|it| matches!(it, Expr::Lit(ExprLit { lit: Lit::Int(_), .. })))
        }
        _ => false,
    }
}

/// The checked value of an option that is not part of a `Config`, as a constant `u64`.
pub fn amount(runtime: &Path, argument: &Argument) -> TokenStream {
    let (span, private, option) = located(runtime, argument);
    let value = value(&private, argument);
    quote_spanned!(span=> #private::amount(#option, #value))
}

/// The span of an option's value, and the paths of `__private` and of the option with that span.
fn located(runtime: &Path, argument: &Argument) -> (Span, TokenStream, TokenStream) {
    let span = generated_at(argument.value.span());
    let private = private_at(runtime, span);
    let name = Ident::new(argument.word.name, span);
    let option = quote_spanned!(span=> #private::Opt::#name);
    (span, private, option)
}

/// Turns what was written into a `Value` without judging it. The runtime's rules word the errors.
fn value(private: &TokenStream, argument: &Argument) -> TokenStream {
    let expr = bare_expr(&argument.value);
    let value = match (expr, argument.word.kind) {
        (Expr::Lit(ExprLit { lit, .. }), _) => literal(lit, 1),
        (Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }), _) => match bare_expr(expr) {
            Expr::Lit(ExprLit { lit: lit @ Lit::Int(_), .. }) => literal(lit, -1),
            _ => quote!(Malformed),
        },
        (_, Kind::Count) => quote!(count(#expr)),
        (_, Kind::Time) => quote!(Time(#expr)),
        (_, Kind::Flag) => quote!(Flag(#expr)),
        (_, Kind::Share | Kind::Other) => quote!(word(#expr)),
    };
    quote!(#private::Value::#value)
}

fn literal(literal: &Lit, sign: i128) -> TokenStream {
    let is_count = |number: &LitInt| matches!(number.suffix(), "" | "u32");
    match literal {
        Lit::Int(number) if is_count(number) => {
            let number = sign * number.base10_parse().unwrap_or(i128::MAX);
            quote!(Number(#number))
        }
        Lit::Str(text) => match parse_duration(&text.value()) {
            Ok(time) => {
                let (seconds, nanos) = (time.as_secs(), time.subsec_nanos());
                quote!(time(#seconds, #nanos))
            }
            Err(BadDuration::CapitalM) => quote!(CapitalM),
            Err(BadDuration::Malformed) => quote!(word(#text)),
        },
        Lit::Bool(flag) => quote!(Flag(#flag)),
        _ => quote!(Malformed),
    }
}
