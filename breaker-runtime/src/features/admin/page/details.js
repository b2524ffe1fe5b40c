// One breaker: its outage, its keys, its options, what it has learned and its history.

const ORIGINS = {
  default: "by default",
  code: "from the code",
  settings: "from its section of the settings",
  settings_default: "from the default section of the settings",
  reconfigure: "from a call to reconfigure",
};

function showDetails({ breaker, list, history, at_ms, read_only }) {
  document.title = `${breaker.name} · Circuit breakers`;
  setText($("#name"), breaker.name);
  setBadge($(".title .badge"), badgeOf(breaker));
  setText($("#back"), `← ${breaker.key_of ?? "All breakers"}`);
  $("#back").href = linkTo(breaker.key_of);
  $("#controls").hidden = read_only;
  $("#learning").hidden = !!breaker.keys;
  $("#status").classList.toggle("above-keys", !!breaker.keys);
  setFacts($("#status"), statusOf(breaker));
  if (breaker.keys) showRows("Its keys", showsMore ? 100 : 10, list, list.rows);
  showChart(at_ms, breaker);
  setFacts($("#options"), breaker.options.map(({ name, value, from }) => [name, value, ORIGINS[from]]));
  setFacts($("#learned"), learnedBy(breaker));
  setFacts($("#totals"), totalsOf(breaker));
  showHistory($("#history"), history.filter((event) => event.name === breaker.name), breaker);
  showHistory($("#key-history"), history.filter((event) => event.name !== breaker.name));
}

function statusOf(breaker) {
  const { outage, keys, shadow, state, last_failure: failure, retry_after_ms: wait } = breaker;
  const keyStates = keys && Object.entries(keys.states).map(([it, n]) => `${number(n)} ${STATES[it][0]}`);
  return [
    ["Forced", forceText(breaker), `since ${clockTime(breaker.forced_for_ms)}`],
    ["Keys", keys && (keyStates.join(", ") || "none yet")],
    ["Worst key", keys?.worst?.name, keys?.worst && joined(sinceText(keys.worst), whyText(keys.worst))],
    ["Outage", !keys && (outage ? lasted(outage) : "none"), outage && `since ${clockTime(outage.duration_ms)}`],
    ["At its limit", breaker.at_limit && joined(lasted(breaker.at_limit), limitRefusals(breaker)), limitText(breaker)],
    ["Opened by", outage?.reason, failureText(outage?.cause)],
    ["Last failure", failureText(failure), failure && `${span(Math.max(failure.age_ms, 1000))} ago`],
    ["Calls", outage && refusals(outage, shadow), outage && `${count(outage.probes_failed, "probe")} failed`],
    ["Next probe", wait !== null ? `in ${span(wait)}` : state === "half_open" && "the next call that finds a free slot"],
    ["Shadow", shadow && "It refuses nothing, unless it is forced open."],
  ];
}

function learnedBy(it) {
  const unknown = "not known yet";
  return [
    ["Usual errors", it.usual_error_rate === null ? unknown : percent(it.usual_error_rate)],
    ["Usual latency", it.usual_latency_ms === null ? unknown : span(it.usual_latency_ms)],
    ["Excess failures", it.opening_bar !== null && number(it.excess_failures), `it opens at ${it.opening_bar}, if the usual successes have gone`],
    ["Failures in a row", number(it.consecutive_failures)],
    ["Failure rate", it.failure_rate !== null && percent(it.failure_rate), `of the last ${count(it.calls_in_window, "call")}`],
    ["Slow rate", it.slow_rate !== null && percent(it.slow_rate)],
    ["Waiting", number(it.waiting)],
    ["In flight", number(it.in_flight), it.in_flight_limit !== null && `the limit is ${number(it.in_flight_limit)}`],
  ];
}

function totalsOf(it) {
  const kinds = { errors: "errors", timed_out: "timed out", too_slow: "too slow", hung: "hung", panicked: "panicked" };
  const failures = Object.entries(kinds).filter(([kind]) => it[kind]).map(([kind, word]) => `${number(it[kind])} ${word}`);
  return [
    ["Succeeded", number(it.successes)],
    ["Failed", number(it.failures), failures.join(", ")],
    ["Refused", number(it.rejected), it.would_reject && `${number(it.would_reject)} more would have been`],
    ["Retried", number(it.retries), it.retries_denied && `the budget denied ${number(it.retries_denied)} more`],
    ["Fallbacks served", number(it.fallbacks)],
    ["Ignored", number(it.ignored)],
    ["Cancelled", number(it.cancelled)],
  ];
}
