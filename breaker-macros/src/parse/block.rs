//! Parses an annotated `impl` block. Its items stay opaque tokens, apart from the heads of methods.

use super::function::Function;
use crate::tokens::{flatten, is_punct, is_word, keep_fragments_whole};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::{ItemImpl, Result};

pub struct ImplBlock {
    /// The tokens before the braces, and the same parsed, with no items.
    pub head: TokenStream,
    pub parsed_head: ItemImpl,
    pub braces: Group,
    pub items: Vec<Item>,
}

pub enum Item {
    Function(Box<Function>),
    Other(TokenStream),
}

impl ImplBlock {
    /// `None` if the item is something else.
    pub fn parse(item: TokenStream) -> Option<Result<Self>> {
        let mut head = flatten(item);
        let is_keyword = |tree: &&TokenTree| is_word(tree, "impl") || is_word(tree, "fn");
        head.iter().find(is_keyword).filter(|it| is_word(it, "impl"))?;
        let Some(TokenTree::Group(braces)) = head.pop() else { return None };
        let head: TokenStream = head.into_iter().collect();
        let items = split_items(keep_fragments_whole(braces.stream()));
        Some(syn::parse2(quote!(#head {})).map(|parsed_head| Self {
            head,
            parsed_head,
            braces,
            items,
        }))
    }
}

fn split_items(tokens: TokenStream) -> Vec<Item> {
    let (mut items, mut item) = (Vec::new(), Vec::new());
    let mut end_item = |item: &mut Vec<TokenTree>| {
        let tokens: TokenStream = item.drain(..).collect();
        items.push(
            Function::parse(tokens.clone())
                .map_or(Item::Other(tokens), |it| Item::Function(it.into())),
        );
    };
    for tree in tokens {
        let is_end = match (&tree, &item[..]) {
            (TokenTree::Group(group), [.., before]) if group.delimiter() == Delimiter::Brace => {
                // Braces after these are a const generic's argument, and not a body.
                !is_punct(before, '<') && !is_punct(before, ',')
                    || item.iter().any(|it| is_word(it, "where"))
            }
            // This is an inner attribute of the block.
            (TokenTree::Group(_), [hash, bang]) if is_punct(hash, '#') && is_punct(bang, '!') => {
                true
            }
            // A `macro_rules!` fragment may be a whole item, or a body.
            (TokenTree::Group(group), _) if group.delimiter() == Delimiter::None => {
                matches!(flatten(group.stream()).last(), Some(TokenTree::Group(last)) if last.delimiter() == Delimiter::Brace)
            }
            _ => is_punct(&tree, ';'),
        };
        item.push(tree);
        if is_end {
            end_item(&mut item);
        }
    }
    end_item(&mut item);
    items
}
