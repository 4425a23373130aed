// A table that sorts by any column, filters by text, and draws a page of rows at a time.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {(row: Row) => number | string | null} [key] What it sorts by; null comes last.
 * @property {"number" | "short" | "words" | "name"} [kind] The first two never wrap, and a name wraps anywhere.
 * @property {boolean} [optional] A narrow window does without it.
 * @property {boolean} [descending] The order that the first click gives.
 */

const FEW_ROWS = 5;

/** @param {number | string | null} a @param {number | string | null} b @param {number} direction */
function compareKeys(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return direction * (typeof a === "string" ? a.localeCompare(String(b)) : a - Number(b));
}

/** Lets a long name wrap between its parts, where it would wrap in the middle of one. @param {Element} element */
function breakAtDots(element) {
  for (const child of [...element.childNodes]) {
    if (child instanceof Element) breakAtDots(child);
    else child.replaceWith(...(child.textContent ?? "").split(/(?<=[.(<])(?=\D)/).flatMap((part, i) => (i ? [h("wbr"), part] : [part])));
  }
  return element;
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} wanted
 * @param {{text?: (row: Row) => string, page?: number}} options With `text`, more than a few rows have a filter.
 */
function dataTable(rows, wanted, { text, page = 25 } = {}) {
  const columns = wanted.filter((column) => column !== false);
  const sorted = [...rows];
  const body = h("tbody");
  const count = h("span", { class: "faint", "aria-live": "polite" });
  let limit = page;
  const more = h("button", { click: () => { limit *= 4; draw(); } }, "Show more");
  const filter = searchBox("Filter", draw);
  /** @param {Column<Row>} column */
  const classOf = ({ kind, optional }) => [kind, optional && "optional"].filter(Boolean).join(" ") || undefined;

  function draw() {
    const matching = text ? search(sorted, text, filter.value) : sorted;
    refill(body, matching.slice(0, limit).map((row) =>
      h("tr", {}, columns.map((column) => {
        const cell = h("td", { class: classOf(column) }, column.cell(row));
        return column.kind === "name" ? breakAtDots(cell) : cell;
      }))));
    more.hidden = matching.length <= limit;
    count.textContent = matching.length === 0 ? "Nothing matches."
      : more.hidden ? "" : `${limit} of ${figure(matching.length)}`;
  }

  const headings = columns.map((column) => {
    const { title, key, descending } = column;
    const heading = h("th", { scope: "col", class: classOf(column) });
    const sort = () => {
      const before = heading.getAttribute("aria-sort");
      const down = before ? before === "ascending" : descending;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", down ? "descending" : "ascending");
      if (key) sorted.sort((a, b) => compareKeys(key(a), key(b), down ? -1 : 1));
      draw();
    };
    heading.append(key ? h("button", { click: sort }, title) : title);
    return heading;
  });
  draw();
  return h("div", {}, text && rows.length > FEW_ROWS && h("div", { class: "controls" }, filter),
    h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, headings)), body)),
    h("div", { class: "controls" }, more, count));
}
