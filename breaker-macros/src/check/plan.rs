//! What the checks produce, and the last stage writes out.

use crate::parse::function::{AsyncTail, AsyncTrait, Function, Output};
use crate::parse::options::Argument;
use syn::{Expr, ExprClosure, Path};

/// Everything that the attribute is to generate.
pub struct Guard {
    pub runtime: Path,
    pub function: Function,
    pub flavour: Flavour,
    pub output: Output,
    pub source: Source,
    pub key: Option<Expr>,
    pub judge: Judge,
    pub timeout: Option<Argument>,
    pub fallback: Option<Fallback>,
    pub falls_back_on_failure: bool,
}

pub enum Flavour {
    Sync,
    /// An `async fn`, perhaps one that `#[async_trait]` has already rewritten.
    Async(Option<AsyncTrait>),
    /// A plain `fn` that ends in an async block.
    AsyncTail(AsyncTail),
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
