// The default's assembly beside a variant's. src/report/explore/html.c describes the data.

const DIFF_CONTEXT = 4;
/** @type {Record<string, [string, string]>} A step's class and mark on each side. */
const DIFF_STYLES = { "~": ["renamed", "~"], "-": ["removed", "−"], "+": ["added", "+"] };

/** @param {Code} code @param {CodeBody} body @param {number} index */
function codeInstruction(code, body, index) {
  const [text, place, statement] = code.rows[body.rows[index]];
  return { offset: body.offsets[index], text, source: place && `${place}  ${statement ?? ""}` };
}

/** @param {Code} code @param {CodeBody} variant */
function diffSteps(code, variant) {
  let [before, after] = [0, 0];
  return Array.from(variant.steps, (kind) => ({
    kind,
    sides: [kind !== "+" && codeInstruction(code, code.bodies[0], before++),
      kind !== "-" && codeInstruction(code, variant, after++)],
  }));
}

/** @param {Code} code @param {CodeBody} variant @param {boolean} whole Or only near the changes. */
function diffView(code, variant, whole) {
  const steps = diffSteps(code, variant);
  const changed = /[-+]/.test(variant.steps) ? /[-+]/ : /~/;
  /** @param {number} i */
  const shown = (i) => whole || changed.test(variant.steps.slice(Math.max(0, i - DIFF_CONTEXT), i + DIFF_CONTEXT + 1));
  /** @type {string | null} */
  let source = null;
  const rows = steps.flatMap(({ kind, sides }, i) => {
    if (!shown(i)) {
      source = null;
      return i === 0 || shown(i - 1) ? [h("div", { class: "row heading" }, "⋯")] : [];
    }
    const own = (sides[1] || sides[0] || { source }).source;
    const heading = own && own !== source && h("div", { class: "row heading" }, own);
    source = own ?? source;
    const [style, sign] = DIFF_STYLES[kind] ?? ["", ""];
    return [heading, ...sides.map((side) => (side
      ? h("div", { class: `row ${style}`, title: side.text }, h("span", { class: "mark" }, sign),
        h("span", { class: "place" }, hex(side.offset)), h("span", {}, side.text))
      : h("div", { class: "row" })))];
  });
  return h("div", { class: "pane diff", tabindex: 0, role: "group", "aria-label": "The default on the left, the variant on the right" }, rows);
}

/** @param {Code} code @param {CodeBody} variant */
function diffPanel(code, variant) {
  const holder = h("div", {}, diffView(code, variant, variant === code.bodies[0]));
  const whole = h("input", { type: "checkbox", change: () => refill(holder, diffView(code, variant, whole.checked)) });
  /** @param {string} kind */
  const count = (kind) => variant.steps.split(kind).length - 1;
  return h("div", {}, variant !== code.bodies[0] && h("div", { class: "controls" },
    `The default is on the left. ${count("-")} instructions removed (−), ${count("+")} added (+), ${count("~")} with other registers (~).`,
    h("label", {}, whole, " Whole method")), holder);
}
