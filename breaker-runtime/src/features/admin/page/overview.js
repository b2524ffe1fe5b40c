// What is in trouble, and a row for each declared breaker.

const worstPlaces = new Places($("#worst"), 3);
const rowPlaces = new Places($("#rows"), 0);
let showsMore = false;

function showOverview({ list, history }) {
  const { total, troubled, worst, rows, kept } = list;
  const headline = troubled
    ? `${number(troubled)} of ${count(total, "breaker")} ${troubled === 1 ? "needs" : "need"} a look`
    : `${count(total, "breaker")}, and none in trouble`;
  setText($("#headline"), headline);
  $("#summary").dataset.tone = !troubled ? "good" : worst.some((it) => badgeOf(it)[1] === "bad") ? "bad" : badgeOf(worst[0])[1];
  document.title = `${troubled ? `(${troubled}) ` : ""}Circuit breakers`;
  worstPlaces.show(worst, [...rows, ...kept]);
  showRows("All breakers", 100, list, rows.toSorted((a, b) => a.name.localeCompare(b.name)));
  showHistory($("#history"), history);
}

function showRows(title, capacity, { matching, total, kept }, rows) {
  setText($("#list-title"), title);
  rowPlaces.capacity = capacity;
  rowPlaces.show(rows, kept);
  const more = matching - rowPlaces.rows.length;
  $("#show-more").hidden = more <= 0 || capacity === 100;
  const none = total ? "Nothing has all those words." : "There are none yet.";
  setText($("#more"), !matching ? none : more > 0 ? `${number(more)} more. These are the worst; the filter finds any.` : "");
}
