// A list whose rows never move, so that a press lands on the breaker that it was aimed at.
//
// A newcomer takes a new place at the end. When the places run out, it takes that of a row which is
// no longer wanted. Such a place then ignores presses for a moment, since they were aimed at the
// row before.

const LEAST_STAY_MS = 5000;
const IGNORE_PRESSES_MS = 1500;

class Places {
  constructor(element, capacity) {
    Object.assign(this, { element, capacity, kept: [] });
    element.addEventListener("pointerdown", (event) => (this.pressedAt = event.timeStamp));
    element.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      const pressedAt = event.detail ? this.pressedAt : event.timeStamp;
      if (row && pressedAt < row.replacedAt + IGNORE_PRESSES_MS) event.preventDefault();
    });
  }

  get rows() {
    return [...this.element.children];
  }

  /** The rows to ask for by name, since they may no longer be wanted. A URL has room for a few. */
  namesToKeep() {
    const stalestFirst = this.rows.filter((row) => !row.isGone).sort((a, b) => a.filledAt - b.filledAt);
    this.kept = stalestFirst.slice(0, 10).map((row) => row.breakerName);
    return this.kept;
  }

  clear() {
    this.element.replaceChildren();
  }

  /** `wanted` should each have a place. `others` has news of the rest that may be shown. */
  show(wanted, others) {
    const unplaced = [...wanted];
    const spare = [];
    for (const row of this.rows) {
      const isIt = (breaker) => breaker.name === row.breakerName;
      const index = unplaced.findIndex(isIt);
      const breaker = index < 0 ? others.find(isIt) : unplaced.splice(index, 1)[0];
      if (breaker || this.kept.includes(row.breakerName)) fillRow(row, breaker);
      const isInUse = row.matches(":focus-visible") || isSelected(row);
      if (index < 0 && !isInUse && performance.now() - row.placedAt > LEAST_STAY_MS) spare.push([row, breaker]);
    }
    // A row that is still in trouble gives way last, and only to other trouble.
    spare.sort(([, a], [, b]) => !!a?.troubled - !!b?.troubled);
    for (const breaker of unplaced) {
      if (this.rows.length < this.capacity) {
        place(this.element.appendChild(copy("#row")), breaker);
      } else if (spare.length && (breaker.troubled || spare[0][0].isGone)) {
        place(Object.assign(spare.shift()[0], { replacedAt: performance.now() }), breaker);
      }
    }
  }
}

function place(row, breaker) {
  Object.assign(row, { breakerName: breaker.name, placedAt: performance.now() });
  setText($(".name", row), breaker.name);
  fillRow(row, breaker);
}

function fillRow(row, breaker) {
  Object.assign(row, { href: linkTo(row.breakerName), isGone: !breaker, filledAt: performance.now() });
  setBadge($(".badge", row), breaker ? badgeOf(breaker) : ["gone", "none"]);
  setUnlessSelected($(".since", row), breaker ? sinceText(breaker) : "");
  setUnlessSelected($(".why", row), breaker ? whyText(breaker) : "It was dropped or evicted.");
}
