// Axes, legends and interval bars.

/** @typedef {{range: [number, number], title: string, logarithmic?: boolean}} Axis */
/** @typedef {{ratio: number | null, ratio_low: number | null, ratio_high: number | null}} Ratio */

/** Round values within a range. @param {[number, number]} range @param {number} most */
function ticks([low, high], most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (factor * power) <= most) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step + 0);
}

/** @param {Axis} axis @param {number} most */
function axisTicks({ range: [low, high], logarithmic }, most) {
  if (!logarithmic || high / low < 8) return ticks([low, high], most);
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, i) => 10 ** (first + i));
  return decades.flatMap((power) => (3 * decades.length > 2 * most ? [power] : [power, 2 * power, 5 * power]))
    .filter((value) => value >= low && value <= high);
}

/** Turns an axis's values into places between `from` and `to`. @param {Omit<Axis, "title">} axis @param {number} from @param {number} to */
function scale({ range, logarithmic }, from, to) {
  const warp = logarithmic ? Math.log : Number;
  const [low, high] = range.map((value) => warp(value));
  return (/** @type {number} */ value) => from + (to - from) * (warp(value) - low) / (high - low || 1);
}

/** The range of these values with some room around it. @param {number[]} values @returns {[number, number]} */
function padded(values) {
  const [low, high] = extent(values);
  const room = 0.08 * (high - low) || 0.02 * Math.abs(high) || 1;
  return [low >= 0 ? Math.max(0, low - room) : low - room, high + room];
}

/**
 * Draws again whenever its width changes. A chart is never scaled, so its text keeps its size.
 * @param {number} height @param {(width: number) => Element} draw
 */
function chart(height, draw) {
  const holder = h("div", { class: "chart", style: `height:${height}px` });
  new ResizeObserver(() => holder.clientWidth && refill(holder, draw(holder.clientWidth))).observe(holder);
  return holder;
}

/**
 * An empty chart, and the functions that turn values into its coordinates.
 * @param {string} label
 * @param {Axis} across
 * @param {Axis} up
 * @param {{width: number, height: number, top?: number}} size
 */
function plot(label, across, up, { width, height, top = 12 }) {
  const [left, right, bottom] = [66, width - 16, height - 42];
  const x = scale(across, left, right);
  const y = scale(up, bottom, top);
  const svg = s("svg", { width, height, role: "group", "aria-label": label },
    axisTicks(up, 8).flatMap((value) => [
      s("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      s("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, figure(value))]),
    axisTicks(across, width / 70).flatMap((value) => [
      s("line", { class: "grid", x1: x(value), x2: x(value), y1: bottom, y2: bottom + 5 }),
      s("text", { x: x(value), y: bottom + 18, "text-anchor": "middle" }, figure(value))]),
    s("text", { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, across.title),
    s("text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, up.title));
  return { svg, x, y, left, right, top, bottom };
}

/** @param {string} colour */
function swatch(colour) {
  return h("span", { class: "swatch", style: `background:${colour}` });
}

/** @param {[string, string][]} entries Each a name and a colour. */
function legend(entries) {
  return h("div", { class: "legend" }, entries.map(([name, colour]) => h("span", {}, swatch(colour), name)));
}

/** @param {number} value */
function times(value) {
  return `${value.toFixed(3)}x`;
}

/** @param {Ratio} row */
function ratioText({ ratio, ratio_low: low, ratio_high: high }) {
  if (ratio === null) return "not measured";
  return low === null || high === null || low === high ? times(ratio)
    : `${times(ratio)} [${low.toFixed(3)}, ${high.toFixed(3)}]`;
}

/** The colour of an interval that excludes 1. @param {Ratio} row */
function ratioTone(row) {
  return (row.ratio_high ?? Infinity) < 1 ? "better" : (row.ratio_low ?? 0) > 1 ? "worse" : "faint";
}

/**
 * Two columns for a table: each row's ratio in words, and as a bar on a shared logarithmic scale.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => Ratio} ratioOf
 * @param {(row: Row) => string} toneOf
 * @returns {Column<Row>[]}
 */
function ratioColumns(rows, ratioOf, toneOf = (row) => ratioTone(ratioOf(row))) {
  const reach = 1.25 * Math.max(0.04, extent(rows.map((row) => Math.abs(Math.log(ratioOf(row).ratio || 1))))[1]);
  /** @param {number} ratio */
  const x = (ratio) => `${50 + 50 * Math.max(-1, Math.min(1, Math.log(ratio) / reach))}%`;
  /** @param {Row} row */
  const bar = (row) => {
    const { ratio, ratio_low: low, ratio_high: high } = ratioOf(row);
    return ratio !== null && s("svg", { class: `interval ${toneOf(row)}`, "aria-hidden": "true" },
      s("line", { class: "rule", x1: x(1), x2: x(1), y1: -4, y2: 22 }),
      low !== null && high !== null && s("line", { class: "line", x1: x(low), x2: x(high), y1: 9, y2: 9 }),
      s("circle", { class: "dot", cx: x(ratio), cy: 9, r: 4 }));
  };
  return [
    { title: "Ratio [95% interval]", kind: "short", key: (row) => ratioOf(row).ratio, cell: (row) => ratioText(ratioOf(row)) },
    { title: "← better · worse →", kind: "short", optional: true, cell: bar },
  ];
}
