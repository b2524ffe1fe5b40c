// A list of events, newest first.

const EVENTS_SHOWN = 30;

/** Events of the breaker `shown` go without a name. */
function showHistory(list, events, shown) {
  setChildren(list, "#event", events.slice(0, EVENTS_SHOWN), (event) => `${event.id} ${event.name}`, (line, event) => {
    if ($("time", line).textContent) return;
    setText($("time", line), clockTime(event.age_ms));
    Object.assign($(".name", line), { textContent: event.name, hidden: event.name === shown?.name });
    const [text, tone] = STATES[event.to];
    setBadge($(".badge", line), event.shadow && event.to === "open" ? ["shadow: open", "note"] : [text, tone]);
    setText($(".why", line), eventText(event));
  });
}
