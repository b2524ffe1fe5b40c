//! The admin page and the shop. They list every breaker in the process, so no test here may make one
//! at run time.

#[path = "../common/mod.rs"]
mod common;

mod admin;
mod admin_page;
mod browser;
mod busy_page;
mod proxy;
mod shop_story;

// The shop is tested from here, so that running it builds none of the tests' dependencies.
#[path = "../../examples/shop/payments.rs"]
mod payments;
#[path = "../../examples/shop/playground.rs"]
mod playground;
#[path = "../../examples/shop/providers.rs"]
mod providers;
#[path = "../../examples/shop/recommendations.rs"]
mod recommendations;
#[path = "../../examples/shop/shop.rs"]
mod shop;
#[path = "../../examples/shop/story.rs"]
mod story;
#[path = "../../examples/shop/why.rs"]
mod why;
