// Names and keys are other people's text: they reach the page only through `textContent`, and a
// URL only through `URLSearchParams`.

const PAGE_SIZE = 50;
const SAMPLES = 30;
const $ = (selector, within = document) => within.querySelector(selector);
const copy = (template) => $(template).content.firstElementChild.cloneNode(true);
const compact = new Intl.NumberFormat("en", { notation: "compact" });

// A link may carry the token as `#token=...`, which no server ever sees.
const linked = /^#token=(.+)/.exec(location.hash);
if (linked) {
  sessionStorage.breakerToken = decodeURIComponent(linked[1]);
  history.replaceState(null, "", location.pathname);
}

let rows = new Map();
let offset = 0;
let latestRefresh = 0;
let wasAskedToMove = false;

async function request(method, route, parameters = {}) {
  const url = `${location.origin}${location.pathname.replace(/\/$/, "")}/api/${route}?${new URLSearchParams(parameters)}`;
  const token = sessionStorage.breakerToken;
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { method, headers, signal: AbortSignal.timeout(10_000) });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(body.error), { status: response.status });
  return body;
}

function report(message, { untilSuccess = false } = {}) {
  Object.assign($("#problem"), { textContent: message, hidden: !message, untilSuccess });
}

function span(milliseconds) {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

function showState(badge, state, prefix = "") {
  badge.dataset.state = state;
  badge.textContent = prefix + state.replace("half_", "half-").replace("_", " ");
  return badge;
}

function newRow(name) {
  const element = copy("#row");
  $(".name", element).textContent = name;
  $(".controls", element).onclick = async ({ target }) => {
    if (!target.dataset.action) return;
    await request("POST", target.dataset.action, { name }).then(() => report(""), (error) => report(error.message));
    refresh();
  };
  return { element, samples: [] };
}

/** Keeps the totals as of each second, and draws their differences as stacked bars. */
function drawTraffic({ element, samples }, totals) {
  const second = Math.floor(performance.now() / 1000);
  if (samples.length > 1 && samples.at(-1).second === second) samples.pop();
  samples.push({ second, totals });
  while (samples[0].second < second - SAMPLES) samples.shift();

  const bars = samples.slice(1).map((sample, i) => ({
    x: 118 - 4 * (second - sample.second),
    heights: sample.totals.map((total, kind) => Math.max(0, total - samples[i].totals[kind])),
  }));
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const scale = 28 / Math.max(4, ...bars.map((bar) => sum(bar.heights)));
  ["ok", "failed", "refused"].forEach((word, kind) => {
    const stroke = ({ x, heights }) => `M${x} ${28 - scale * sum(heights.slice(0, kind))}v${-scale * heights[kind]}`;
    $("svg", element).children[kind].setAttribute("d", bars.map(stroke).join(""));
    $("figcaption", element).children[kind].textContent = `${compact.format(totals[kind])} ${word}`;
  });
}

function showBreaker(row, breaker, readOnly) {
  const set = (selector, text) => ($(selector, row.element).textContent = text);
  const percent = (rate) => (rate === null ? "–" : `${Math.round(rate * 100)}%`);
  showState($(".badge", row.element), breaker.state);
  set(".run", breaker.consecutive_failures);
  set(".failed", percent(breaker.failure_rate));
  set(".slow", percent(breaker.slow_rate));
  set(".wait", breaker.retry_after_ms === null ? "–" : span(breaker.retry_after_ms));
  $(".shadow", row.element).hidden = !breaker.shadow;
  $(".controls", row.element).hidden = readOnly;
  drawTraffic(row, [breaker.successes, breaker.failures, breaker.rejected]);
}

function showListing({ breakers, states, total, read_only }) {
  const previous = rows;
  rows = new Map();
  for (const breaker of breakers) {
    let key = JSON.stringify(breaker.name);
    while (rows.has(key)) key += "+";
    rows.set(key, previous.get(key) ?? newRow(breaker.name));
    showBreaker(rows.get(key), breaker, read_only);
  }
  // Rows hold still under the pointer: one that moved just before a click would have the operator
  // force the wrong breaker.
  const list = $("#breakers");
  const elements = [...rows.values()].map((row) => row.element);
  const hasMoved = elements.length !== list.children.length || elements.some((it, i) => it !== list.children[i]);
  if (hasMoved && (wasAskedToMove || !$(".controls:hover"))) list.replaceChildren(...elements);
  wasAskedToMove = false;

  const badge = () => Object.assign(document.createElement("span"), { className: "badge" });
  $("#summary").replaceChildren(...Object.entries(states).map(([state, count]) => showState(badge(), state, `${count} `)));
  $("#range").textContent = breakers.length ? `${offset + 1}–${offset + breakers.length} of ${total}` : "No breakers to show";
  $("#previous").disabled = offset === 0;
  $("#next").disabled = offset + PAGE_SIZE >= total;
  $("nav").hidden = offset === 0 && total > 0 && total <= PAGE_SIZE;
}

function showEvent(event) {
  const element = copy("#event");
  $("time", element).textContent = `${span(event.age_ms)} ago`;
  $(".name", element).textContent = event.name;
  showState($(".badge", element), event.to);
  $(".reason", element).textContent = event.reason;
  return element;
}

async function refresh() {
  const mine = ++latestRefresh;
  try {
    const listing = await request("GET", "breakers", { filter: $("#filter").value, offset, limit: PAGE_SIZE });
    const events = await request("GET", "events");
    if (mine !== latestRefresh) return;
    showListing(listing);
    $("#events").replaceChildren(...events.slice(0, 30).map(showEvent));
    if ($("#problem").untilSuccess) report("");
    $("#login").hidden = true;
    Object.assign($("main"), { hidden: false, className: "" });
  } catch (error) {
    if (mine !== latestRefresh) return;
    const needsToken = error.status === 401;
    $("#login").hidden = !needsToken;
    Object.assign($("main"), { hidden: needsToken, className: "stale" });
    const wrongToken = sessionStorage.breakerToken ? "That token is wrong." : "";
    report(needsToken ? wrongToken : `Not updating: ${error.message}`, { untilSuccess: true });
  }
}

function goTo(newOffset) {
  offset = newOffset;
  wasAskedToMove = true;
  refresh();
}

$("#filter").oninput = () => goTo(0);
$("#previous").onclick = () => goTo(offset - PAGE_SIZE);
$("#next").onclick = () => goTo(offset + PAGE_SIZE);
$("#login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.breakerToken = $("#token").value.trim();
  refresh();
};

(async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, 500);
})();
