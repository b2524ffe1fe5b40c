//! Works out what kind of function is annotated, and what of its result is judged.

use super::plan::{Flavour, Streaming};
use crate::parse::function::{AsyncTrait, Function, Output};
use crate::parse::returns::{self, Lazy, Wrapper};
use quote::quote;
use syn::{Error, Path, Result};

pub struct Target {
    pub flavour: Flavour,
    pub output: Output,
    pub streaming: Option<Streaming>,
}

/// With `classifies`, a stream that stands alone is a value like any other.
pub fn target(function: &mut Function, runtime: &Path, classifies: bool) -> Result<Target> {
    let (flavour, output) = flavour(function, runtime)?;
    let written = output.written.as_ref();
    let inside = written.and_then(stream_inside);
    let alone = written
        .and_then(returns::stream)
        .filter(|_| !classifies && !matches!(flavour, Flavour::Future(..)));
    let streaming = match (inside, alone) {
        (Some(stream), _) => Some(Streaming::InResult(stream.wrapper)),
        (_, Some(stream)) => Some(Streaming::Alone(wrappable(stream.wrapper, &output)?)),
        (None, None) => None,
    };
    Ok(Target { flavour, output, streaming })
}

/// The name of a type is weak evidence, and enough only for a stream that has nothing else to judge.
pub fn stream_inside(result: &syn::Type) -> Option<Lazy<'_>> {
    let inside = returns::inside_result(result).and_then(returns::stream);
    inside.filter(|it| it.yields.is_some() && it.wrapper != Wrapper::Constrained)
}

/// Refuses the functions that no attribute could guard.
pub fn guardable(function: &Function) -> Result<()> {
    if let Some(constness) = function.signature.constness {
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
    Ok(())
}

/// The future that a plain `fn` returns, if its type or the end of its body shows one.
pub fn returned_future<'a>(function: &Function, declared: &'a Output) -> Option<Lazy<'a>> {
    let written = declared.written.as_ref().filter(|_| function.signature.asyncness.is_none())?;
    let is_behind_alias =
        || returns::stream(written).is_none() && function.body.ends_in_boxed_future();
    returns::future(written)
        .or_else(|| is_behind_alias().then_some(Lazy { wrapper: Wrapper::Boxed, yields: None }))
}

fn flavour(function: &mut Function, runtime: &Path) -> Result<(Flavour, Output)> {
    let declared = Output::declared(&function.signature);
    let Some(Lazy { wrapper, yields }) = returned_future(function, &declared) else {
        let is_async = function.signature.asyncness.is_some();
        return Ok((if is_async { Flavour::Async(None) } else { Flavour::Sync }, declared));
    };
    let ty = &declared.ty;
    let output = match yields {
        Some(output) => Output::of(output),
        None if declared.has_impl_trait => Output::unwritten(quote!(_), declared.span),
        None => {
            Output::unwritten(quote!(<#ty as #runtime::__private::Future>::Output), declared.span)
        }
    };
    Ok(match AsyncTrait::unwrap(function) {
        Some(rewritten) => (Flavour::Async(Some(rewritten)), output),
        None => (Flavour::Future(wrappable(wrapper, &declared)?, declared.into()), output),
    })
}

fn wrappable(wrapper: Wrapper, returned: &Output) -> Result<Wrapper> {
    let message = "the breaker wraps what this returns, and a wrapper can keep no further trait \
                   but `Send`, `Sync` and `Unpin`; remove the others";
    match wrapper {
        Wrapper::Constrained => Err(Error::new_spanned(&returned.written, message)),
        _ => Ok(wrapper),
    }
}
