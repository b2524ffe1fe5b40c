//! Decides which methods of an `impl` block are guarded, and with which options.

use super::conditional::{is_ours, split_on_cfg_attr};
use super::plan::{BlockPlan, Member, Shape};
use super::{runtime, source, target::returned_future, target::stream_inside};
use crate::parse::block::{ImplBlock, Item};
use crate::parse::function::{AsyncTrait, Function, Output};
use crate::parse::options::{Argument, Options, Scope};
use crate::parse::returns;
use crate::tokens::{bare_expr, compile_error};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Error, Expr, ExprPath, Meta, Result, Type};

pub fn block(mut options: Options, mut block: ImplBlock) -> Result<BlockPlan> {
    if let Some(argument) = options.get("retries").or(options.get("retry_backoff")) {
        return Err(argument.error(format!(
            "`{}` on a block would declare every method safe to repeat; give it to each method that is",
            argument.word.name
        )));
    }
    let is_shared = |it: &Argument| it.word.scope == Scope::Call && it.word.name != "breaker";
    let inherited: Vec<_> = options.0.extract_if(.., |it| is_shared(it)).collect();
    let shape =
        if inherited.iter().any(|it| it.word.name == "key") { Shape::Keyed } else { Shape::Single };
    let runtime = runtime(&mut options)?;
    let source = source(options, shape)?;
    let mut members = Vec::new();
    for item in std::mem::take(&mut block.items) {
        match item {
            Item::Function(function) => {
                for function in split_on_cfg_attr(*function) {
                    members.push(member(function, &inherited)?);
                }
            }
            Item::Other(tokens) => members.push(Member::Other(tokens)),
        }
    }
    members.extend(refused_fallbacks(&members, &block.parsed_head.self_ty));
    if !members.iter().any(|member| matches!(member, Member::Guarded(..))) {
        let message = "this block has nothing to guard: no method takes `self` and returns a \
                       `Result`, or a future or stream of them";
        return Err(Error::new_spanned(&block.parsed_head.self_ty, message));
    }
    Ok(BlockPlan { runtime, block, source, members })
}

/// An error for each method whose fallback would be refused by the breaker that it stands in for. It
/// applies only in the builds that have both methods.
fn refused_fallbacks(members: &[Member], own_type: &Type) -> Vec<Member> {
    let guarded = || {
        members.iter().filter_map(|member| match member {
            Member::Guarded(function, options) => Some((function, options)),
            _ => None,
        })
    };
    let breaker = |options: &Options| {
        ["breaker", "key"]
            .map(|name| options.get(name).map(|it| it.value.to_token_stream().to_string()))
    };
    let mut errors = Vec::new();
    for (function, options) in guarded() {
        let Some(fallback) = options.get("fallback") else { continue };
        let Some(name) = method_of(own_type, &fallback.value) else { continue };
        for (other, _) in guarded()
            .filter(|it| it.0.signature.ident == *name && breaker(it.1) == breaker(options))
        {
            let message = format!(
                "`{name}` is guarded by the same breaker, so it would be refused too; put \
                 `#[circuit_breaker(skip)]` on it"
            );
            let error = compile_error(&Error::new_spanned(&fallback.value, message));
            let attributes = function.attributes.iter().chain(&other.attributes);
            let conditions = attributes.filter(|it| it.path().is_ident("cfg"));
            errors.push(Member::Other(quote!(#(#conditions)* #error)));
        }
    }
    errors
}

/// The name in `Self::name`, however `Self` is spelled.
fn method_of<'a>(own_type: &Type, value: &'a Expr) -> Option<&'a Ident> {
    let Expr::Path(ExprPath { qself, path, .. }) = bare_expr(value) else { return None };
    let mut segments = path.segments.iter().rev().map(|it| &it.ident);
    let name = segments.next()?;
    let owner = match qself {
        Some(qself) => returns::name(&qself.ty)?,
        None => segments.next()?.to_string(),
    };
    (owner == "Self" || Some(owner) == returns::name(own_type)).then_some(name)
}

fn member(mut function: Function, inherited: &[Argument]) -> Result<Member> {
    let attribute =
        function.attributes.iter().position(is_ours).map(|at| function.attributes.remove(at));
    let own = attribute.map(|attribute| match attribute.meta {
        Meta::List(list) => list.tokens,
        _ => TokenStream::new(),
    });
    if own.as_ref().is_some_and(|tokens| tokens.to_string().trim_end_matches([',', ' ']) == "skip")
    {
        return Ok(Member::Unguarded(function, None));
    }
    let declared = Output::declared(&function.signature);
    let future = returned_future(&function, &declared);
    let is_async = future.is_some() || function.signature.asyncness.is_some();
    // It is `None` for a future behind an alias, which is assumed to yield a `Result`.
    let judged = future.map_or(declared.written.as_ref(), |future| future.yields);
    let is_stream = judged.is_some_and(is_stream_of_results);
    let has_stream_inside =
        judged.and_then(stream_inside).is_some_and(|it| it.yields.is_some_and(returns::is_result));
    let is_fallible = match judged {
        Some(ty) => {
            is_stream
                || returns::is_result(ty)
                || (could_be_alias(ty) && function.body.ends_in_result())
        }
        None => declared.written.is_some(),
    };
    let is_method = function.signature.receiver().is_some();
    if own.is_none() && !(is_method && is_fallible) {
        let unsure = judged
            .filter(|ty| is_method && could_be_alias(ty) && function.signature.constness.is_none());
        return Ok(Member::Unguarded(
            function,
            unsure.map(Output::of).filter(|it| !it.has_impl_trait).map(Box::new),
        ));
    }

    let mut options = Options::read(own.unwrap_or_default())?;
    if let Some(argument) = options.0.iter().find(|it| it.word.scope != Scope::Call) {
        let name = argument.word.name;
        return Err(argument.error(format!(
            "`{name}` describes the block's breaker; move it to the block's attribute"
        )));
    }
    let is_async_fn =
        function.signature.asyncness.is_some() || AsyncTrait::has_rewritten(&function);
    let has = |names: &[&str]| names.iter().any(|name| options.get(name).is_some());
    let applies = |argument: &&Argument| match argument.word.name {
        "timeout" if !is_async => false,
        "idle_timeout" if !is_stream && !has_stream_inside => false,
        "item_failure_if" if !has_stream_inside => false,
        "queue_for" if !is_async_fn => false,
        "timeout" | "fallback_on" | "classify" if is_stream => false,
        "failure_if" | "classify" => !has(&["failure_if", "classify"]),
        name => !has(&[name]),
    };
    let inherited: Vec<_> = inherited.iter().filter(applies).cloned().collect();
    options.0.extend(inherited);
    Ok(Member::Guarded(function, options))
}

fn is_stream_of_results(ty: &Type) -> bool {
    returns::stream(ty).is_some_and(|stream| {
        stream.yields.map_or(returns::mentions_result(ty), returns::is_result)
    })
}

fn could_be_alias(ty: &Type) -> bool {
    const COMMON: [&str; 8] = ["Self", "Option", "String", "Vec", "Box", "Arc", "Pin", "Poll"];
    returns::name(ty)
        .is_some_and(|name| name.starts_with(char::is_uppercase) && !COMMON.contains(&&*name))
}
