//! The guide, one topic a page. Start with [`how_it_decides`] and [`options`].

/// Includes each page of `docs/`. A page defines its links to other pages as file names. The
/// definitions here come first, so in rustdoc they win.
macro_rules! pages {
    ($($module:ident: $file:literal, $summary:literal;)*) => {$(
        #[doc = $summary]
        ///
        /// [automatic]: crate::guide::how_it_decides
        /// [blocks]: crate::guide::functions#a-whole-client
        /// [fallbacks]: crate::guide::fallbacks
        /// [fleet]: crate::guide::fleet
        /// [nesting]: crate::guide::states#calls-inside-calls
        /// [options]: crate::guide::options
        /// [overload]: crate::guide::overload
        /// [retries]: crate::guide::waiting
        /// [settings]: crate::guide::operating#settings
        /// [streams]: crate::guide::functions#streams
        /// [why]: crate::guide::on_call#why-it-opened
        /// [on-call]: crate::guide::on_call
        /// [metrics module]: crate::metrics
        /// [admin module]: crate::admin
        ///
        #[doc = include_str!(concat!("../docs/", $file))]
        pub mod $module {}
    )*};
}

pages! {
    how_it_decides: "how-it-decides.md", "What a breaker learns, and when to set a value by hand.";
    options: "options.md", "Every option and its range, and a breaker for each key.";
    states: "states.md", "What counts as a failure, and when a breaker opens and closes.";
    overload: "overload.md", "Limiting the calls in flight, by hand or automatically.";
    waiting: "waiting.md", "Waiting to be admitted, and repeating a call that has failed.";
    fallbacks: "fallbacks.md", "What a fallback may answer, and when it runs.";
    recipes: "recipes.md", "Failing over, the last good answer, PostgreSQL and Redis, and a queue consumer.";
    functions: "functions.md", "The kinds of function that the attribute fits.";
    testing: "testing.md", "Fresh breakers on a clock that the test moves.";
    operating: "operating.md", "Steering a breaker, its events, and settings.";
    on_call: "on-call.md", "What is down and why: logs, metrics, alerts, readiness and the admin page.";
    integrations: "integrations.md", "HTTP, gRPC, tower and bulkheads.";
    fleet: "fleet.md", "Sharing an outage between instances through Redis.";
    performance: "performance.md", "Time, memory and protection, beside other breakers.";
    migrating: "migrating.md", "Coming from resilience4j, Polly, failsafe or tower-resilience.";
}
