// One code version: its source beside its assembly. Pointing at a row of either marks the rows of
// the other that belong to it.

const LISTING_ROW = 20;
const ARROW_LANES = 8;
const ARROW_LANE_WIDTH = 7;
const ARROW_GUTTER = (ARROW_LANES + 1) * ARROW_LANE_WIDTH;

/** @param {{file: string | null, line: number | null}} position */
function lineKey({ file, line }) {
  return file === null ? "" : `${line}:${file}`;
}

/** @param {number} offset */
function hex(offset) {
  return offset.toString(16);
}

/** @param {number} share @param {number} hottest */
function heatCell(share, hottest) {
  const strength = share > 0 ? 12 + 88 * share / hottest : 0;
  return h("span", { class: "share", style: `background:color-mix(in srgb,var(--heat) ${strength}%,transparent)` },
    share > 0 && percent(share));
}

/**
 * Short jumps take the inner lanes. Returns the drawing, and each arrow by the row that it leaves.
 * @param {ListedInstruction[]} instructions
 */
function jumpArrows(instructions) {
  const rowAt = new Map(instructions.map(({ offset }, row) => [offset, row]));
  const jumps = instructions
    .flatMap(({ jump }, from) => (jump === null ? [] : [{ from, to: rowAt.get(jump) ?? from }]))
    .sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from));
  const lanes = Array.from({ length: ARROW_LANES }, () => new Uint8Array(instructions.length));
  const arrows = new Map(jumps.map(({ from, to }) => {
    const [first, end] = [Math.min(from, to), Math.max(from, to) + 1];
    const free = lanes.findIndex((lane) => !lane.subarray(first, end).includes(1));
    const lane = free < 0 ? ARROW_LANES - 1 : free;
    lanes[lane].fill(1, first, end);
    const [tip, x] = [ARROW_GUTTER - 3, ARROW_GUTTER - (lane + 2) * ARROW_LANE_WIDTH + 2];
    const [start, stop] = [(from + 0.5) * LISTING_ROW + 2, (to + 0.5) * LISTING_ROW - 2];
    return [from, s("path", {
      class: to <= from ? "back" : undefined, d: `M${tip} ${start}H${x}V${stop}H${tip}l-4 -3m4 3l-4 3`,
    })];
  }));
  const svg = s("svg", { class: "arrows", width: ARROW_GUTTER, height: instructions.length * LISTING_ROW, "aria-hidden": "true" },
    [...arrows.values()]);
  return { svg, arrows };
}

/** @param {Listing} listing @param {ListedInstruction} instruction */
function instructionRemark(listing, { target, target_inferred: inferred, text, frame, file, il_offset: il, offset }) {
  return [
    target !== null && !text.includes(target) && (inferred ? `probably ${target}` : target),
    listing.loops.some((loop) => loop.header === offset) && "loop",
    frame > 0 && `in ${listing.frames[frame].name}`,
    file === null && il !== null && `IL_${hex(il).padStart(4, "0")}`,
  ].filter(Boolean).join(" · ");
}

/** A scrolling list in which the arrow keys move the focus. @param {string} label @param {Element[]} children */
function pane(label, children) {
  const rows = children.filter((child) => child.hasAttribute("tabindex"));
  rows[0]?.setAttribute("tabindex", "0");
  return h("div", {
    class: "pane", role: "group", "aria-label": label,
    keydown: (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      const next = step && rows[rows.indexOf(/** @type {Element} */ (event.target)) + step];
      if (!(next instanceof HTMLElement)) return;
      event.preventDefault();
      next.focus();
    },
  }, children);
}

/** Scrolls a row's pane, and not the page, until the row shows. @param {HTMLElement | undefined} row */
function reveal(row) {
  const holder = row?.parentElement;
  if (row && holder && (row.offsetTop < holder.scrollTop || row.offsetTop + LISTING_ROW > holder.scrollTop + holder.clientHeight)) {
    holder.scrollTop = row.offsetTop - holder.clientHeight / 3;
  }
}

/** @param {Listing} listing @param {(key: string, cells: Child[]) => HTMLElement} makeRow */
function sourceRows({ lines, findings }, makeRow) {
  const hottest = extent(lines.map((line) => line.total_share))[1];
  return lines.flatMap((line, i) => {
    const before = lines[i - 1];
    const row = makeRow(lineKey(line), [heatCell(line.total_share, hottest),
      h("span", { class: "place" }, String(line.line)), h("span", {}, line.text ?? "(no source text)"),
      ...findingMarks(findings.filter((finding) => lineKey(finding) === lineKey(line)))]);
    if (before?.file === line.file && before.line === line.line - 1) return [row];
    return [h("div", { class: "row heading", title: line.file }, before?.file === line.file ? "⋯" : baseName(line.file)), row];
  });
}

/** The view, and functions that bring its hottest instruction, or a finding's, into sight. @param {Listing} listing */
function listingView(listing) {
  const { instructions, frames } = listing;
  const { svg, arrows } = jumpArrows(instructions);
  /** @type {Element[]} */
  let marked = [];
  /** @param {(Element | undefined)[]} elements */
  const mark = (elements) => {
    for (const element of marked) element.classList.remove("linked");
    marked = elements.filter((element) => element !== undefined);
    for (const element of marked) element.classList.add("linked");
  };
  /** @param {Child[]} cells @param {() => HTMLElement[]} others @param {Element} [arrow] */
  const linkedRow = (cells, others, arrow) => {
    const point = () => mark([row, arrow, ...others()]);
    /** @type {HTMLElement} */
    const row = h("div", { class: "row", tabindex: -1, mouseenter: point, focus: () => { point(); reveal(others()[0]); } }, cells);
    return row;
  };
  // An instruction belongs to its own line, and to the calls that inlined it.
  const keysOf = instructions.map((instruction) => {
    const keys = [lineKey(instruction)];
    for (let frame = frames[instruction.frame]; frame.parent !== null; frame = frames[frame.parent]) keys.push(lineKey(frame));
    return keys;
  });
  const byHeat = instructions.map((_, i) => i).sort((a, b) => instructions[b].total_share - instructions[a].total_share);

  /** @type {Map<string, HTMLElement>} */
  const lineRows = new Map();
  const code = instructions.map((instruction, i) => linkedRow([
    heatCell(instruction.total_share, instructions[byHeat[0]].total_share), h("span", { class: "place" }, hex(instruction.offset)),
    h("span", { style: `padding-left:${ARROW_GUTTER}px` }, instruction.text),
    ...findingMarks(listing.findings.filter(({ offset }) => offset === instruction.offset)),
    h("span", { class: "remark" }, instructionRemark(listing, instruction)),
  ], () => keysOf[i].flatMap((key) => lineRows.get(key) ?? []), arrows.get(i)));
  const source = sourceRows(listing, (key, cells) => {
    const row = linkedRow(cells, () => byHeat.filter((i) => keysOf[i].includes(key)).map((i) => code[i]));
    lineRows.set(key, row);
    return row;
  });

  const sampled = Math.max(1, instructions.filter(({ total_share: share }) => share > 0).length);
  let rank = 0;
  /** @param {HTMLElement | undefined} row */
  const show = (row) => {
    reveal(row);
    row?.dispatchEvent(new FocusEvent("focus"));
  };
  const showHot = () => show(code[byHeat[rank++ % sampled]]);
  /** @param {Finding} finding */
  const showFinding = (finding) => show(code[instructions.findIndex(({ offset }) => offset === finding.offset)]);
  const view = h("div", {},
    h("div", { class: "controls" }, h("button", { click: showHot }, "Next hottest instruction"),
      h("span", { class: "faint" }, `${sizeText(listing.code_size)}, ${figure(listing.events[0]?.samples ?? 0)} samples. `,
        listing.inlinees.length > 0 && `Inlined: ${listing.inlinees.join(", ")}.`)),
    doubtList(listing.notes),
    h("div", { class: source.length > 0 ? "panes" : undefined },
      source.length > 0 && pane("Source", source), pane("Assembly", [...code, svg])));
  return { view, showHot, showFinding };
}
