//! Compiles and runs every Rust block in the README and in the guide.

#![cfg(doctest)]

macro_rules! pages {
    ($($(#[$condition:meta])* $page:ident: $path:literal,)*) => {$(
        $(#[$condition])*
        #[doc = include_str!(concat!("../breaker-runtime/docs/", $path))]
        mod $page {}
    )*};
}

pages! {
    readme: "../../README.md",
    how_it_decides: "how-it-decides.md",
    fallbacks: "fallbacks.md",
    #[cfg(feature = "redis")]
    fleet: "fleet.md",
    functions: "functions.md",
    integrations: "integrations.md",
    migrating: "migrating.md",
    on_call: "on-call.md",
    operating: "operating.md",
    options: "options.md",
    overload: "overload.md",
    performance: "performance.md",
    states: "states.md",
    testing: "testing.md",
    waiting: "waiting.md",
}
