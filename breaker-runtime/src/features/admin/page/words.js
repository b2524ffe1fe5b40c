// How breakers and events are put into words.

const STATES = {
  closed: ["closed", "good"],
  open: ["open", "bad"],
  half_open: ["half-open", "warning"],
  ramping_up: ["ramping up", "warning"],
  forced_open: ["forced open", "bad"],
  forced_closed: ["forced closed", "note"],
};
const FAILURES = {
  error: "an error",
  timed_out: "timed out",
  too_slow: "too slow",
  hung: "hung until its caller left",
  panicked: "panicked",
};

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (share) => `${Number((share * 100).toFixed(1))}%`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const quoted = (name) => `“${name}”`;

function span(milliseconds) {
  if (milliseconds < 1000) return `${Number(milliseconds.toPrecision(3))} ms`;
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

function clockTime(millisecondsAgo) {
  const then = new Date(Date.now() - millisecondsAgo);
  return then.toDateString() === new Date().toDateString() ? then.toLocaleTimeString() : then.toLocaleString();
}

const failureText = (failure) => failure && FAILURES[failure.kind] + (failure.text ? `: ${failure.text}` : "");

/** The error's own words, where there are any. A row has little room. */
const causeText = (failure) => failure && (failure.text || FAILURES[failure.kind]);
const lasted = ({ duration_ms }) => `for ${span(Math.max(duration_ms, 1000))}`;
const limitText = ({ in_flight_limit: limit }) => (limit === null ? "More calls came than there was room for" : `More than ${count(limit, "call")} came at once`);
const limitRefusals = ({ at_limit, shadow }) => `${number(at_limit.refused)} ${shadow ? "would have been " : ""}refused`;

const refusals = ({ rejected, would_reject }, shadow) =>
  joined((rejected || !(shadow || would_reject)) && `${number(rejected)} refused`, (shadow || would_reject) && `${number(would_reject)} would have been refused`);

/** The text and the tone of its badge. */
function badgeOf({ state, shadow, troubled, keys }) {
  if (shadow && ["open", "half_open"].includes(state)) return ["shadow: open", "note"];
  if (state !== "closed" || !troubled) return STATES[state];
  return keys ? [count(keys.troubled, "key"), shadow ? "note" : "warning"] : ["at its limit", shadow ? "note" : "warning"];
}

function forceText({ state, force_ends_in_ms: left }) {
  return state.startsWith("forced") && (left === null ? "until it is reset" : `for another ${span(left)}`);
}

/** Since when, in a few words. */
function sinceText(breaker) {
  const { outage, at_limit, keys, shadow } = breaker;
  if (keys?.troubled && !forceText(breaker)) return `${number(keys.troubled)} of ${count(keys.total, "key")} in trouble`;
  if (outage) return joined(lasted(outage), refusals(outage, shadow));
  if (forceText(breaker)) return `since ${clockTime(breaker.forced_for_ms)}`;
  if (at_limit) return joined(lasted(at_limit), limitRefusals(breaker));
  const calls = breaker.successes + breaker.failures + breaker.ignored + breaker.cancelled + breaker.rejected;
  return joined(keys && count(keys.total, "key"), count(calls, "call"), breaker.waiting && `${number(breaker.waiting)} waiting`, shadow && "shadow");
}

/** Why, in one line. */
function whyText(breaker) {
  const { outage, keys, last_failure: failure } = breaker;
  if (forceText(breaker)) return `Forced ${forceText(breaker)}`;
  if (keys?.worst) return joined(causeText(keys.worst.last_failure), `worst: ${keys.worst.name}`, sinceText(keys.worst));
  if (outage) return joined(outage.cause && causeText(failure), outage.reason.split(", where")[0]);
  if (breaker.at_limit) return limitText(breaker);
  if (failure) return `Last failure ${span(Math.max(failure.age_ms, 1000))} ago: ${failureText(failure)}`;
  return `${count(breaker.failures, "failure")} so far`;
}

function eventText({ reason, last_failure, wait_ms, ended_outage: outage, to }) {
  return joined(
    reason,
    failureText(last_failure),
    wait_ms !== null && `${to === "open" ? "next probe in" : "for"} ${span(wait_ms)}`,
    outage && `the outage lasted ${span(outage.duration_ms)}; ${refusals(outage)}`,
  );
}
