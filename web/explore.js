// The page of `explore --html`: the suite at a glance, and a view of each explored method.

/** @param {Benchmark} benchmark */
function benchmarkPlace({ name, method }) {
  return { benchmark: name, method: method?.name ?? "" };
}

/** @param {Experiment} experiment */
function changesText({ changes }) {
  return changes.join("; ") || "the default";
}

/** Only a confirmed result is coloured as a gain. @param {Experiment} experiment */
function experimentTone(experiment) {
  return experiment.confirmed ? "better" : ratioTone(experiment) === "worse" ? "worse" : "faint";
}

/** @param {Benchmark[]} benchmarks */
function suiteSection(benchmarks) {
  /** @param {Benchmark} row */
  const won = (row) => row.best.verdict !== "none";
  const unmeasured = { ratio: null, ratio_low: null, ratio_high: null };
  const [words, bar] = ratioColumns(benchmarks, (row) => (won(row) ? row.best : unmeasured));
  /** @param {Benchmark} row */
  const outcome = (row) => (won(row) ? h("span", { class: "better" }, row.best.verdict)
    : h("span", { class: row.status === "failed" ? "worse" : "faint" }, row.status === "explored" ? "no gain" : row.status));
  return section("Benchmarks", "Each ratio is a winner's cost over the default's, measured again in fresh processes.",
    dataTable([...benchmarks].sort((a, b) => (a.best.ratio ?? 1) - (b.best.ratio ?? 1)), [
      {
        title: "Benchmark", key: (row) => row.name,
        cell: (row) => [h("a", { href: address(benchmarkPlace(row)) }, row.name), h("small", {}, row.method?.name)],
      },
      { title: "Result", kind: "short", key: (row) => row.status + row.best.verdict, cell: outcome },
      { ...words, cell: (row) => won(row) && words.cell(row) },
      bar,
      { title: "Change, or reason", cell: (row) => (won(row) ? row.best.changes.join("; ") : row.reason) },
      { title: "Doubts", kind: "number", descending: true, key: (row) => row.doubts.length, cell: (row) => String(row.doubts.length || "") },
    ], { page: 50, text: (row) => `${row.name} ${row.method?.name} ${row.status} ${row.best.verdict}` }));
}

/**
 * Measured time against another figure, one dot for each distinct code.
 * @param {Benchmark} benchmark
 * @param {string} title
 * @param {(experiment: Experiment) => number | null} across
 * @param {(experiment: Experiment) => string} addressOf
 */
function timeScatter(benchmark, title, across, addressOf) {
  const base = benchmark.default_cost;
  const points = benchmark.experiments
    .filter((experiment) => experiment.same_code_as === null || experiment.confirmed)
    .flatMap((experiment) => {
      const value = across(experiment);
      return base && experiment.cost !== null && value !== null ? [{ experiment, value, time: experiment.cost / base }] : [];
    });
  if (points.length === 0) return null;
  const chart = plot(`Time against ${title}`, { range: padded(points.map(({ value }) => value)), title },
    { range: padded(points.map(({ time }) => time)), title: "time, over the default's" }, { width: 640, height: 320 });
  const { svg, x, y } = chart;
  svg.append(s("line", { class: "rule", x1: chart.left, x2: chart.right, y1: y(1), y2: y(1) }));
  /** @param {Experiment} experiment */
  const label = ({ index, confirmed }) => (index === 0 ? "default" : confirmed ? "winner" : "");
  points.sort((a, b) => Number(Boolean(label(a.experiment))) - Number(Boolean(label(b.experiment))));
  for (const { experiment, value, time } of points) {
    const [cx, cy, name] = [x(value), y(time), label(experiment)];
    const side = cx > chart.right - 70 ? -1 : 1;
    svg.append(s("a", { href: addressOf(experiment), tabindex: -1, class: experiment.pareto || name ? "better" : "minor" },
      s("title", {}, `${experiment.index}: ${changesText(experiment)}\n${ratioText(experiment)}`),
      s("circle", { class: "dot", cx, cy, r: 4 }),
      name && [s("circle", { class: "ring", cx, cy, r: 8 }),
        s("text", { class: "label", x: cx + 12 * side, y: cy - 8, "text-anchor": side > 0 ? "start" : "end" }, name)]));
  }
  return { ...chart, points };
}

/** @param {Benchmark} benchmark @param {(experiment: Experiment) => string} addressOf */
function scatterSections(benchmark, addressOf) {
  const size = timeScatter(benchmark, "code size in bytes", (experiment) => experiment.code_size, addressOf);
  const score = timeScatter(benchmark, "PerfScore", (experiment) => experiment.perf_score, addressOf);
  const front = size?.points.filter(({ experiment }) => experiment.pareto).sort((a, b) => a.value - b.value) ?? [];
  size?.svg.prepend(s("path", {
    class: "line better pareto",
    d: front.map(({ value, time }, i) => (i ? `H${size.x(value)}V` : `M${size.x(value)} `) + size.y(time)).join(""),
  }));
  const correlation = benchmark.perf_score_correlation ?? null;
  return h("div", { class: "pair" },
    size && section("Time and size", "The line joins the Pareto front: no other code is both as fast and as small. Only the winner's time is confirmed.", size.svg),
    score && section("PerfScore", `jitscope's own estimate from the machine code, which is not the JIT's number.${
      correlation === null ? "" : ` Its rank correlation with time is ${correlation.toFixed(2)}.`}`, score.svg));
}

/** @param {Benchmark} benchmark @param {(experiment: Experiment) => string} addressOf */
function effectSection({ effects, experiments }, addressOf) {
  /** @param {Effect} effect */
  const describe = ({ change, alone, source, hint }) => [
    alone === null ? change : h("a", { href: addressOf(experiments[alone]) }, change),
    source && h("small", {}, h("code", {}, source.trim())), hint && h("small", {}, hint)];
  const [words, bar] = ratioColumns(effects, (effect) => effect);
  return effects.length > 0 && section("Decisions",
    "Each change's effect, from experiments that differ in it alone. These intervals do not allow for how many were tried.",
    dataTable([...effects].sort((a, b) => Number(a.inert) - Number(b.inert)), [
      { title: "Change", key: (effect) => effect.change, cell: describe },
      { ...words, cell: (effect) => (effect.inert ? "same code" : words.cell(effect)) },
      { ...bar, cell: (effect) => !effect.inert && bar.cell(effect) },
      { title: "Bytes", kind: "number", key: (effect) => effect.size_change, cell: ({ size_change: bytes }) => bytes !== null && `${bytes > 0 ? "+" : ""}${Math.round(bytes)}` },
    ], { page: 15 }));
}

/** @param {Benchmark} benchmark @param {(experiment: Experiment) => string} addressOf */
function experimentSection({ experiments }, addressOf) {
  /** @param {Experiment} row */
  const remark = (row) => (row.confirmed ? "confirmed" : row.same_code_as !== null ? `the same code as ${row.same_code_as}` : row.detail);
  return section("Experiments", null, dataTable(experiments, [
    { title: "Index", kind: "number", key: (row) => row.index, cell: (row) => String(row.index) },
    { title: "Changes", cell: (row) => [h("a", { href: addressOf(row) }, changesText(row)), h("small", {}, remark(row))] },
    ...ratioColumns(experiments, (row) => row, experimentTone),
    { title: "Bytes", kind: "number", key: (row) => row.code_size, cell: (row) => figure(row.code_size) },
    { title: "CSEs", kind: "number", key: (row) => row.num_cse, cell: (row) => figure(row.num_cse) },
    { title: "PerfScore", kind: "number", key: (row) => row.perf_score, cell: (row) => figure(row.perf_score) },
  ], { page: 15, text: (row) => `${changesText(row)} ${remark(row)}` }));
}

/**
 * Shows one method, and returns the function that chooses its variant.
 * @param {Benchmark} benchmark @param {Code | undefined} code @param {Child} back
 */
function showBenchmark(benchmark, code, back) {
  const { experiments, method, best } = benchmark;
  /** @param {Experiment} experiment */
  const addressOf = ({ index }) => address({ ...benchmarkPlace(benchmark), experiment: index });
  const holder = h("div");
  const select = h("select", { "aria-label": "Variant", change: () => choose(select.selectedIndex) },
    experiments.map((experiment) => h("option", {}, `${experiment.index}: ${changesText(experiment)}`)));
  const assembly = section("Assembly", null, h("div", { class: "controls" }, select), holder);
  /** @param {number} index */
  function choose(index) {
    const experiment = experiments[index];
    const body = code?.bodies[experiment.same_code_as ?? index];
    select.selectedIndex = index;
    refill(holder, h("p", { class: experimentTone(experiment) }, ratioText(experiment), experiment.confirmed ? ", confirmed" : index > 0 && ", not confirmed"),
      code && body ? diffPanel(code, body)
        : h("p", {}, experiment.detail ?? "This page does not hold its code. `jitscope show --experiment` prints it."));
  }
  showPage(back, lead(benchmark.conclusion, benchmark.doubts, [h("code", {}, benchmark.name),
    method && `${method.name}, ${method.tier}, ${percent(method.share)} of samples`,
    method && `${figure(experiments.length)} variants in ${durationText(benchmark.seconds)}`]),
  ...best.hints.map((hint) => h("p", {}, "In the source: ", hint)),
  ...(experiments.length === 0 ? [] : [scatterSections(benchmark, addressOf), effectSection(benchmark, addressOf),
    assembly, experimentSection(benchmark, addressOf)]));
  const [quickest] = experiments.filter((row) => row.index > 0 && row.same_code_as === null).sort((a, b) => compareKeys(a.ratio, b.ratio, 1));
  if (experiments.length > 0) choose(best.index || (quickest?.index ?? 0));
  return (/** @type {number} */ index) => {
    if (!experiments[index]) return;
    choose(index);
    goTo(assembly);
  };
}

/** @param {ExploreSummary} summary @param {Benchmark[]} benchmarks */
function showSuite(summary, benchmarks) {
  const doubted = benchmarks.filter(({ doubts }) => doubts.length > 0).length;
  showPage(lead(summary.conclusion, doubted ? [`${doubted} of these results come with doubts, which their own pages give.`] : [], []),
    suiteSection(benchmarks),
    summary.combined.length > 0 && section("Winners together", "The gain for a whole workload, with all its methods' winners in use.",
      dataTable(summary.combined, [{ title: "Benchmark", cell: (row) => [row.name, h("small", {}, row.methods.map(({ name }) => name).join(", "))] },
        { title: "Result", kind: "short", cell: (row) => row.verdict },
        ...ratioColumns(summary.combined, (row) => row, (row) => (row.verdict === "none" ? "faint" : "better"))])));
}

function explorePage() {
  /** @type {ExploreSummary[]} */
  const [summary] = parts("summary");
  /** @type {Benchmark[]} */
  const benchmarks = parts("benchmark");
  let shown = NaN;
  /** @type {(index: number) => void} */
  let showVariant = () => {};
  followAddress((place) => {
    const index = benchmarks.length === 1 ? 0 : benchmarks.findIndex(({ name, method }) =>
      name === place.get("benchmark") && (method?.name ?? "") === place.get("method"));
    if (index !== shown) {
      const back = benchmarks.length > 1 && h("p", {}, h("a", { href: "#" }, "← All benchmarks"));
      if (index < 0) showSuite(summary, benchmarks);
      else showVariant = showBenchmark(benchmarks[index], parts(`code-${index}`)[0], back);
      window.scrollTo(0, 0);
    }
    shown = index;
    if (index >= 0 && place.has("experiment")) showVariant(Number(place.get("experiment")));
  });
}
