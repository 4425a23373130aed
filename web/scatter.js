// Each distinct code of an explored method as a dot: its time against its size, and against PerfScore.

/** @typedef {{experiment: Experiment, value: number, time: number, label: string}} ScatterPoint */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

const SCATTER_HEIGHT = 300;
const LABEL_LETTER_WIDTH = 9;

/** The points that no other is both as low and as far left as, from the left. @param {ScatterPoint[]} points */
function paretoFront(points) {
  let lowest = Infinity;
  return [...points].sort((a, b) => a.value - b.value || a.time - b.time)
    .filter(({ time }) => time < lowest && (lowest = time, true));
}

/** The nearest place around a dot where a label covers nothing, or else covers least.
 * @param {number} x @param {number} y @param {string} text @param {Box[]} taken @param {Box} frame */
function labelBox(x, y, text, taken, frame) {
  const [halfWidth, halfHeight] = [text.length * LABEL_LETTER_WIDTH / 2, 8];
  const boxes = [11, 26, 44, 70].flatMap((gap) => [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]]
    .map(([dx, dy]) => {
      const [across, down] = [x + dx * (gap + halfWidth), y + dy * (gap + halfHeight)];
      return { left: across - halfWidth, right: across + halfWidth, top: down - halfHeight, bottom: down + halfHeight };
    }));
  /** @param {Box} box */
  const faults = (box) => (box.left < frame.left || box.right > frame.right || box.top < 0 || box.bottom > frame.bottom ? Infinity
    : taken.filter((other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom).length);
  return boxes.reduce((best, box) => (faults(box) < faults(best) ? box : best));
}

/**
 * @param {ScatterPoint[]} points @param {ScatterPoint[]} front @param {[across: string, up: string]} titles
 * @param {VariantAddress} addressOf @param {number} width
 */
function scatterChart(points, front, [across, up], addressOf, width) {
  const frame = plot(`Time against ${across}`, { range: padded(points.map(({ value }) => value)), title: across },
    { range: padded(points.map(({ time }) => time)), title: up }, { width, height: SCATTER_HEIGHT });
  const { svg, x, y } = frame;
  fill(svg, {}, [s("line", { class: "rule", x1: frame.left, x2: frame.right, y1: y(1), y2: y(1) }),
    front.length > 1 && s("path", {
      class: "line better pareto", d: front.map(({ value, time }, i) => (i ? `H${x(value)}V` : `M${x(value)} `) + y(time)).join(""),
    })]);
  const taken = points.map(({ value, time, label }) => {
    const reach = label ? 10 : 5;
    return { left: x(value) - reach, right: x(value) + reach, top: y(time) - reach, bottom: y(time) + reach };
  });
  for (const point of [...points].sort((a, b) => a.label.length - b.label.length)) {
    const { experiment, label } = point;
    const [cx, cy] = [x(point.value), y(point.time)];
    svg.append(s("a", { href: addressOf(experiment.index), tabindex: -1, class: front.includes(point) || experiment.confirmed ? "better" : "minor" },
      s("title", {}, `${experiment.index}: ${changesText(experiment)}\n${ratioText(experiment)}`), s("circle", { class: "dot", cx, cy, r: 4 })));
    if (!label) continue;
    const box = labelBox(cx, cy, label, taken, frame);
    taken.push(box);
    const [x2, y2] = [Math.max(box.left, Math.min(box.right, cx)), Math.max(box.top, Math.min(box.bottom, cy))];
    fill(svg, {}, [s("circle", { class: "ring", cx, cy, r: 8 }),
      Math.hypot(x2 - cx, y2 - cy) > 20 && s("line", { class: "rule", x1: cx, y1: cy, x2, y2 }),
      s("text", { class: "label", x: (box.left + box.right) / 2, y: box.bottom - 4, "text-anchor": "middle" }, label)]);
  }
  return svg;
}

/** @param {Benchmark} benchmark @param {Experiment[]} codes One experiment for each. @param {VariantAddress} addressOf */
function scatterSections({ goal, default_cost: base, perf_score_correlation: correlation }, codes, addressOf) {
  const own = goal !== "size" && codes.every(({ index, ratio, method_ratio: ownRatio }) => index === 0 || ratio === null || ownRatio !== null);
  /** @param {Experiment} experiment */
  const timeOf = ({ index, ratio, method_ratio: ownRatio, cost }) =>
    (index === 0 ? 1 : own ? ownRatio : goal !== "size" ? ratio : base && cost ? cost / base : null);
  /** @param {(experiment: Experiment) => number | null} across */
  const pointsBy = (across) => codes.flatMap((experiment) => {
    const [value, time] = [across(experiment), timeOf(experiment)];
    return value === null || time === null ? []
      : [{ experiment, value, time, label: experiment.index === 0 ? "default" : experiment.confirmed ? "winner" : "" }];
  });
  const [sizes, scores] = [pointsBy(({ code_size: size }) => size), pointsBy(({ perf_score: score }) => score)];
  const up = `${own ? "the method's time" : "time"}, over the default's`;
  return h("div", { class: "pair" },
    sizes.length > 2 && section("Time and size", "The line joins the Pareto front: no other code is both as fast and as small. Only a winner is confirmed.",
      chart(SCATTER_HEIGHT, (width) => scatterChart(sizes, paretoFront(sizes), ["code size in bytes", up], addressOf, width))),
    scores.length > 2 && section("PerfScore", `jitscope's own estimate from the machine code, which is not the JIT's number.${
      typeof correlation === "number" ? ` Its rank correlation with time is ${correlation.toFixed(2)}.` : ""}`,
    chart(SCATTER_HEIGHT, (width) => scatterChart(scores, [], ["PerfScore", up], addressOf, width))));
}
