// Changing the page in place, so that focus and selected text survive each refresh.
//
// Names, keys and errors are other people's text: they reach the page only through `textContent`,
// and a URL only through `URLSearchParams`.

const $ = (selector, within = document) => within.querySelector(selector);
const copy = (template) => $(template).content.firstElementChild.cloneNode(true);

function isSelected(element) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(element, true);
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** The same, but figures hold still while somebody is copying them. */
function setUnlessSelected(element, text) {
  if (!isSelected(element)) setText(element, text);
}

function setBadge(badge, [text, tone]) {
  setText(badge, text);
  badge.dataset.tone = tone;
}

/** Gives `list` one child for each item, in order, without moving those that it has already. */
function setChildren(list, template, items, keyOf, fill) {
  const keys = items.map(keyOf);
  for (const child of [...list.children]) if (!keys.includes(child.key) && !isSelected(child)) child.remove();
  let next = list.firstElementChild;
  items.forEach((item, i) => {
    let child = [...list.children].find((it) => it.key === keys[i]);
    if (child) next = child.nextElementSibling;
    else child = list.insertBefore(Object.assign(copy(template), { key: keys[i] }), next);
    fill(child, item);
  });
}

/** Each fact is `[label, value, remark]`. One without a value is left out. */
function setFacts(list, facts) {
  setChildren(list, "#fact", facts.filter(([, value]) => value), ([label]) => label, (element, [label, value, remark]) => {
    setText($("dt", element), label);
    setUnlessSelected($("span", element), value);
    setUnlessSelected($("small", element), remark || "");
  });
}
