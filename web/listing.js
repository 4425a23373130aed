// One code version: its source beside its assembly. Pointing at a row of either marks the rows of
// the other that belong to it.

const LISTING_ROW = 20;
const SHARE_WIDTH = 56;
const PLACE_WIDTH = 52;
const ARROW_LANES = 8;
const ARROW_LANE_WIDTH = 7;

/** @typedef {(cells: Child[], others: () => HTMLElement[], arrow?: Element) => HTMLElement} RowMaker */

/** @param {number} offset */
function hex(offset) {
  return offset.toString(16);
}

/** @param {number} share @param {number} hottest */
function heatCell(share, hottest) {
  const strength = share > 0 ? Math.round(12 + 88 * share / hottest) : 0;
  return h("span", { class: "share", style: `background:color-mix(in srgb,var(--heat) ${strength}%,transparent)` },
    share > 0 && percent(share));
}

/**
 * Short jumps take the inner lanes. Returns each arrow by the row that it leaves, and their width.
 * @param {Listing["instructions"]} rows
 */
function jumpArrows(rows) {
  const rowAt = new Map(rows.map((row, i) => [typeof row === "number" ? NaN : row.offset, i]));
  const lanes = Array.from({ length: ARROW_LANES }, () => new Uint8Array(rows.length));
  const jumps = rows
    .flatMap((row, from) => {
      const to = typeof row === "number" ? undefined : rowAt.get(row.jump ?? -1);
      return to === undefined ? [] : [{ from, to }];
    })
    .sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))
    .map(({ from, to }) => {
      const [first, end] = [Math.min(from, to), Math.max(from, to) + 1];
      const free = lanes.findIndex((lane) => !lane.subarray(first, end).includes(1));
      const lane = free < 0 ? ARROW_LANES - 1 : free;
      lanes[lane].fill(1, first, end);
      return { from, to, lane };
    });
  const width = (extent([-1, ...jumps.map(({ lane }) => lane)])[1] + 2) * ARROW_LANE_WIDTH;
  const arrows = new Map(jumps.map(({ from, to, lane }) => {
    const [tip, x] = [width - 3, width - (lane + 2) * ARROW_LANE_WIDTH + 2];
    const [start, stop] = [(from + 0.5) * LISTING_ROW + 2, (to + 0.5) * LISTING_ROW - 2];
    return [from, s("path", {
      class: to <= from ? "back" : undefined, d: `M${tip} ${start}H${x}V${stop}H${tip}l-4 -3m4 3l-4 3`,
    })];
  }));
  return { arrows, width };
}

/** Makes this row the one that Tab stops at in its pane. @param {HTMLElement} row */
function makeCurrent(row) {
  row.parentElement?.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  row.tabIndex = 0;
}

/** A scrolling list. It is one stop for Tab, and Escape leaves it. @param {string} label @param {Element[]} children */
function pane(label, children) {
  const rows = /** @type {HTMLElement[]} */ (children.filter((child) => child.hasAttribute("tabindex")));
  const holder = h("div", {
    class: "pane", role: "group", "aria-label": label,
    focusin: (/** @type {FocusEvent} */ event) => makeCurrent(/** @type {HTMLElement} */ (event.target)),
    keydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Escape") holder.closest("section")?.focus({ preventScroll: true });
      const page = Math.floor(holder.clientHeight / LISTING_ROW) - 1;
      const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
      if (step === undefined) return;
      const at = rows.indexOf(/** @type {HTMLElement} */ (event.target));
      const next = rows[Math.max(0, Math.min(rows.length - 1, at + step))];
      if (next === rows[at]) return; // At either end, the key scrolls the page.
      event.preventDefault();
      next.focus();
    },
  }, children);
  if (rows.length > 0) makeCurrent(rows[0]);
  return holder;
}

/** Scrolls a row's pane, and not the page, to bring the row into its upper part.
 * @param {HTMLElement | undefined} row @param {boolean} [always] Even if it is in the pane's sight. */
function reveal(row, always) {
  const holder = row?.parentElement;
  if (!row || !holder) return;
  const hidden = row.offsetTop < holder.scrollTop || row.offsetTop + LISTING_ROW > holder.scrollTop + holder.clientHeight;
  if (always || hidden) holder.scrollTop = LISTING_ROW * Math.round((row.offsetTop - holder.clientHeight / 3) / LISTING_ROW);
  makeCurrent(row);
}

/** Makes rows that mark themselves and their counterparts when they are pointed at. @returns {RowMaker} */
function linkedRowMaker() {
  /** @type {Element[]} */
  let marked = [];
  return (cells, others, arrow) => {
    const point = () => {
      for (const element of marked) element.classList.remove("linked");
      marked = [row, ...others(), ...(arrow ? [arrow] : [])];
      for (const element of marked) element.classList.add("linked");
    };
    /** @type {HTMLElement} */
    const row = h("div", { class: "row", tabindex: -1, mousemove: point, focus: () => { point(); reveal(others()[0]); } }, cells);
    return row;
  };
}

/** Puts a heading before each run of lines. @param {Listing} listing @param {HTMLElement[]} rows */
function withFileHeadings({ files, lines }, rows) {
  return lines.flatMap(({ file, line }, i) => {
    const before = lines[i - 1];
    if (before?.file === file && before.line === line - 1) return [rows[i]];
    return [h("div", { class: "row heading", title: files[file] }, before?.file === file ? "⋯" : baseName(files[file])), rows[i]];
  });
}

/** @param {Listing} listing */
function listingFacts({ code_size: size, events, instructions }) {
  const left = instructions.reduce((/** @type {number} */ sum, row) => sum + (typeof row === "number" ? row : 0), 0);
  const counts = events.map(({ name, samples }) => `${counted(samples, "sample")}${events.length > 1 ? ` of ${name}` : ""}`);
  return [`${[sizeText(size), ...counts].join(", ")}.`,
    left > 0 && ` Only its hottest parts are here: \`jitscope annotate --all\` has the other ${figure(left)} instructions.`,
  ].filter(Boolean).join("");
}

/** @param {Listing} listing */
function inlineeList({ inlinees, inlinee_count: count }) {
  const names = `${inlinees.join(", ")}${count > inlinees.length ? ` and ${figure(count - inlinees.length)} more` : ""}.`;
  return count > 0 && (count <= 5 ? h("p", { class: "faint" }, `Inlined: ${names}`)
    : h("details", { class: "faint" }, h("summary", {}, `${figure(count)} inlined methods`), names));
}

/**
 * The view, and a function that brings a finding's instruction into sight, or else the hottest.
 * @param {Listing} listing @param {Finding[]} findings All the page's.
 */
function listingView(listing, findings) {
  const { instructions, lines, files, events } = listing;
  const { arrows, width } = jumpArrows(instructions);
  const linkedRow = linkedRowMaker();
  const marks = listing.marks.map(({ finding, offset }) => ({ ...findings[finding - 1], number: finding, offset }));
  const byHeat = instructions.flatMap((row, i) => (typeof row === "number" ? [] : [{ ...row, i, heat: row.shares?.[0] ?? 0 }]))
    .sort((a, b) => b.heat - a.heat);
  const columns = events.map(({ name }, event) => ({ name, event, hottest: extent(byHeat.map(({ shares }) => shares?.[event] ?? 0))[1] }))
    .filter(({ event, hottest }) => event === 0 || hottest > 0);
  const hottestLine = extent(lines.map(({ share }) => share))[1];

  /** @type {HTMLElement[]} */
  const code = instructions.map((row, i) => (typeof row === "number" ? h("div", { class: "row heading" }, `⋯ ${counted(row, "instruction")}`)
    : linkedRow([
      ...columns.map(({ event, hottest }) => heatCell(row.shares?.[event] ?? 0, hottest)), h("span", { class: "place" }, hex(row.offset)),
      h("span", { style: `padding-left:${width}px` }, row.text), h("span", { class: "remark" }, row.remarks?.join(" · ")),
      findingMarks(marks.filter(({ offset }) => offset === row.offset)),
    ], () => (row.lines ?? []).map((line) => source[line]), arrows.get(i))));
  const source = lines.map(({ file, line, share, text }, at) => linkedRow([
    heatCell(share, hottestLine), h("span", { class: "place" }, String(line)), h("span", {}, text ?? "(no source text)"),
    findingMarks(marks.filter((mark) => mark.line === line && mark.file === files[file])),
  ], () => byHeat.filter((row) => row.lines?.includes(at)).map(({ i }) => code[i])));
  const gutter = s("svg", {
    class: "arrows", width, height: code.length * LISTING_ROW, "aria-hidden": "true",
    style: `left:${columns.length * SHARE_WIDTH + PLACE_WIDTH}px`,
  }, [...arrows.values()]);

  const sampled = Math.max(1, byHeat.filter(({ heat }) => heat > 0).length);
  let rank = 0;
  /** @param {number} [number] of a finding */
  const show = (number) => {
    const offset = marks.find((mark) => mark.number === number)?.offset;
    const chosen = byHeat.find((row) => row.offset === offset) ?? byHeat[rank++ % sampled];
    if (!chosen) return;
    reveal(code[chosen.i], true);
    reveal(source[chosen.lines?.[0] ?? -1], true);
    code[chosen.i].dispatchEvent(new FocusEvent("focus"));
  };
  const view = h("div", {},
    h("div", { class: source.length > 0 ? "panes" : undefined },
      source.length > 0 && pane("Source", withFileHeadings(listing, source)), pane("Assembly", [...code, gutter])),
    h("p", { class: "faint" }, prose(listingFacts(listing)),
      columns.length > 1 && ` The assembly's columns are ${columns.map(({ name }) => name).join(", ")}.`,
      " Shares are of this code version, with what it calls. Orange arrows jump back."),
    inlineeList(listing), doubtList(listing.notes));
  return { view, show };
}
