// Sends each press to the shop, and shows what came of it.

const $ = (selector) => document.querySelector(selector);
let shownState = null;

function hint({ state, provider, unresolved, force_left: left }) {
  if (state.startsWith("forced")) return `It is ${state} ${left === null ? "until you reset it on the admin page" : `for another ${left} s`}.`;
  if (state === "open") return "Pay, and see that no request reaches the provider. Then let the wait pass.";
  if (state === "half-open") return provider === "up" ? "Send the crowd: only one of them is the probe." : "Pay now to see a probe fail. Or bring the provider up first.";
  if (unresolved) return "Bring the provider up, and ask it about the unknown payment.";
  return provider === "up" ? "Pay once. Then switch the provider down, or have it hang, and pay again." : "Pay three times, or send the crowd.";
}

function log(what, why, state) {
  const line = $("template").content.firstElementChild.cloneNode(true);
  [line.children[0].textContent, line.children[1].textContent, line.children[2].textContent] = [what, state, why];
  line.children[1].dataset.state = state;
  $("#log").prepend(line);
  $("#log").scrollTop = 0;
  return line;
}

function show(status) {
  const { state, failures, threshold, wait } = status;
  if (state !== (shownState ?? state)) log("Meanwhile", status.why, state);
  shownState = state;
  for (const box of document.querySelectorAll(".state")) box.classList.toggle("lit", box.dataset.state === state.replace("forced ", ""));
  for (const button of document.querySelectorAll("[data-service]")) button.ariaPressed = button.value === status[button.dataset.service];
  $("#hint").textContent = hint(status);
  $("#failures").textContent = state.startsWith("forced") ? "paused" : failures > threshold ? failures : `${failures} of ${threshold}`;
  $("#wait").textContent = wait === null ? "–" : `${wait} s`;
  $("#requests").textContent = status.requests;
  $("#unresolved").textContent = status.unresolved;
  $("[value=query]").disabled = !status.unresolved;
}

async function press({ value, textContent, dataset: { service } }) {
  const answer = await fetch(service ? `/switch/${service}/${value}` : `/press/${value}`, { method: "POST" });
  const { result, why, status } = await answer.json();
  shownState = status.state;
  log(`${service ? `The ${service}` : textContent}: ${result}`, why, status.state).scrollIntoView({ block: "nearest" });
  return status;
}

// One request at a time, so that presses happen in order and an old status never overwrites a new one.
let queue = Promise.resolve();
function enqueue(request) {
  queue = queue.then(request).then(show, () => {
    $("#hint").textContent = "The shop is not running any more.";
  });
}

const poll = () => enqueue(async () => (await fetch("/status")).json());
$("nav").onclick = ({ target }) => {
  // A change that came just before the press must not be put down to it.
  poll();
  if (target.value) enqueue(() => press(target));
};
poll();
setInterval(poll, 500);
