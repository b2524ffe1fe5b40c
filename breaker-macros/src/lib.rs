//! The macros of `breaker-runtime`, which re-exports them. Depend on that crate, not this one.
//!
//! Tokens flow one way: `parse` reads them, `check` turns them into a plan or one error, and
//! `expand` writes the plan out and cannot fail. Rules on *values* are not here: they
//! are the runtime's `const fn`s, which the generated code has the compiler evaluate.

#![forbid(unsafe_code)]

#[cfg(test)]
mod any_tokens;
mod check;
mod duration;
mod expand;
mod nearest;
mod parse;
mod tokens;

use check::Shape;
use parse::block::{ImplBlock, Item};
use parse::{function::Function, options::Options};
use proc_macro2::TokenStream;
use tokens::compile_error;

/// Runs a function or method, sync or async, through a circuit breaker.
///
/// The signature stays as it is. A refused call returns `Err(E::from(Rejected))`, unless a
/// `fallback` answers. The guide lists [every option](guide/options/index.html) with its default.
///
/// The breaker is **one static per function**, shared by every `self` and every instantiation of
/// a generic function. `key` or `breaker = self.breaker` gives each its own.
///
/// # Examples
///
/// With no options, every `Err` is a failure, and the breaker
/// [tunes itself](guide/how_it_decides/index.html):
///
/// ```
/// # use breaker_runtime::circuit_breaker;
/// #[circuit_breaker]
/// fn connect(address: &str) -> std::io::Result<std::net::TcpStream> {
///     std::net::TcpStream::connect(address)
/// }
/// ```
///
/// ## Your own error type
///
/// It needs `From<Rejected>`. `failure_if` says which errors are the dependency's fault.
///
/// ```
/// use breaker_runtime::{Rejected, circuit_breaker};
///
/// #[derive(Debug, PartialEq)]
/// enum PayError { Declined, Unavailable, Refused }
///
/// impl From<Rejected> for PayError {
///     fn from(_: Rejected) -> Self { Self::Refused }
/// }
///
/// #[circuit_breaker(threshold = 1, failure_if = |error| *error == PayError::Unavailable)]
/// fn pay(answer: PayError) -> Result<(), PayError> {
///     Err(answer)
/// }
///
/// assert_eq!(pay(PayError::Declined), Err(PayError::Declined));
/// assert_eq!(pay(PayError::Unavailable), Err(PayError::Unavailable));
/// assert_eq!(pay(PayError::Declined), Err(PayError::Refused));
/// ```
///
/// ## A whole client
///
/// On an `impl` block, every method that takes `self` and returns a `Result`, or a future or stream
/// of them, runs through one breaker. The guide has [the details](guide/functions/index.html).
///
/// ```
/// # use breaker_runtime::circuit_breaker;
/// # use std::io;
/// struct Store;
///
/// #[circuit_breaker(threshold = 1)]
/// impl Store {
///     fn get(&self) -> io::Result<u32> { Err(io::ErrorKind::TimedOut.into()) }
///
///     fn put(&self, _value: u32) -> io::Result<()> { Ok(()) }
///
///     #[circuit_breaker(skip)]
///     fn close(self) -> io::Result<()> { Ok(()) }
/// }
///
/// assert!(Store.get().is_err());
/// assert!(Store.put(7).is_err());
/// assert!(Store.close().is_ok());
/// ```
///
/// ## A fallback
///
/// It answers when a call is refused. A function gets the same arguments. A closure gets the
/// `Rejected`, and has the arguments in scope.
///
/// ```
/// # use breaker_runtime::circuit_breaker;
/// # use std::io;
/// #[circuit_breaker(threshold = 1, open_for = "30s", fallback = bestsellers)]
/// fn recommendations(user: u32) -> io::Result<Vec<&'static str>> {
///     Err(io::Error::other(format!("no answer for user {user}")))
/// }
///
/// fn bestsellers(_user: u32) -> io::Result<Vec<&'static str>> {
///     Ok(vec!["kettle"])
/// }
///
/// assert!(recommendations(7).is_err());
/// assert_eq!(recommendations(7).unwrap(), ["kettle"]);
/// ```
///
/// ## A timeout
///
/// This needs the feature `tokio`. Here the fallback also answers after a failure or a timeout,
/// which is safe because the function only reads.
///
/// ```
/// # use breaker_runtime::circuit_breaker;
/// # async fn download(_: u32) -> std::io::Result<Vec<u8>> { Ok(vec![]) }
/// #[circuit_breaker(timeout = "300ms", fallback_on = "failure", fallback = |_| Ok(None))]
/// async fn avatar(user: u32) -> std::io::Result<Option<Vec<u8>>> {
///     download(user).await.map(Some)
/// }
/// ```
///
/// ## Judging the whole return value
///
/// ```
/// use breaker_runtime::{Outcome, circuit_breaker};
///
/// fn by_status(result: &std::io::Result<u16>) -> Outcome {
///     if matches!(result, Ok(..500)) { Outcome::Success } else { Outcome::Failure }
/// }
///
/// #[circuit_breaker(threshold = 1, classify = by_status)]
/// fn ping() -> std::io::Result<u16> {
///     Ok(503)
/// }
///
/// assert!(ping().is_ok() && ping().is_err());
/// ```
///
/// ## A breaker for each host, or for each instance
///
/// `key` needs the feature `keyed`. To share one breaker between functions, see [`breaker!`].
///
/// ```
/// # use breaker_runtime::{Breaker, circuit_breaker};
/// # use std::{io, net::TcpStream, sync::Arc};
/// #[circuit_breaker(key = host)]
/// fn connect(host: &str) -> io::Result<TcpStream> {
///     TcpStream::connect((host, 443))
/// }
///
/// struct Replica {
///     address: String,
///     breaker: Arc<Breaker>,
/// }
///
/// impl Replica {
///     #[circuit_breaker(breaker = self.breaker)]
///     fn connect(&self) -> io::Result<TcpStream> {
///         TcpStream::connect(&self.address)
///     }
/// }
/// ```
#[proc_macro_attribute]
pub fn circuit_breaker(
    options: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    guard(options.into(), item.into()).into()
}

/// Declares a `&'static Breaker` that several functions can share.
///
/// It takes the [breaker options](guide/options/index.html#breaker-options), and `crate`.
///
/// ```
/// use breaker_runtime::{Breaker, breaker, circuit_breaker};
/// use std::io;
///
/// static PAYMENTS: &Breaker = breaker!(name = "payments", threshold = 1);
///
/// #[circuit_breaker(breaker = PAYMENTS)]
/// fn charge() -> io::Result<()> {
///     Err(io::ErrorKind::ConnectionRefused.into())
/// }
///
/// #[circuit_breaker(breaker = PAYMENTS)]
/// fn refund() -> io::Result<()> {
///     Ok(())
/// }
///
/// assert!(charge().is_err());
/// assert!(refund().unwrap_err().to_string().contains("is open"));
/// ```
#[proc_macro]
pub fn breaker(options: proc_macro::TokenStream) -> proc_macro::TokenStream {
    declare(options.into(), Shape::Single).into()
}

/// Declares a `&'static KeyedBreaker`, a breaker for each key, that several functions can share.
///
/// It takes the options of [`breaker!`], and `max_keys`.
///
/// ```
/// use breaker_runtime::{KeyedBreaker, circuit_breaker, keyed_breaker};
/// use std::{io, net::TcpStream};
///
/// static HOSTS: &KeyedBreaker = keyed_breaker!(name = "hosts", max_keys = 500);
///
/// #[circuit_breaker(breaker = HOSTS, key = host)]
/// fn connect(host: &str) -> io::Result<TcpStream> {
///     TcpStream::connect((host, 443))
/// }
///
/// assert_eq!(HOSTS.get("a.example").name(), "hosts[a.example]");
/// ```
#[proc_macro]
pub fn keyed_breaker(options: proc_macro::TokenStream) -> proc_macro::TokenStream {
    declare(options.into(), Shape::Keyed).into()
}

/// Gives the runtime the source of `nearest`. Both crates need that function, and a proc-macro
/// crate can export nothing but macros.
#[doc(hidden)]
#[proc_macro]
pub fn __include_nearest(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    include_str!("nearest.rs").parse().expect("this crate compiled the same text")
}

/// The same for `parse_duration`.
#[doc(hidden)]
#[proc_macro]
pub fn __include_duration(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    include_str!("duration.rs").parse().expect("this crate compiled the same text")
}

fn guard(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = || match ImplBlock::parse(item.clone()) {
        Some(block) => check::block(Options::read(options)?, block?).map(expand::block),
        None => {
            // A block passes `__method,` to each of its methods.
            let mut options = options.into_iter().peekable();
            let is_in_block = options.next_if(|first| tokens::is_word(first, "__method")).is_some();
            let options = Options::read(options.skip(is_in_block.into()).collect())?;
            check::guard(options, Function::parse(item.clone())?, is_in_block).map(expand::guard)
        }
    };
    // The item is kept, so that its callers still compile and the editor keeps working.
    expanded()
        .unwrap_or_else(|error| compile_error(&error).into_iter().chain(unguarded(item)).collect())
}

fn declare(options: TokenStream, shape: Shape) -> TokenStream {
    match Options::read(options).and_then(|options| check::declaration(options, shape)) {
        Ok((runtime, declaration)) => {
            expand::declaration(&runtime, &declaration, None, expand::Timeout::Unknown)
        }
        Err(error) => compile_error(&error),
    }
}

/// The item as it is, except that the methods of a block lose our attribute too.
fn unguarded(item: TokenStream) -> TokenStream {
    let Some(Ok(ImplBlock { head, items, .. })) = ImplBlock::parse(item.clone()) else {
        return item;
    };
    let items = items.into_iter().map(|item| match item {
        Item::Other(tokens) => tokens,
        Item::Function(mut function) => {
            function.attributes.retain(|attribute| !check::may_be_ours(attribute));
            function.with(None, None)
        }
    });
    quote::quote!(#head { #(#items)* })
}
