//! The second stage: checks which options go together, and on which functions. It gives a plan.

mod block;
mod conditional;
mod plan;
mod target;
mod waiting;

pub use block::block;
pub use conditional::may_be_ours;
pub use plan::*;

use crate::parse::options::{Argument, Options, Scope};
use crate::parse::{function::Function, mentions::Mentions};
use crate::tokens::bare_expr;
use quote::ToTokens;
use syn::{Error, Expr, ExprClosure, ExprLit, Lit, Path, Result, parse_quote};
use target::Target;

pub fn guard(mut options: Options, mut function: Function, is_in_block: bool) -> Result<Guard> {
    target::guardable(&function)?;
    let runtime = runtime(&mut options)?;
    let classifies = options.get("classify").is_some();
    let Target { flavour, output, streaming } =
        target::target(&mut function, &runtime, classifies)?;
    let is_async = !matches!(flavour, Flavour::Sync);
    let queue_for = waiting::take(&mut options, "queue_for", &flavour, streaming)?;
    let retries = waiting::take(&mut options, "retries", &flavour, streaming)?;
    if let (Some(retries), Some(Streaming::Alone(_))) = (&retries, streaming) {
        return Err(retries.error("`retries` concerns a function's result, and a stream has many; return the stream inside a `Result`"));
    }
    let retries = waiting::retries(retries, &mut options, &function)?;
    fits_the_function(&options, is_async, matches!(streaming, Some(Streaming::Alone(_))))?;
    fits_the_stream(&options, streaming)?;
    let idle_timeout = gated(options.take("idle_timeout"), "tokio", cfg!(feature = "tokio"))?;
    let item_failure_if = options.take("item_failure_if").map(callable).transpose()?;
    let timeout = gated(options.take("timeout"), "tokio", cfg!(feature = "tokio"))?;
    let key = gated(options.take("key"), "keyed", cfg!(feature = "keyed"))?.map(|key| key.value);
    let low_priority =
        options.take("low_priority").map(|argument| match bare_expr(&argument.value) {
            Expr::Lit(ExprLit { lit: Lit::Bool(_), .. }) => Ok(argument.value),
            Expr::Lit(_) | Expr::Closure(_) => {
                Err(argument.takes("a `bool`, which may use the arguments"))
            }
            _ => Ok(argument.value),
        });
    let judge = judge(&mut options)?;
    let keeps_error_text = keeps_error_text(&mut options)?;
    let fallback =
        options.take("fallback").map(|argument| fallback(argument, is_async)).transpose()?;
    let falls_back_on_failure = falls_back_on_failure(&mut options, fallback.is_some())?;
    // A block's `map_err` serves its other methods.
    let is_needed = is_in_block
        || fallback.is_none()
        || idle_timeout.is_some()
        || (timeout.is_some() && !falls_back_on_failure);
    let map_err = options.take("map_err").map(|argument| match is_needed {
        true => callable(argument),
        false => {
            Err(argument.error("`map_err` has no effect where the fallback answers; keep one"))
        }
    });
    let may_nest = options.get("breaker").is_some() || function.may_call_itself();
    Ok(Guard {
        runtime,
        function,
        flavour,
        output,
        streaming,
        may_nest,
        source: source(options, if key.is_some() { Shape::Keyed } else { Shape::Single })?,
        key,
        low_priority: low_priority.transpose()?,
        judge,
        keeps_error_text,
        timeout,
        idle_timeout,
        item_failure_if,
        queue_for,
        retries,
        map_err: map_err.transpose()?,
        fallback,
        falls_back_on_failure,
    })
}

fn fits_the_function(options: &Options, is_async: bool, is_stream: bool) -> Result<()> {
    let message = |argument: &Argument| match argument.word.name {
        name @ ("timeout" | "fallback_on") if is_stream => Some(format!(
            "`{name}` concerns a function's result, and a stream has many; return the stream inside \
             a `Result`, or remove `{name}`"
        )),
        name @ ("timeout" | "hung_after") if !is_async && !is_stream => Some(format!(
            "`{name}` needs an async function, since a sync call cannot be dropped part-way; \
             to count slow calls, use `slow_call = \"2s\"`"
        )),
        _ => None,
    };
    options.0.iter().find_map(|it| Some(it.error(message(it)?))).map_or(Ok(()), Err)
}

fn fits_the_stream(options: &Options, streaming: Option<Streaming>) -> Result<()> {
    let message = |argument: &Argument| match (argument.word.name, streaming) {
        (name @ ("idle_timeout" | "item_failure_if"), None) => Some(format!(
            "`{name}` concerns the items of a stream; return an `impl Stream` or a boxed one, alone or inside a `Result`"
        )),
        ("item_failure_if", Some(Streaming::Alone(_))) => Some(
            "a stream that stands alone has only its items to judge; write `failure_if`".into(),
        ),
        _ => None,
    };
    options.0.iter().find_map(|it| Some(it.error(message(it)?))).map_or(Ok(()), Err)
}

/// Checks the options of `breaker!` or `keyed_breaker!`.
pub fn declaration(mut options: Options, shape: Shape) -> Result<(Path, Declaration)> {
    if let Some(argument) = options.0.iter().find(|argument| argument.word.scope == Scope::Call) {
        return Err(argument.error(format!(
            "`{}` describes a call, not a breaker; move it to `#[circuit_breaker(...)]`",
            argument.word.name
        )));
    }
    let runtime = runtime(&mut options)?;
    Ok((runtime, own_breaker(options, shape, "use `keyed_breaker!`")?))
}

fn runtime(options: &mut Options) -> Result<Path> {
    let Some(argument) = options.take("crate") else { return Ok(parse_quote!(::breaker_runtime)) };
    let is_module = |path: &Path| path.segments.iter().all(|it| it.arguments.is_none());
    match bare_expr(&argument.value) {
        Expr::Path(path) if path.qself.is_none() && is_module(&path.path) => Ok(path.path.clone()),
        _ => Err(argument.takes("a path without quotes")),
    }
}

fn gated(argument: Option<Argument>, feature: &str, enabled: bool) -> Result<Option<Argument>> {
    match argument {
        Some(argument) if !enabled => Err(argument.error(format!(
            "`{}` needs a cargo feature; add `features = [\"{feature}\"]` to breaker-runtime",
            argument.word.name
        ))),
        argument => Ok(argument),
    }
}

fn callable(argument: Argument) -> Result<Expr> {
    match bare_expr(&argument.value) {
        Expr::Lit(_) => Err(argument.takes("a function or closure")),
        _ => Ok(argument.value),
    }
}

fn judge(options: &mut Options) -> Result<Judge> {
    match (options.take("failure_if"), options.take("classify")) {
        (None, None) => Ok(Judge::AnyError),
        (Some(argument), None) => callable(argument).map(Judge::FailureIf),
        (None, Some(argument)) => callable(argument).map(Judge::Classify),
        (Some(argument), Some(_)) => Err(argument.error(
            "`failure_if` has no effect beside `classify`, which judges every result; keep one",
        )),
    }
}

fn keeps_error_text(options: &mut Options) -> Result<bool> {
    let Some(argument) = options.take("error_text") else { return Ok(false) };
    match bare_expr(&argument.value) {
        Expr::Lit(ExprLit { lit: Lit::Bool(flag), .. }) => Ok(flag.value),
        _ => Err(argument.takes("`true` or `false`")),
    }
}

fn fallback(argument: Argument, is_async: bool) -> Result<Fallback> {
    match bare_expr(&argument.value) {
        path @ Expr::Path(_) => Ok(Fallback::Path(path.clone())),
        Expr::Closure(closure) if closure.inputs.len() != 1 => Err(Error::new_spanned(
            &argument.value,
            "a `fallback` closure takes one parameter, the reason, as in `|why| ...` or `|_| ...`; \
             the function's arguments are already in scope",
        )),
        Expr::Closure(ExprClosure { asyncness: Some(asyncness), .. }) if !is_async => {
            let message = "an async `fallback` needs an async function; remove `async`";
            Err(Error::new_spanned(asyncness, message))
        }
        Expr::Closure(closure) if matches!(bare_expr(&closure.body), Expr::Async(_)) => {
            let message = "a `fallback` that awaits is written `async |why| { ... }`";
            Err(Error::new_spanned(&argument.value, message))
        }
        Expr::Closure(closure) => Ok(Fallback::Closure(closure.clone())),
        _ => Err(argument.takes("a closure or the path of a function")),
    }
}

fn falls_back_on_failure(options: &mut Options, has_fallback: bool) -> Result<bool> {
    let Some(argument) = options.take("fallback_on") else { return Ok(false) };
    if !has_fallback {
        return Err(
            argument.error("`fallback_on` has no effect without a fallback; add `fallback = ...`")
        );
    }
    match bare_expr(&argument.value) {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if text.value() == "failure" => Ok(true),
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if text.value() == "rejection" => Ok(false),
        _ => Err(argument.takes("\"rejection\" or \"failure\"")),
    }
}

/// `options` has nothing left but `breaker` and breaker options.
fn source(mut options: Options, shape: Shape) -> Result<Source> {
    let Some(shared) = options.take("breaker") else {
        return own_breaker(options, shape, "add `key = ...`").map(Source::Own);
    };
    if let Some(argument) = options.0.first() {
        return Err(argument.error(format!(
            "`{}` has no effect beside `breaker`; move it to where that breaker is declared",
            argument.word.name
        )));
    }
    match bare_expr(&shared.value) {
        Expr::Lit(_) => Err(shared.takes("the breaker itself, not its name")),
        _ => Ok(Source::Shared(shared.value)),
    }
}

fn own_breaker(mut options: Options, shape: Shape, how_to_key: &str) -> Result<Declaration> {
    let names_self = |it: &&Argument| Mentions::of(it.value.to_token_stream()).has_keyword("Self");
    if let Some(argument) = options.0.iter().find(names_self) {
        let message = "a breaker is one static, which cannot depend on `Self`; name the type";
        return Err(Error::new_spanned(&argument.value, message));
    }
    let max_keys = options.take("max_keys").map(Box::new);
    if let Some(argument) = max_keys.as_ref().filter(|_| shape == Shape::Single) {
        return Err(argument.error(format!("`max_keys` has no effect without keys; {how_to_key}")));
    }
    let name = options.take("name").map(|argument| match bare_expr(&argument.value) {
        Expr::Lit(ExprLit { lit, .. }) if !matches!(lit, Lit::Str(_)) => {
            Err(argument.takes("a string"))
        }
        _ => Ok(argument.value),
    });
    Ok(Declaration { shape, name: name.transpose()?, max_keys, settings: options.0 })
}
