// What the tables' filters and the flame graph's search take for a match: every word typed, in any
// order and letter case, with `.`, `:`, `::` or `+` between the parts of a name.

/** @param {string} text */
function searchable(text) {
  return text.toLowerCase().replace(/::|[:+]/g, ".").replace(/\s*,\s*/g, ",");
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} textOf
 * @param {string} query
 * @returns {Item[]}
 */
function search(items, textOf, query) {
  const words = searchable(query).split(/\s+/).filter(Boolean);
  // Else a type's name would find every method that takes one.
  const withParameters = /[(,)]/.test(query);
  const found = items.filter((item) => {
    const text = searchable(withParameters ? textOf(item) : textOf(item).replace(/\(.*\)/, ""));
    return words.every((word) => text.includes(word));
  });
  // A signature pasted from the source or a stack trace spells its parameters in another way.
  const name = found.length === 0 && query.match(/([^\s(]+)\s*\(/)?.[1];
  return name ? search(items, textOf, name.replace(/(?:<[^<>]*>|\[[^[\]]*\])$/, "")) : found;
}

/** @param {string} label @param {() => void} changed */
function searchBox(label, changed) {
  return h("input", { type: "search", placeholder: `${label} (press /)`, "aria-label": label, spellcheck: "false", input: changed });
}

/** The first box on the screen or below it, or else the last. */
function focusSearchBox() {
  const boxes = Array.from(document.querySelectorAll("input[type=search]"));
  const box = boxes.find((each) => each.getBoundingClientRect().top > 0) ?? boxes.at(-1);
  if (box instanceof HTMLElement) box.focus();
}
