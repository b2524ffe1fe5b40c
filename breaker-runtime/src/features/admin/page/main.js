// Which view is shown, and keeping it fresh. The view and the filter are in the URL.

const REFRESH_MS = 1000;
const STALE_MS = 3000;

/** The last answer, when it was asked for, and what has gone wrong since. */
let shown = null;
let askedAt = performance.now();
let trouble = null;
let latestRefresh = 0;
let lastProcess = null;

const parameter = (name) => new URLSearchParams(location.search).get(name);

function linkTo(name) {
  const filter = $("#filter").value;
  return `${location.pathname}?${new URLSearchParams({ ...(name !== null && { name }), ...(filter && { filter }) })}`;
}

async function refresh() {
  const mine = ++latestRefresh;
  const asked = performance.now();
  const name = parameter("name");
  const keep = [...worstPlaces.namesToKeep(), ...rowPlaces.namesToKeep()];
  const parameters = [["filter", $("#filter").value], ...keep.map((it) => ["keep", it]), ...(showsMore ? [["more", ""]] : [])];
  const answer = await request("GET", "screen", name === null ? parameters : [["name", name], ...parameters]).catch((error) => error);
  if (mine !== latestRefresh) return;
  trouble = answer instanceof Error ? answer : null;
  if (!trouble) [shown, askedAt] = [answer, asked];
  if (!trouble) noteProcess(answer);
  render();
}

/** A new process counts from zero again, and knows nothing of what was done to the last. */
function noteProcess({ process, at_ms }) {
  if (process !== (lastProcess ?? process)) {
    forgetHistory();
    showResult(`The process restarted at ${clockTime(at_ms)}. Its forces and its history went with it.`, "warning");
  }
  lastProcess = process;
}

function forgetHistory() {
  samples = [];
  for (const list of document.querySelectorAll("ol, .facts")) list.replaceChildren();
}

function render() {
  const needsToken = trouble?.status === 401;
  const wasAsking = !$("#login").hidden;
  $("#login").hidden = !needsToken;
  if (needsToken && !wasAsking) $("#token").focus();
  setText($("#login-problem"), sessionStorage.breakerToken ? "That token is wrong." : "");
  Object.assign($("#problem"), { hidden: !trouble || needsToken || !!shown, textContent: `Nothing to show: ${trouble?.message}.` });
  $("main").hidden = !shown || needsToken;
  showFreshness();
  if (trouble) return;
  const { breaker } = shown;
  $("#summary").hidden = !!breaker;
  $("#details").hidden = $("#figures").hidden = !breaker;
  $("#listing").hidden = !!breaker && !breaker.keys;
  $("#key-events").hidden = !breaker?.keys;
  (breaker ? showDetails : showOverview)(shown);
  if (wasAsking) focusTheView();
}

const focusTheView = () => $(shown?.breaker ? "#name" : "#home").focus();

function showFreshness() {
  const age = performance.now() - askedAt;
  const isStale = trouble?.status !== 401 && (age > STALE_MS || !!trouble);
  document.body.classList.toggle("stale", isStale);
  const cause = trouble?.message ?? "the server is not answering";
  const stale = shown ? `This data is ${span(Math.max(age, 1000))} old: ${cause}` : `No data: ${cause}`;
  setText($("#freshness"), isStale ? stale : $("main").hidden ? "" : `Live, as of ${clockTime(age)}`);
}

/** Nothing of the last view stays, so no control can act on a breaker that is no longer meant. */
async function openView() {
  takeTokenFromLink();
  [shown, showsMore, askedAt] = [null, false, performance.now()];
  $("dialog").close();
  $("main").hidden = true;
  $("#filter").value = parameter("filter") ?? "";
  worstPlaces.clear();
  rowPlaces.clear();
  forgetHistory();
  await refresh();
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  await openView();
  scrollTo(0, 0);
  focusTheView();
});
// The second click of a double one would land on whatever the first has brought up.
function ignoreRepeat(event) {
  if (event.detail > 1 && event.target.closest("a, button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}
document.addEventListener("click", ignoreRepeat, { capture: true });
addEventListener("popstate", openView);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

$("#filter").oninput = () => {
  history.replaceState(null, "", linkTo(parameter("name")));
  rowPlaces.clear();
  refresh();
};
$("#show-more").onclick = () => {
  showsMore = true;
  refresh();
};
$("#login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.breakerToken = $("#token").value.trim();
  refresh();
};

setInterval(showFreshness, 250);
await openView();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  if (!document.hidden) await refresh();
}
