//! `queue_for` and `retries`, which make a call wait.

use super::{Flavour, Retries, Streaming, gated};
use crate::parse::options::{Argument, Options};
use crate::parse::{function::Function, pattern};
use crate::tokens::bare_type;
use quote::ToTokens;
use syn::{Error, FnArg, ReceiverKind, Result, Type};

/// Takes the option of this name, if the function is able to wait.
pub fn take(
    options: &mut Options,
    name: &str,
    flavour: &Flavour,
    streaming: Option<Streaming>,
) -> Result<Option<Argument>> {
    let Some(argument) = options.take(name) else { return Ok(None) };
    let returned = match (flavour, streaming) {
        (Flavour::Future(..), _) => "future",
        (Flavour::Sync, Some(Streaming::Alone(_))) => "stream",
        (Flavour::Sync, _) => return Ok(Some(argument)),
        (Flavour::Async(_), _) => return gated(Some(argument), "tokio", cfg!(feature = "tokio")),
    };
    let result = if name == "retries" && returned == "stream" {
        " that returns the stream inside a `Result`"
    } else {
        ""
    };
    Err(argument.error(format!(
        "`{name}` must wait before the body runs, and this function returns its {returned} at once; write an `async fn`{result}"
    )))
}

pub fn retries(
    count: Option<Argument>,
    options: &mut Options,
    function: &Function,
) -> Result<Option<Retries>> {
    let backoff = options.take("retry_backoff");
    let Some(count) = count else {
        let message = "`retry_backoff` has no effect without retries; add `retries = 2`";
        return backoff.map_or(Ok(None), |backoff| Err(backoff.error(message)));
    };
    match function.signature.inputs.iter().find_map(changed_by_value) {
        Some(parameter) => Err(Error::new_spanned(
            parameter,
            "a retry would see this parameter as the last attempt left it; remove `mut`, and change a copy in the body",
        )),
        None => Ok(Some(Retries { count, backoff })),
    }
}

fn changed_by_value(input: &FnArg) -> Option<impl ToTokens> {
    match input {
        FnArg::Receiver(it) if matches!(it.kind, ReceiverKind::Reference(..)) => None,
        FnArg::Receiver(it) => it.mutability.map(|_| it.to_token_stream()),
        FnArg::Typed(it) => {
            let is_reference = matches!(bare_type(&it.ty), Type::Reference(_));
            let mut bindings = pattern::bindings(&it.pat).into_iter();
            let binding = bindings
                .find(|it| it.mutability.is_some() && (it.by_ref.is_none() || !is_reference));
            binding.map(|it| it.to_token_stream())
        }
    }
}
