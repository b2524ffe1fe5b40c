//! What a body's last expression gives away about a return type that an alias hides.

use super::Block;
use crate::tokens::{flatten, is_punct, is_word};
use proc_macro2::{Delimiter, TokenTree};

impl Block {
    /// Whether it ends in `Ok(...)` or `Err(...)`.
    pub fn ends_in_result(&self) -> bool {
        self.ends_in(
            |callee, _| matches!(callee, [.., name] if is_word(name, "Ok") || is_word(name, "Err")),
        )
    }

    /// Whether it ends in `Box::pin(async ...)`, or in `.boxed()` after an async block.
    pub fn ends_in_boxed_future(&self) -> bool {
        let has_async = |trees: &[TokenTree]| trees.iter().any(|tree| is_word(tree, "async"));
        self.ends_in(|callee, arguments| match callee {
            [.., owner, _, _, pin] if is_word(owner, "Box") && is_word(pin, "pin") => {
                has_async(arguments)
            }
            [before @ .., TokenTree::Group(receiver), _, method]
                if is_word(method, "boxed") || is_word(method, "boxed_local") =>
            {
                match receiver.delimiter() {
                    Delimiter::Brace => has_async(&before[before.len().saturating_sub(2)..]),
                    _ => flatten(receiver.stream()).first().is_some_and(|it| is_word(it, "async")),
                }
            }
            _ => false,
        })
    }

    /// Tests the last call, in the last branch of an `if` or `match` if need be. `test` gets the
    /// tokens before its parentheses, and those inside.
    fn ends_in(&self, test: impl Fn(&[TokenTree], &[TokenTree]) -> bool) -> bool {
        let mut trees = flatten(self.statements());
        loop {
            trees.pop_if(|last| is_punct(last, ','));
            let Some(TokenTree::Group(last)) = trees.pop() else { return false };
            match last.delimiter() {
                Delimiter::Parenthesis => return test(&trees, &flatten(last.stream())),
                _ => trees = flatten(last.stream()),
            }
        }
    }
}
