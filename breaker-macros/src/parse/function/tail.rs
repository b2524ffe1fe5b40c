//! A plain `fn` that ends in `async { ... }` or `Box::pin(async { ... })`, where the async
//! block is the thing to guard.

use super::Block;
use crate::tokens::{flatten, group, keep_fragments_whole};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

pub struct AsyncTail {
    /// Everything up to the async block, or up to the parenthesis after `Box::pin`.
    pub before: TokenStream,
    pin_parentheses: Option<Span>,
    pub is_move: bool,
    pub block: Block,
}

impl AsyncTail {
    pub fn find(body: &Block) -> Option<Self> {
        let trees = flatten(body.statements());
        let (before, pin_parentheses, is_move, block) = match trees.as_slice() {
            [before @ .., TokenTree::Group(call)] if call.delimiter() == Delimiter::Parenthesis => {
                let mut argument = flatten(call.stream());
                argument.pop_if(|last| is_punct(last, ','));
                let ([], is_move, block) = async_block(&argument)? else { return None };
                let [.., owner, _, _, pin] = before else { return None };
                let is_box_pin = is_word(owner, "Box") && is_word(pin, "pin");
                (is_box_pin.then_some(before)?, Some(call.span()), is_move, block)
            }
            _ => async_block(&trees)
                .map(|(before, is_move, block)| (before, None, is_move, block))?,
        };
        // Otherwise it is only the end of some larger expression, such as a closure.
        let is_path =
            |tree: &&TokenTree| matches!(tree, TokenTree::Ident(_)) || is_punct(tree, ':');
        let starts_statement = before
            .iter()
            .rfind(|tree| !is_path(tree))
            .is_none_or(|tree| is_punct(tree, ';') || matches!(tree, TokenTree::Group(_)));
        let before = keep_fragments_whole(before.iter().cloned().collect());
        starts_statement.then_some(Self { before, pin_parentheses, is_move, block })
    }

    /// The function's statements, with `future` in the place of the async block.
    pub fn with(&self, future: TokenStream) -> TokenStream {
        let before = &self.before;
        let tail = match self.pin_parentheses {
            Some(span) => group(Delimiter::Parenthesis, span, future).into_token_stream(),
            None => future,
        };
        quote!(#before #tail)
    }
}

/// Splits `... async move { ... }` into what comes before, whether it moves, and the block.
fn async_block(trees: &[TokenTree]) -> Option<(&[TokenTree], bool, Block)> {
    let [rest @ .., TokenTree::Group(block)] = trees else { return None };
    let (before, is_move) = match rest {
        _ if block.delimiter() != Delimiter::Brace => return None,
        [before @ .., a, m] if is_word(a, "async") && is_word(m, "move") => (before, true),
        [before @ .., a] if is_word(a, "async") => (before, false),
        _ => return None,
    };
    Some((before, is_move, Block::of(block)))
}

fn is_word(tree: &TokenTree, word: &str) -> bool {
    matches!(tree, TokenTree::Ident(ident) if ident == word)
}

fn is_punct(tree: &TokenTree, mark: char) -> bool {
    matches!(tree, TokenTree::Punct(punct) if punct.as_char() == mark)
}
