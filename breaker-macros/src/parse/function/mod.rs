//! Parses the annotated function. Its body stays opaque tokens, so a half-typed one passes through.

mod async_trait;
mod output;
mod tail;

use super::mentions::Mentions;
use crate::tokens::{flatten, group, keep_fragments_whole};
pub use async_trait::AsyncTrait;
pub use output::Output;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Result, Signature, Visibility};

#[derive(Clone)]
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub inner_attributes: Vec<Attribute>,
    pub body: Block,
}

#[derive(Clone)]
pub struct Block {
    /// The user's own group, unopened where it can be. Its span decides which edition's rules the
    /// block follows.
    pub braces: Group,
}

impl Block {
    fn of(braces: &Group) -> Self {
        Self { braces: braces.clone() }
    }

    pub fn statements(&self) -> TokenStream {
        self.braces.stream()
    }

    /// Other statements between the same braces.
    pub fn with(&self, statements: TokenStream) -> Self {
        Self::of(&group(Delimiter::Brace, self.braces.span(), statements))
    }
}

impl Function {
    /// Its tokens, with one more attribute and with statements at the top of its body.
    pub fn with(&self, attribute: Option<TokenStream>, first: Option<TokenStream>) -> TokenStream {
        let Self { attributes, visibility, signature, inner_attributes, body } = self;
        let statements = body.statements();
        let body = body.with(quote!(#(#inner_attributes)* #first #statements)).braces;
        quote!(#(#attributes)* #attribute #visibility #signature #body)
    }

    /// Whether its body has its own name in it. A `.name` can mean it only if it is a method.
    pub fn may_call_itself(&self) -> bool {
        let (name, body) = (&self.signature.ident, Mentions::of(self.body.statements()));
        body.has(name) || (self.signature.receiver().is_some() && body.has_member(name))
    }

    pub fn parse(item: TokenStream) -> Result<Self> {
        let mut head = flatten(item);
        let last = head.pop_if(|last| matches!(last, TokenTree::Group(_)));
        let parse_head = |input: ParseStream<'_>| {
            let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
            let start = input.span();
            let signature: Signature = input.parse().map_err(|_| {
                Error::new(
                    start,
                    "`#[circuit_breaker]` goes on a function, a method or an `impl` block; move it to one",
                )
            })?;
            let Some(TokenTree::Group(braces)) = last.filter(|_| input.is_empty()) else {
                let message =
                    "`#[circuit_breaker]` needs a body to guard; put it on the implementation";
                return Err(Error::new(signature.ident.span(), message));
            };
            let (inner_attributes, body) = split_inner_attributes(Block::of(&braces))?;
            Ok(Self { attributes, visibility, signature, inner_attributes, body })
        };
        parse_head.parse2(keep_fragments_whole(head.into_iter().collect()))
    }
}

fn split_inner_attributes(body: Block) -> Result<(Vec<Attribute>, Block)> {
    let split = |input: ParseStream<'_>| Ok((input.call(Attribute::parse_inner)?, input.parse()?));
    let (attributes, rest) = split.parse2(body.statements())?;
    let body = if attributes.is_empty() { body } else { body.with(keep_fragments_whole(rest)) };
    Ok((attributes, body))
}
