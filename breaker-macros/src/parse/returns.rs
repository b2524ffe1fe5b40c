//! Recognises `Result`s, futures and streams by how their types are spelled, which is all that a
//! macro can see. The compiler then checks each guess.

use crate::tokens::bare_type;
use syn::{GenericArgument, Path, PathArguments, Type, TypeParamBound};

/// How a future or stream is returned, and so how another can be returned in its place.
#[derive(Clone, Copy, PartialEq)]
pub enum Wrapper {
    /// As `impl Trait`.
    Opaque { is_unpin: bool },
    /// As `impl Trait`, with a further trait that no wrapper would implement.
    Constrained,
    /// In a box, or under a name that is taken to be an alias of one.
    Boxed,
}

/// A future or a stream.
pub struct Lazy<'a> {
    pub wrapper: Wrapper,
    /// Its `Output` or `Item`, unless an alias hides that.
    pub yields: Option<&'a Type>,
}

pub fn is_result(ty: &Type) -> bool {
    name(ty).is_some_and(|name| name.ends_with("Result"))
}

/// The `T` of a `Result<T, ...>`.
pub fn inside_result(ty: &Type) -> Option<&Type> {
    type_arguments(ty).next().filter(|_| is_result(ty))
}

pub fn future(ty: &Type) -> Option<Lazy<'_>> {
    lazy(ty, "Future")
}

pub fn stream(ty: &Type) -> Option<Lazy<'_>> {
    lazy(ty, "Stream")
}

/// Whether a name such as `ReplyStream` has a `Result` among its arguments, as `TcpStream` has not.
pub fn mentions_result(ty: &Type) -> bool {
    type_arguments(ty).any(is_result)
}

/// The last segment of a path type.
pub fn name(ty: &Type) -> Option<String> {
    match bare_type(ty) {
        Type::Path(ty) => Some(ty.path.segments.last()?.ident.to_string()),
        _ => None,
    }
}

fn lazy<'a>(ty: &'a Type, of_trait: &str) -> Option<Lazy<'a>> {
    let (bounds, is_opaque) = match (bare_type(ty), name(ty).as_deref()) {
        (Type::ImplTrait(ty), _) => (&ty.bounds, true),
        (Type::TraitObject(ty), _) => (&ty.bounds, false),
        (_, Some("Pin" | "Box")) => {
            let inner = lazy(type_arguments(ty).next()?, of_trait)?;
            return Some(Lazy { wrapper: Wrapper::Boxed, ..inner });
        }
        (Type::Path(path), Some(name)) => {
            // These count only with a lifetime and a type, as in `futures`. A user's own alias of
            // the same name may mean something else.
            let is_from_futures = matches!(name.strip_suffix(of_trait)?, "Box" | "LocalBox")
                && arguments(&path.path).count() == 2;
            let yields = type_arguments(ty).next().filter(|_| is_from_futures);
            return Some(Lazy { wrapper: Wrapper::Boxed, yields });
        }
        _ => return None,
    };
    let traits = bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(&bound.path),
        _ => None,
    });
    let is_named =
        |path: &Path, name: &str| path.segments.last().is_some_and(|it| it.ident == name);
    let (main, others): (Vec<_>, Vec<_>) = traits.partition(|path| is_named(path, of_trait));
    let yields = arguments(main.first()?).find_map(|argument| match argument {
        GenericArgument::AssocType(associated) => Some(&associated.ty),
        _ => None,
    });
    let is_auto = |path: &&Path| ["Send", "Sync", "Unpin"].iter().any(|name| is_named(path, name));
    let wrapper = match is_opaque {
        false => Wrapper::Boxed,
        true if !others.iter().all(is_auto) => Wrapper::Constrained,
        true => Wrapper::Opaque { is_unpin: others.iter().any(|path| is_named(path, "Unpin")) },
    };
    Some(Lazy { wrapper, yields })
}

fn type_arguments(ty: &Type) -> impl Iterator<Item = &Type> {
    let path = match bare_type(ty) {
        Type::Path(ty) => Some(&ty.path),
        _ => None,
    };
    path.into_iter().flat_map(arguments).filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

/// The generic arguments of the last segment.
fn arguments(path: &Path) -> impl Iterator<Item = &GenericArgument> {
    let arguments = path.segments.last().and_then(|last| match &last.arguments {
        PathArguments::AngleBracketed(arguments) => Some(&arguments.args),
        _ => None,
    });
    arguments.into_iter().flatten()
}
