//! The options' names. A test checks this table against the runtime's.

/// The type that the option's value has if it is a constant and not a literal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Count,
    Time,
    Share,
    Flag,
    /// A name, a path or a closure, on which the runtime has no rules.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Describes the breaker.
    Breaker,
    /// Describes how one function uses its breaker.
    Call,
    Anywhere,
}

pub struct Word {
    pub name: &'static str,
    pub kind: Kind,
    pub scope: Scope,
    pub example: &'static str,
    /// What other libraries call it.
    pub elsewhere: &'static str,
}

macro_rules! words {
    ($($name:ident: $kind:ident, $scope:ident, $example:literal, $elsewhere:literal;)*) => {
        &[$(Word {
            name: stringify!($name),
            kind: Kind::$kind,
            scope: Scope::$scope,
            example: $example,
            elsewhere: $elsewhere,
        }),*]
    };
}

pub const WORDS: &[Word] = words! {
    name: Other, Breaker, "\"payments\"", "id label";
    threshold: Count, Breaker, "3",
        "failure_threshold fail_max max_failures failures consecutive_failures error_threshold";
    open_for: Time, Breaker, "\"30s\"",
        "cooldown reset_timeout recovery_timeout break_duration sleep_window open_wait delay \
         wait_duration_in_open_state wait_duration_in_open half_open_after";
    probes: Count, Breaker, "1",
        "max_requests half_open_max_calls half_open_len permitted_calls_in_half_open \
         permitted_number_of_calls_in_half_open_state";
    successes: Count, Breaker, "1", "success_threshold";
    probe_timeout: Time, Breaker, "\"60s\"", "half_open_timeout max_wait_duration_in_half_open_state";
    failure_rate: Share, Breaker, "\"50%\"",
        "failure_rate_threshold failure_ratio error_rate error_threshold_percentage \
         success_rate_over_time_window";
    window_calls: Count, Breaker, "100", "sliding_window_size window_size closed_len";
    window: Time, Breaker, "\"10s\"", "sampling_duration sliding_window_duration rolling_window interval";
    min_calls: Count, Breaker, "20",
        "minimum_number_of_calls minimum_throughput request_volume_threshold volume_threshold \
         min_request_threshold";
    hung_after: Time, Breaker, "\"1s\"", "";
    slow_call: Time, Breaker, "\"2s\"", "slow_call_duration_threshold";
    slow_rate: Share, Breaker, "\"50%\"", "slow_call_rate_threshold";
    max_open_for: Time, Breaker, "\"5m\"",
        "backoff max_backoff break_duration_generator wait_interval_function_in_open_state";
    jitter: Share, Breaker, "\"10%\"", "randomized_wait_factor";
    ramp_up: Time, Breaker, "\"10s\"", "slow_start warm_up";
    max_in_flight: Count, Breaker, "32",
        "bulkhead max_concurrent_calls max_concurrent_requests concurrency_limit max_concurrency";
    shadow: Flag, Breaker, "true", "dry_run metrics_only";
    max_keys: Count, Breaker, "1024", "capacity";
    breaker: Other, Call, "PAYMENTS", "";
    failure_if: Other, Call, "MyError::is_technical",
        "should_handle record_exceptions expected_exception is_failure";
    item_failure_if: Other, Call, "MyError::is_technical", "";
    classify: Other, Call, "my_classifier",
        "is_successful failure_classifier classify_response record_result ignore_exceptions";
    timeout: Time, Call, "\"2s\"", "call_timeout deadline";
    idle_timeout: Time, Call, "\"3s\"", "read_timeout stall_timeout";
    queue_for: Time, Call, "\"10s\"", "max_wait_duration wait_for queue_timeout";
    retries: Count, Call, "2", "max_retries max_retry_attempts max_attempts retry";
    retry_backoff: Time, Call, "\"100ms\"", "retry_delay wait_duration";
    map_err: Other, Call, "|why| MyError::Unavailable(why.to_string())", "error_mapper";
    fallback: Other, Call, "my_fallback", "fallback_method fallback_function";
    fallback_on: Other, Call, "\"failure\"", "";
    low_priority: Other, Call, "job.is_batch()", "priority sheddable";
    error_text: Other, Call, "true", "";
    key: Other, Call, "host", "per partition";
    crate: Other, Anywhere, "my_runtime", "";
};

pub fn find(name: &str) -> Option<&'static Word> {
    WORDS.iter().find(|word| word.name == name)
}
