// The controls. Each names its target before it acts, and again afterwards.

const ORDERS = {
  "force-open": { verb: "Force open", done: "Forced open", consequence: "Every call will be refused." },
  "force-closed": { verb: "Force closed", done: "Forced closed", consequence: "Every call will go through, however many fail." },
  reset: { verb: "Reset", done: "Reset", consequence: "It will close at once. That ends any force, and forgets recent failures." },
  "probe-now": { verb: "Probe now", done: "Ended the wait of" },
};

function showResult(text, tone) {
  Object.assign($("#result"), { hidden: false }).dataset.tone = tone;
  setText($("#result p"), text);
}

/** Resolves to whether the operator confirmed. */
function confirmOrder(order, target) {
  const dialog = $("dialog");
  setText($("#question"), `${ORDERS[order].verb} ${target}?`);
  setText($("#consequence"), `${ORDERS[order].consequence} This concerns only the process that serves this page.`);
  setText($("#confirm"), ORDERS[order].verb);
  $("#length").hidden = order === "reset";
  $("dialog form").reset();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "confirm")));
}

async function giveOrder(order, { name, keys }) {
  const { verb, done, consequence } = ORDERS[order];
  const target = keys ? `every key of ${quoted(name)}` : quoted(name);
  if (consequence && !(await confirmOrder(order, target))) return;
  const time = order.startsWith("force") && $("#length select").value;
  showResult(`${verb} ${target}: waiting for the server…`, "none");
  try {
    const after = await request("POST", order, time ? { name, for: time } : { name });
    // The message stays, so it says only what was done. The view says how things stand.
    const length = order.startsWith("force") ? `, ${time ? `for ${span(after.force_ends_in_ms)}` : "until it is reset"}` : "";
    if (after.had_a_wait === false) showResult(`There was no wait to end for ${target} at ${clockTime(0)}.`, "none");
    else showResult(`${done} ${target} at ${clockTime(0)}${length}.`, "good");
  } catch (error) {
    const outcome = error.status ? "Nothing was changed." : "It may or may not have taken effect.";
    showResult(`${verb} ${target} failed: ${error.message}. ${outcome}`, "bad");
  }
  // Selected text holds still, and must not go on saying what was true before the order.
  getSelection().removeAllRanges();
  refresh();
}

$("#controls").onclick = ({ target }) => target.dataset.order && giveOrder(target.dataset.order, shown.breaker);
$("#result button").onclick = () => ($("#result").hidden = true);
