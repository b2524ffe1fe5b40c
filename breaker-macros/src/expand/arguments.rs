//! Getting the arguments to the body, and to a fallback, so that they drop as they would have.
//!
//! Left alone, a closure would take the arguments that the body may move and leave the others
//! outside, to drop later and so out of order. So the body takes them all:
//!
//! ```text
//! fn f(a: A, _: B, (c, _): C)  { body }
//! fn f(a: A, __arg1: B, __arg2: C) {
//!     || { let a = a; let __arg1 = __arg1; let __arg2 = __arg2; let (c, _) = __arg2; body }
//! }
//! ```
//!
//! In an async block each `let` would store its argument a second time. So there the block only
//! mentions each argument, as `let _ = &a`, which captures it. A block drops its captures in the
//! order of their first mention, so the last argument is mentioned first. Once one argument needs a
//! real `let`, all the later ones do too.

use crate::parse::mentions::Mentions;
use crate::parse::pattern;
use crate::tokens::{bare_type, generated_at, is_shared_reference};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Attribute, FnArg, Meta, Pat, PatType, Receiver, ReceiverKind, Signature, Type, parse_quote,
};
use syn::{Token, spanned::Spanned};

/// How the guarded body gets the arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    /// A closure takes them all.
    IntoClosure,
    /// An `async move` block takes them all.
    IntoFuture,
    /// An async block borrows them mutably, since a shared borrow is `Send` only if they are `Sync`.
    BorrowedByFuture,
    /// The compiler's usual capture rules decide.
    AsNeeded,
}

/// What the rest of the function needs from the arguments.
pub struct Needs<'a> {
    pub passing: Passing,
    pub body: &'a Mentions,
    pub options: &'a Mentions,
    /// The body may run again, so it must not be given the right to change what it could not.
    pub is_repeated: bool,
    /// They are passed on to a fallback function.
    pub forwarded: bool,
    /// Another attribute, yet to be expanded, may refer to them by name.
    pub observed: bool,
}

#[derive(Default)]
pub struct Arguments {
    /// Statements for the top of the function.
    pub outside: TokenStream,
    /// Statements for the top of the guarded body.
    pub inside: TokenStream,
    /// The argument list for a fallback function.
    pub forward: TokenStream,
}

/// A name that the signature binds.
struct Variable {
    name: Ident,
    mutability: Option<Token![mut]>,
    /// It must not warn as unused, since an option uses it or the macro made it up.
    counts_as_used: bool,
}

/// Builds the statements that pass the arguments to the body, and the argument list for a fallback.
/// It also edits `signature` where a parameter needs a name or `mut`.
pub fn arrange(signature: &mut Signature, needs: &Needs<'_>) -> Arguments {
    let capturing = needs.passing == Passing::IntoFuture;
    let mut arranger =
        Arranger { needs, arguments: Arguments::default(), captures: Vec::new(), capturing };
    for (position, input) in signature.inputs.iter_mut().enumerate() {
        match input {
            FnArg::Receiver(receiver) => arranger.receiver(receiver),
            FnArg::Typed(parameter) => arranger.parameter(parameter, position),
        }
    }
    let Arranger { arguments, captures, .. } = arranger;
    Arguments {
        inside: captures.into_iter().rev().chain([arguments.inside]).collect(),
        ..arguments
    }
}

struct Arranger<'a> {
    needs: &'a Needs<'a>,
    arguments: Arguments,
    /// Statements that only name an argument, in the order of the signature.
    captures: Vec<TokenStream>,
    /// No argument has needed a `let` so far.
    capturing: bool,
}

impl Arranger<'_> {
    fn receiver(&mut self, receiver: &mut Receiver) {
        let this = Ident::new("self", receiver.self_token.span);
        self.arguments.forward.extend(quote!(#this,));
        if !self.needs.body.has(&this) {
            return;
        }
        self.captures.push(match (&receiver.kind, self.needs.passing) {
            (ReceiverKind::Reference(_, _, Some(_)), Passing::BorrowedByFuture) => {
                quote!(let _ = &mut *#this;)
            }
            (ReceiverKind::Reference(..), _) | (_, Passing::AsNeeded) => return,
            _ if self.needs.is_repeated => return,
            (_, Passing::BorrowedByFuture) => {
                receiver.mutability.get_or_insert_default();
                quote!(let _ = &mut #this;)
            }
            // This captures all of `self`. Otherwise its fields would be captured one by one, so they
            // would drop at different times, and a `Copy` field would change only in its copy.
            (_, Passing::IntoClosure | Passing::IntoFuture) => quote!(let _ = &#this;),
        });
    }

    fn parameter(&mut self, parameter: &mut PatType, position: usize) {
        let cfg = attributes(&parameter.attrs, &["cfg", "cfg_attr"]);
        let lints = attributes(&parameter.attrs, &["allow", "expect", "warn", "deny", "forbid"]);
        let Named { variables, whole, unpack } = name(parameter, position, self.needs);
        self.arguments.forward.extend(quote!(#cfg #whole,));

        let mut is_rebound = unpack.is_some();
        match self.needs.passing {
            Passing::IntoClosure | Passing::IntoFuture => {
                for variable in &variables {
                    is_rebound |= self.move_into_body(variable, &parameter.ty, &cfg, &lints);
                }
            }
            Passing::BorrowedByFuture => self.borrow(parameter, &cfg),
            Passing::AsNeeded => {}
        }
        if let Some(pattern) = unpack {
            let statement = quote!(#cfg #lints let #pattern = #whole;);
            if is_shared_reference(&parameter.ty) {
                // It is `Copy`, so the options can have the bindings too.
                self.arguments.outside.extend(statement);
            } else {
                // Its bindings are locals, and later arguments must drop before them.
                self.capturing = false;
                self.arguments.inside.extend(statement);
            }
        }
        // An `#[expect]` is now fulfilled by the `let`, so on the parameter it becomes `#[allow]`.
        for attribute in
            parameter.attrs.iter_mut().filter(|it| is_rebound && it.path().is_ident("expect"))
        {
            if let Meta::List(list) = &mut attribute.meta {
                list.path = parse_quote!(allow);
            }
        }
    }

    /// Moves one variable into the body, and says whether that took a `let`.
    fn move_into_body(
        &mut self,
        variable: &Variable,
        ty: &Type,
        cfg: &TokenStream,
        lints: &TokenStream,
    ) -> bool {
        let Variable { name, mutability, counts_as_used } = variable;
        // A closure that assigns to a `mut x: &mut T` must own `x`, or the borrow would be too short.
        let is_assigned = mutability.is_some() && self.needs.passing == Passing::IntoClosure;
        if !has_drop_order(ty) && !is_assigned {
            return false;
        }
        // `let _ = &x` would silence the warning for an unused argument. Such an argument gets `let
        // x = x`, so that the new binding warns.
        let body = self.needs.body;
        self.capturing &= *counts_as_used || (body.has(name) && !body.rebinds(name));
        if self.capturing {
            self.captures.push(quote!(#cfg let _ = &#name;));
            return false;
        }
        let touch = quote!(#cfg let _ = &#mutability #name;);
        self.arguments.inside.extend(quote!(#cfg #lints let #mutability #name = #name;));
        self.arguments.inside.extend(counts_as_used.then(|| touch.clone()));
        self.arguments.outside.extend(mutability.map(|_| touch));
        true
    }

    fn borrow(&mut self, parameter: &mut PatType, cfg: &TokenStream) {
        let body = self.needs.body;
        match (bare_type(&parameter.ty), pattern::plain_name(&parameter.pat)) {
            (Type::Reference(ty), Some(name)) if ty.mutability.is_some() && body.has(name) => {
                self.captures.push(quote!(#cfg let _ = &mut *#name;));
            }
            (ty, _) if has_drop_order(ty) && !self.needs.is_repeated => {
                pattern::each_binding(&mut parameter.pat, |binding| {
                    if binding.by_ref.is_none() && body.has(&binding.ident) {
                        binding.mutability.get_or_insert_default();
                        let name = &binding.ident;
                        self.captures.push(quote!(#cfg let _ = &mut #name;));
                    }
                })
            }
            _ => {}
        }
    }
}

struct Named {
    variables: Vec<Variable>,
    /// An expression for the whole argument.
    whole: TokenStream,
    /// The pattern that the parameter had, if the body must now apply it.
    unpack: Option<Pat>,
}

fn name(parameter: &mut PatType, position: usize, needs: &Needs<'_>) -> Named {
    let bindings = pattern::bindings(&parameter.pat);
    let is_wanted = |name| needs.options.has(name);
    let is_mentioned = |name| is_wanted(name) || needs.body.has(name);
    let is_reference = matches!(bare_type(&parameter.ty), Type::Reference(_));
    let plain = pattern::plain_name(&parameter.pat);
    let rebuilt = pattern::rebuild(&parameter.pat).filter(|_| plain.is_some() || !is_reference);
    let unused = plain.filter(|name| name.to_string().starts_with('_') && !is_mentioned(name));
    let stays = (plain.is_some() && unused.is_none())
        || matches!(needs.passing, Passing::AsNeeded | Passing::BorrowedByFuture)
        || needs.observed
        || bindings.iter().any(|binding| is_wanted(&binding.ident));
    if stays && unused.is_none() && (rebuilt.is_some() || !needs.forwarded) {
        let variables = bindings.iter().map(|binding| Variable {
            name: binding.ident.clone(),
            mutability: binding.mutability.filter(|_| binding.by_ref.is_none()),
            counts_as_used: needs.forwarded || is_wanted(&binding.ident),
        });
        return Named {
            variables: variables.collect(),
            whole: rebuilt.unwrap_or_default(),
            unpack: None,
        };
    }
    // A name such as `_guard` keeps its spelling but gets a generated span, so that clippy does not
    // object when it is passed on.
    let spelling = unused.map_or_else(|| format!("__arg{position}"), Ident::to_string);
    let name = Ident::new(&spelling, generated_at(parameter.pat.span()));
    let needs_unpacking = unused.is_none() && !matches!(*parameter.pat, Pat::Wild(_));
    // The new parameter must be `mut` if the pattern has a `ref mut` binding.
    let by_mut = bindings.iter().find_map(|binding| binding.by_ref.and(binding.mutability));
    let mutability = by_mut.filter(|_| !is_reference).map(|_| Default::default());
    let old = std::mem::replace(&mut *parameter.pat, parse_quote!(#mutability #name));
    Named {
        whole: name.to_token_stream(),
        variables: vec![Variable { name, mutability, counts_as_used: true }],
        unpack: needs_unpacking.then_some(old),
    }
}

/// Whether it could matter when a value of this type is dropped.
fn has_drop_order(ty: &Type) -> bool {
    const SCALARS: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
    match bare_type(ty) {
        Type::Reference(_) | Type::Ptr(_) => false,
        Type::Array(array) => has_drop_order(&array.elem),
        Type::Path(ty) => !SCALARS.split(' ').any(|scalar| ty.path.is_ident(scalar)),
        _ => true,
    }
}

fn attributes(all: &[Attribute], names: &[&str]) -> TokenStream {
    let is_wanted =
        |attribute: &&Attribute| names.iter().any(|name| attribute.path().is_ident(name));
    all.iter().filter(is_wanted).map(ToTokens::to_token_stream).collect()
}
