//! Spans, groups and `macro_rules!` fragments.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use syn::{Expr, Type};

/// A span that points where `user` does, yet counts as generated, so that lints leave it alone.
pub fn generated_at(user: Span) -> Span {
    Span::mixed_site().located_at(user)
}

/// A variable that the user's code can neither see nor shadow.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

pub fn group(delimiter: Delimiter, span: Span, contents: TokenStream) -> Group {
    let mut group = Group::new(delimiter, contents);
    group.set_span(span);
    group
}

/// Applies `edit` to every token that is not itself a group.
pub fn map_leaves(tokens: TokenStream, edit: &impl Fn(TokenTree) -> TokenTree) -> TokenStream {
    let map = |token| match token {
        TokenTree::Group(old) => {
            group(old.delimiter(), old.span(), map_leaves(old.stream(), edit)).into()
        }
        leaf => edit(leaf),
    };
    tokens.into_iter().map(map).collect()
}

/// Puts real parentheses around each fragment that needs them.
///
/// A `macro_rules!` fragment comes in an invisible group, which rustc disregards once a macro has
/// opened the tokens around it: with `$e` as `1 + 2`, `$e * 2` would come out as 5.
pub fn keep_fragments_whole(tokens: TokenStream) -> TokenStream {
    let binds_loosely = |contents: &TokenStream| match syn::parse2(contents.clone()) {
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Closure(_) | Expr::Range(_)) => true,
        Ok(Expr::Reference(_) | Expr::Unary(_)) => true,
        _ => match syn::parse2(contents.clone()) {
            Ok(Type::TraitObject(ty)) => ty.dyn_token.is_some() && ty.bounds.len() > 1,
            Ok(Type::ImplTrait(ty)) => ty.bounds.len() > 1,
            _ => false,
        },
    };
    let keep = |token| {
        let TokenTree::Group(old) = token else { return token };
        let contents = keep_fragments_whole(old.stream());
        if old.delimiter() == Delimiter::None && binds_loosely(&contents) {
            group(Delimiter::Parenthesis, generated_at(old.span()), contents).into()
        } else {
            group(old.delimiter(), old.span(), contents).into()
        }
    };
    tokens.into_iter().map(keep).collect()
}

/// The trees of `tokens`, looking through a last one that is a fragment.
pub fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let mut trees: Vec<_> = tokens.into_iter().collect();
    let is_fragment = |tree: &mut TokenTree| matches!(tree, TokenTree::Group(group) if group.delimiter() == Delimiter::None);
    while let Some(TokenTree::Group(fragment)) = trees.pop_if(is_fragment) {
        trees.extend(fragment.stream());
    }
    trees
}

/// An expression without the group or parentheses around it.
pub fn bare_expr(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare_expr(&group.expr),
        Expr::Paren(paren) => bare_expr(&paren.expr),
        _ => expr,
    }
}

/// [`bare_expr`] for a type.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare_type(&group.elem),
        Type::Paren(paren) => bare_type(&paren.elem),
        _ => ty,
    }
}

/// Whether it is written `&T`, and so is `Copy`.
pub fn is_shared_reference(ty: &Type) -> bool {
    matches!(bare_type(ty), Type::Reference(reference) if reference.mutability.is_none())
}

pub fn is_word(tree: &TokenTree, word: &str) -> bool {
    matches!(tree, TokenTree::Ident(ident) if ident == word)
}

pub fn is_punct(tree: &TokenTree, mark: char) -> bool {
    matches!(tree, TokenTree::Punct(punct) if punct.as_char() == mark)
}

/// syn writes `::core::compile_error!` with the user's span, and edition 2015 finds no `::core`.
pub fn compile_error(error: &syn::Error) -> TokenStream {
    let tokens = error.to_compile_error().into_iter();
    tokens.skip_while(|token| !is_word(token, "compile_error")).collect()
}
