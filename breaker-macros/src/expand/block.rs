//! An `impl` block: one static, and the attribute on each guarded method.
//!
//! ```text
//! #[circuit_breaker(threshold = 3, timeout = "2s")]
//! impl Client { async fn get(&self) -> Result<..> { .. } }
//! ```
//! becomes
//! ```text
//! const _: () = {
//!     static __BLOCK: &Breaker = breaker!(threshold = 3);
//!     impl Client {
//!         #[circuit_breaker(__method, timeout = "2s", breaker = __BLOCK)]
//!         async fn get(&self) -> Result<..> { .. }
//!     }
//! };
//! ```
//! The methods are expanded later, so `#[async_trait]` may stand above or below the attribute.

use super::{declare, private_at};
use crate::check::{BlockPlan, Member, Shape, Source};
use crate::parse::function::Output;
use crate::parse::{options::Argument, returns};
use crate::tokens::{generated_at, group};
use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{ItemImpl, Path};

pub fn block(BlockPlan { runtime, block, source, members }: BlockPlan) -> TokenStream {
    let private = private_at(&runtime, Span::call_site());
    let (declared, breaker) = match &source {
        Source::Shared(breaker) => (None, breaker.to_token_stream()),
        Source::Own(own) => {
            let naming = naming(&private, &block.parsed_head);
            let declaration =
                declare::declaration(&runtime, own, Some(naming), declare::Timeout::Unknown);
            let ty = if own.shape == Shape::Keyed { quote!(KeyedBreaker) } else { quote!(Breaker) };
            (Some(quote!(static __BLOCK: &#private::#ty = #declaration;)), quote!(__BLOCK))
        }
    };
    let items = members.into_iter().map(|member| match member {
        Member::Other(tokens) => tokens,
        Member::Unguarded(function, unsure) => {
            let check = unsure.map(|output| require_no_result(&runtime, &output));
            function.with(None, check)
        }
        Member::Guarded(function, options) => {
            let breaker = options.get("breaker").is_none().then(|| quote!(breaker = #breaker,));
            let options = options.0.iter().map(|Argument { key, value, .. }| quote!(#key = #value));
            let attribute = quote!(#[#runtime::circuit_breaker(__method, crate = #runtime, #breaker #(#options),*)]);
            function.with(Some(attribute), None)
        }
    });
    let (head, items) =
        (&block.head, group(Delimiter::Brace, block.braces.span(), items.collect()));
    match declared {
        Some(declared) => quote!(const _: () = { #declared #head #items };),
        None => quote!(#head #items),
    }
}

/// A method whose return type might be an alias of `Result` must not go unguarded in silence.
fn require_no_result(runtime: &Path, Output { ty, span, .. }: &Output) -> TokenStream {
    let private = private_at(runtime, *span);
    // As a generic argument, a type that does not resolve would be reported a second time.
    quote_spanned!(generated_at(*span)=> {
        use #private::AnyValue as _;
        let __returned: *const #ty = #private::null();
        #private::require_left_alone(#private::Returned::at(__returned).fallibility());
    })
}

fn naming(private: &TokenStream, head: &ItemImpl) -> TokenStream {
    let ty = &head.self_ty;
    let type_name = if head.generics.params.is_empty() {
        quote!(#private::type_name::<#ty>)
    } else {
        // A static cannot name the block's generic parameters.
        let name = returns::name(ty).unwrap_or_else(|| ty.to_token_stream().to_string());
        quote!(|| #private::concat!(#private::module_path!(), "::", #name))
    };
    match &head.trait_ {
        Some((path, _)) => {
            let name = path.to_token_stream().to_string().replace(' ', "");
            quote!(#private::Naming::Block(#type_name, #private::Some(#name)))
        }
        None => quote!(#private::Naming::Block(#type_name, #private::None)),
    }
}
