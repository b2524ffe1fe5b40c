//! The second stage: checks which options go together, and on which functions. It gives a plan.

mod plan;

pub use plan::*;

use crate::parse::function::{AsyncTail, AsyncTrait, Function, Output};
use crate::parse::options::{Argument, Options, Scope};
use crate::parse::{mentions::Mentions, pattern};
use crate::tokens::bare_expr;
use quote::ToTokens;
use syn::{Error, Expr, ExprClosure, ExprLit, FnArg, Lit, PatIdent, Path, Result, parse_quote};

pub fn guard(mut options: Options, mut function: Function) -> Result<Guard> {
    let (flavour, output) = target(&mut function)?;
    let is_async = !matches!(flavour, Flavour::Sync);
    for name in ["timeout", "hung_after"] {
        if let Some(argument) = options.get(name).filter(|_| !is_async) {
            return Err(argument.error(format!(
                "`{name}` needs an async function, since a sync call cannot be dropped part-way; \
                 to count slow calls, use `slow_call = \"2s\"`"
            )));
        }
    }
    let runtime = runtime(&mut options)?;
    let timeout = gated(options.take("timeout"), "tokio", cfg!(feature = "tokio"))?;
    let key = gated(options.take("key"), "keyed", cfg!(feature = "keyed"))?.map(|key| key.value);
    let judge = judge(&mut options)?;
    let fallback =
        options.take("fallback").map(|argument| fallback(argument, is_async)).transpose()?;
    let falls_back_on_failure = falls_back_on_failure(&mut options, fallback.is_some())?;
    if let Flavour::AsyncTail(tail) = &flavour {
        before_the_tail(tail, &function, fallback.as_ref())?;
    }
    let source = source(options, if key.is_some() { Shape::Keyed } else { Shape::Single })?;
    Ok(Guard {
        runtime,
        function,
        flavour,
        output,
        source,
        key,
        judge,
        timeout,
        fallback,
        falls_back_on_failure,
    })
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

fn target(function: &mut Function) -> Result<(Flavour, Output)> {
    let signature = &function.signature;
    if let Some(constness) = signature.constness {
        let message = "a breaker has state that changes at run time; remove `const`";
        return Err(Error::new_spanned(constness, message));
    }
    if let Some(attribute) =
        function.attributes.iter().find(|it| it.path().is_ident("track_caller"))
    {
        let message = "`#[track_caller]` would not reach the guarded body, which runs in a closure; \
                       remove it, or move it to a function that calls this one";
        return Err(Error::new_spanned(attribute, message));
    }
    if let Some(output) = Output::of_future(signature)
        && let Some(wrapper) = AsyncTrait::unwrap(function)
    {
        return Ok((Flavour::Async(Some(wrapper)), output));
    }
    let signature = &function.signature;
    let is_async = signature.asyncness.is_some();
    let tail = if is_async { None } else { AsyncTail::find(&function.body) };
    match (tail, Output::of_future(signature)) {
        (Some(tail), output) => {
            Ok((Flavour::AsyncTail(tail), output.unwrap_or_else(|| Output::inferred(signature))))
        }
        (None, Some(_)) => Err(Error::new_spanned(
            &signature.output,
            "this function returns a future, so it would be judged before any work is done; \
             write `async fn` and await the work, or end a plain `fn` with `async { ... }` \
             or `Box::pin(async { ... })`",
        )),
        (None, None) if is_async => Ok((Flavour::Async(None), Output::declared(signature))),
        (None, None) => Ok((Flavour::Sync, Output::declared(signature))),
    }
}

/// The statements before a final async block run unguarded, so they must not return early, or
/// shadow an argument that a fallback needs.
fn before_the_tail(
    tail: &AsyncTail,
    function: &Function,
    fallback: Option<&Fallback>,
) -> Result<()> {
    let before = Mentions::of(tail.before.clone());
    if before.has_keyword("return") {
        let message = "a future returned before the last async block would bypass the breaker; \
                       move the `return` into that block";
        return Err(Error::new(function.signature.ident.span(), message));
    }
    let Some(Fallback::Path(path)) = fallback else { return Ok(()) };
    let shadowed = function.signature.inputs.iter().find_map(|input| match input {
        FnArg::Typed(typed) => {
            pattern::bindings(&typed.pat).into_iter().find(|it| before.rebinds(&it.ident))
        }
        FnArg::Receiver(_) => None,
    });
    shadowed.map_or(Ok(()), |PatIdent { ident, .. }| {
        let message = format!(
            "`fallback` would get the local `{ident}` in place of the argument; \
             rename the local, or write `fallback = |_| ...`"
        );
        Err(Error::new_spanned(path, message))
    })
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

fn judge(options: &mut Options) -> Result<Judge> {
    let function = |argument: Argument| match bare_expr(&argument.value) {
        Expr::Lit(_) => Err(argument.takes("a function or closure")),
        _ => Ok(argument.value),
    };
    match (options.take("failure_if"), options.take("classify")) {
        (None, None) => Ok(Judge::AnyError),
        (Some(argument), None) => function(argument).map(Judge::FailureIf),
        (None, Some(argument)) => function(argument).map(Judge::Classify),
        (Some(argument), Some(_)) => Err(argument.error(
            "`failure_if` has no effect beside `classify`, which judges every result; keep one",
        )),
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
