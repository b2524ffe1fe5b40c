//! Our attribute on a block's method, inside `cfg_attr`. A macro cannot tell whether the condition
//! holds, so it writes the method out for both cases:
//!
//! ```text
//! #[cfg_attr(test, circuit_breaker(skip))] fn f()
//! ```
//! becomes
//! ```text
//! #[cfg(test)] #[circuit_breaker(skip)] fn f()
//! #[cfg(not(test))] fn f()
//! ```

use crate::parse::function::Function;
use crate::tokens::is_punct;
use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Meta, Token, parse::Parser, parse_quote, punctuated::Punctuated};

pub fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "circuit_breaker")
}

pub fn may_be_ours(attribute: &Attribute) -> bool {
    is_ours(attribute) || cfg_attr(attribute).is_some_and(|(_, it)| it.iter().any(may_be_ours))
}

pub fn split_on_cfg_attr(mut function: Function) -> Vec<Function> {
    let conditional = |(at, it)| Some((at, cfg_attr(it).filter(|_| may_be_ours(it))?));
    let Some((at, (condition, attributes))) =
        function.attributes.iter().enumerate().find_map(conditional)
    else {
        return vec![function];
    };
    let mut otherwise = function.clone();
    otherwise.attributes[at] = parse_quote!(#[cfg(not(#condition))]);
    function.attributes[at] = parse_quote!(#[cfg(#condition)]);
    function.attributes.splice(at + 1..at + 1, attributes);
    [function, otherwise].into_iter().flat_map(split_on_cfg_attr).collect()
}

/// The condition and the attributes of a `cfg_attr`.
fn cfg_attr(attribute: &Attribute) -> Option<(TokenStream, Vec<Attribute>)> {
    let list = attribute.meta.require_list().ok().filter(|it| it.path.is_ident("cfg_attr"))?;
    let mut tokens = list.tokens.clone().into_iter();
    let condition = tokens.by_ref().take_while(|it: &TokenTree| !is_punct(it, ',')).collect();
    let metas = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens.collect()).ok()?;
    Some((
        condition,
        metas.into_iter().map(|meta| Attribute { meta, ..attribute.clone() }).collect(),
    ))
}
