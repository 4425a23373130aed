// Two builds: which methods lost or gained, their stacks as one flame graph, and their assembly.
// src/report/diff/json.c describes the data.

const SLOWER_COLOUR = "#f2a541";
const FASTER_COLOUR = "#5aa9e6";
const STEADY_COLOUR = "#d9dee4";
/** A frame's time moves by this much from sampling alone: of the whole, and of its own. */
const FLAME_NOISE = [0.005, 0.1];
/** @type {Record<string, string>} */
const STEP_MARKS = { renamed: "~", removed: "−", added: "+" };

/** @param {number} part */
function partText(part) {
  return `${part < 0 ? "−" : "+"}${Math.abs(100 * part).toFixed(Math.abs(part) < 0.0995 ? 1 : 0)}%`;
}

/** @param {DiffChange} change */
function changePlace({ file, line, side }) {
  return file ? `${baseName(file)}:${line}${side === "old" ? " (old)" : ""}` : "";
}

/** @param {Difference} row */
function differenceStatus({ status, verdict }) {
  return status === "timed" ? verdict : status;
}

/** @param {WholeDifference} difference @param {DiffMethod | undefined} chosen @param {(method: number) => string} hrefOf */
function changedMethodSection({ methods, status, no_methods: none }, chosen, hrefOf) {
  if (methods.length === 0) return none && section("Methods", none);
  const timed = status === "timed";
  return section("Methods", timed ? "A method's part is what it adds to the old build's time." : "Shares are of each recording's own time.",
    dataTable(methods, [
      { title: timed ? "Part" : "Share", kind: "number", descending: true, key: (row) => row.part,
        cell: (row) => h("span", { class: row.part > 0 ? "worse" : "better" }, timed ? partText(row.part) : `${percent(row.old)} to ${percent(row.new)}`) },
      { title: "Method", kind: "name", key: (row) => row.title,
        cell: (row) => h("a", { href: hrefOf(methods.indexOf(row)), title: row.name, "aria-current": row === chosen ? "true" : undefined }, row.title) },
      { title: "Line", kind: "short", optional: true, cell: (row) => changePlace(row.changes[0]) },
      { title: "Why", kind: "words", cell: (row) => prose(row.changes[0].text) },
    ], { page: 6 }));
}

/** @param {{old: number, new: number}} frame */
function changeColour(frame) {
  const change = frame.new - frame.old;
  const size = Math.abs(change) / Math.max(frame.old, frame.new);
  if (Math.abs(change) < FLAME_NOISE[0] || size < FLAME_NOISE[1]) return STEADY_COLOUR;
  return `color-mix(in srgb, ${change > 0 ? SLOWER_COLOUR : FASTER_COLOUR} ${Math.round(30 + 70 * size)}%, ${STEADY_COLOUR})`;
}

/**
 * @param {WholeDifference} difference @param {number} chosen The method to open on, or -1.
 * @param {"old" | "new"} side @param {(method: number, side?: string) => string} hrefOf
 */
function differentialFlameSection({ flame: [root, ...frames] }, chosen, side, hrefOf) {
  if (!root) return null;
  /** @param {number} i */
  const moved = (i) => (frames[i]?.method === chosen && frames[i][side] > 0 ? Math.abs(frames[i].new - frames[i].old) : -1);
  const start = chosen < 0 ? -1 : frames.reduce((best, _, i) => (moved(i) > moved(best) ? i : best), -1);
  const graph = flameGraph(frames.map((frame) => ({
    parent: frame.parent - 1, name: frame.name, share: frame[side] / root[side], colour: changeColour(frame),
    label: changeColour(frame) === STEADY_COLOUR ? frame.name : `${frame.name} ${partText(frame.new - frame.old)}`,
    detail: `${partText(frame.new - frame.old)}, from ${percent(frame.old)} to ${percent(frame.new)}`,
    href: frame.method < 0 ? undefined : hrefOf(frame.method),
  })), undefined, start);
  return section("Flame graph", `Inlined calls are drawn as calls. ${FLAME_HELP}`,
    tabs("Widths", ["old", "new"].map((each) => [`Widths of the ${each} build`, hrefOf(chosen, each), each === side])),
    legend([["more time", SLOWER_COLOUR], ["about the same", STEADY_COLOUR], ["less time", FASTER_COLOUR]]), graph);
}

/** @param {DiffChange} change */
function changeItem(change) {
  return h("li", {}, h("div", {}, prose(change.text), " ", h("span", { class: "tag" }, change.kind)),
    change.file && h("div", { class: "where" }, h("span", {}, changePlace(change)), h("code", {}, change.source?.split("\n")[0])),
    change.evidence && h("div", { class: "faint" }, prose(change.evidence)),
    change.remedy && h("div", {}, h("span", { class: "better" }, "Try: "), prose(change.remedy)));
}

/** @param {DiffAssembly} assembly @param {boolean} whole Or only the hot instructions. */
function buildsView({ before, after, steps }, whole) {
  /** @type {string | null} */
  let source = null;
  const rows = steps.flatMap(({ kind, hot, before: left, after: right }, i) => {
    if (!whole && !hot) return steps[i - 1]?.hot ? [h("div", { class: "row heading" }, "⋯")] : [];
    const own = right?.file ? `${baseName(right.file)}:${right.line}  ${right.source ?? ""}` : source;
    const heading = own !== source && h("div", { class: "row heading" }, own);
    source = own;
    return [heading, ...[left, right].map((side) => (side
      ? h("div", { class: `row ${kind}`, title: side.masked }, h("span", { class: "share" }, side.share >= 0.005 && `${Math.round(100 * side.share)}%`),
        h("span", { class: "mark" }, STEP_MARKS[kind]), h("span", { class: "place" }, hex(side.offset)), h("span", {}, side.masked))
      : h("div", { class: "row" })))];
  });
  const titles = [before, after].map(({ method, tier, code_size: size }, i) =>
    h("div", { class: "row", title: method }, h("b", {}, ` ${i ? "New" : "Old"}: ${tier}, ${sizeText(size)}, in ${withoutNamespace(method)}`)));
  return h("div", { class: "pane diff builds", tabindex: 0, role: "group", "aria-label": "The old build on the left, the new on the right" }, titles, rows);
}

/** @param {DiffMethod} method */
function causeSection({ title, changes, assembly }) {
  const holder = h("div", {}, assembly && buildsView(assembly, false));
  const whole = h("input", { type: "checkbox", change: () => refill(holder, assembly && buildsView(assembly, whole.checked)) });
  return section("Why", null, h("h3", {}, title), h("ul", { class: "changes" }, changes.map(changeItem)),
    assembly?.steps.some(({ hot }) => !hot) && h("div", { class: "controls" }, h("label", {}, whole, " Cold instructions too")), holder);
}

/** @param {DiffDocument} report */
function buildFacts(report) {
  return [h("span", {}, "old: ", h("code", {}, report.old)), h("span", {}, "new: ", h("code", {}, report.new))];
}

/** @param {DiffDocument} report */
function differenceSuite(report) {
  const rows = report.benchmarks;
  const [words, bar] = ratioColumns(rows, (row) => row, (row) => verdictTone(row.verdict));
  const doubts = sharedDoubts(rows.filter(({ status }) => status === "timed").map(({ notes }) => ({ doubts: notes })));
  return [lead(report.conclusion, doubts, buildFacts(report), report.gate_text ?? undefined),
    section("Benchmarks", "A ratio is the new build's cost over the old one's, so below 1 is better.", dataTable(rows, [
      { title: "Benchmark", kind: "name", key: (row) => row.name ?? "", cell: (row) => h("a", { href: address({ benchmark: row.name }) }, row.name) },
      { title: "Verdict", kind: "short", key: differenceStatus,
        cell: (row) => h("span", { class: row.status === "failed" ? "worse" : verdictTone(row.verdict) }, differenceStatus(row)) },
      report.gate_text !== null && { title: "Gate", kind: "short", key: (row) => row.gate, cell: (row) => row.gate },
      { ...words, cell: (row) => row.status === "timed" && words.cell(row) }, bar,
      { title: "Most of it", kind: "name", optional: true, cell: (row) => row.methods[mainMethod(row)]?.title },
    ], { page: 50, text: (row) => `${row.name} ${differenceStatus(row)}` }))];
}

/** The index of the method that did most for the verdict; -1 if there is none. @param {Difference} difference */
function mainMethod({ methods, verdict }) {
  if (verdict === "faster" || methods.length === 0) return methods.length - 1;
  // Without a verdict, a part of the runtime may lead only by the length of a warm-up.
  return verdict === "slower" ? 0 : Math.max(methods.findIndex(({ changes }) => changes[0].kind !== "runtime"), 0);
}

function diffPage() {
  /** @type {DiffDocument[]} */
  const [report] = parts("diff");
  const suite = report.benchmarks.length > 1 ? differenceSuite(report) : null;
  let shown = 0;
  followAddress((place) => {
    const name = place.get("benchmark");
    const index = suite ? report.benchmarks.findIndex((each) => each.name === name) : 0;
    if (index !== shown) window.scrollTo(0, 0);
    shown = index;
    if (index < 0) {
      showPage(...suite ?? []);
      return name === null ? null : addressFault(`benchmark named ${name}`);
    }
    /** @type {WholeDifference[]} */
    const [difference] = parts(`diff-${index}`);
    const keys = uniqueKeys(difference.methods.map((method) => method.name));
    const asked = place.get("method");
    const chosen = asked !== null && keys.includes(asked) ? keys.indexOf(asked) : mainMethod(difference);
    const method = difference.methods[chosen];
    const side = (place.get("widths") ?? (method?.part < 0 ? "old" : "new")) === "old" ? "old" : "new";
    /** @param {number} number @param {string} [widths] */
    const hrefOf = (number, widths) => address({ benchmark: suite ? difference.name : undefined, method: keys[number], widths });
    const more = [difference.medians, difference.advice, !suite && report.gate_text].filter(Boolean).join(" ");
    showPage(suite && backLink("All benchmarks"),
      lead(difference.conclusion, difference.notes, [difference.name && h("code", {}, difference.name), ...buildFacts(report)], more),
      changedMethodSection(difference, method, hrefOf), method && causeSection(method),
      differentialFlameSection(difference, chosen, side, hrefOf));
    return asked === null || keys.includes(asked) ? null : addressFault(`changed method named ${asked}`);
  });
}
