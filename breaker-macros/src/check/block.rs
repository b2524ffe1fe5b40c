//! Decides which methods of an `impl` block are guarded, and with which options.

use super::plan::{BlockPlan, Member, Shape};
use super::{runtime, source, target::returned_future};
use crate::parse::block::{ImplBlock, Item};
use crate::parse::function::{Function, Output};
use crate::parse::options::{Argument, Options, Scope};
use crate::parse::returns;
use proc_macro2::TokenStream;
use syn::{Attribute, Error, Meta, Result, Type};

pub fn block(mut options: Options, mut block: ImplBlock) -> Result<BlockPlan> {
    let is_shared = |it: &Argument| it.word.scope == Scope::Call && it.word.name != "breaker";
    let inherited: Vec<_> = options.0.extract_if(.., |it| is_shared(it)).collect();
    let shape =
        if inherited.iter().any(|it| it.word.name == "key") { Shape::Keyed } else { Shape::Single };
    let runtime = runtime(&mut options)?;
    let source = source(options, shape)?;
    let members = std::mem::take(&mut block.items).into_iter().map(|item| match item {
        Item::Function(function) => member(*function, &inherited),
        Item::Other(tokens) => Ok(Member::Other(tokens)),
    });
    let members = members.collect::<Result<Vec<_>>>()?;
    if !members.iter().any(|member| matches!(member, Member::Guarded(..))) {
        let message = "this block has nothing to guard: no method takes `self` and returns a \
                       `Result`, or a future or stream of them";
        return Err(Error::new_spanned(&block.parsed_head.self_ty, message));
    }
    Ok(BlockPlan { runtime, block, source, members })
}

pub fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "circuit_breaker")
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
    let has = |names: &[&str]| names.iter().any(|name| options.get(name).is_some());
    let applies = |argument: &&Argument| match argument.word.name {
        "timeout" if !is_async => false,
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
