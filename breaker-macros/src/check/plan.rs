//! What the checks produce, and the last stage writes out.

use crate::parse::function::{AsyncTrait, Function, Output};
use crate::parse::options::{Argument, Options};
use crate::parse::{block::ImplBlock, returns::Wrapper};
use proc_macro2::TokenStream;
use syn::{Expr, ExprClosure, Path};

/// Everything that the attribute is to generate.
pub struct Guard {
    pub runtime: Path,
    pub function: Function,
    pub flavour: Flavour,
    /// The type of the value that is judged.
    pub output: Output,
    pub streaming: Option<Streaming>,
    /// Whether its body may call through the same breaker.
    pub may_nest: bool,
    pub source: Source,
    pub key: Option<Expr>,
    pub low_priority: Option<Expr>,
    pub judge: Judge,
    pub keeps_error_text: bool,
    pub timeout: Option<Argument>,
    pub idle_timeout: Option<Argument>,
    pub item_failure_if: Option<Expr>,
    pub queue_for: Option<Argument>,
    pub retries: Option<Retries>,
    pub map_err: Option<Expr>,
    pub fallback: Option<Fallback>,
    pub falls_back_on_failure: bool,
}

pub struct Retries {
    pub count: Argument,
    pub backoff: Option<Argument>,
}

pub enum Flavour {
    Sync,
    /// An `async fn`, perhaps one that `#[async_trait]` has already rewritten.
    Async(Option<AsyncTrait>),
    /// A plain `fn` that returns a future of this type.
    Future(Wrapper, Box<Output>),
}

/// Where a stream of `Result`s is in the judged value.
#[derive(Clone, Copy)]
pub enum Streaming {
    Alone(Wrapper),
    InResult(Wrapper),
}

/// Everything that the attribute is to generate for an `impl` block.
pub struct BlockPlan {
    pub runtime: Path,
    pub block: ImplBlock,
    pub source: Source,
    pub members: Vec<Member>,
}

pub enum Member {
    /// It has these call options.
    Guarded(Function, Options),
    /// If a type is given, the compiler is to confirm that it is no `Result`.
    Unguarded(Function, Option<Box<Output>>),
    Other(TokenStream),
}

/// Where the function gets its breaker.
pub enum Source {
    Own(Declaration),
    Shared(Expr),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Single,
    Keyed,
}

pub struct Declaration {
    pub shape: Shape,
    pub name: Option<Expr>,
    pub max_keys: Option<Box<Argument>>,
    /// The options of its `Config`.
    pub settings: Vec<Argument>,
}

/// How the function's return value is judged.
pub enum Judge {
    AnyError,
    FailureIf(Expr),
    Classify(Expr),
}

pub enum Fallback {
    Path(Expr),
    /// It has exactly one parameter.
    Closure(ExprClosure),
}
