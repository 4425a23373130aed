// The page of `compare --html`.

/** Colours that people with any kind of colour vision tell apart; the dashes back them up. */
const CONFIG_COLOURS = ["#8a949f", "#2b8fd6", "#e08a00", "#c86fa5", "#1aa186", "#b9a100", "#c4541f", "#7f7fe0"];
const CONFIG_DASHES = ["", "", "7 3", "2 3", "10 3 2 3", "4 4"];

/** @typedef {(value: number) => string} Speller */

/** @type {Record<string, [string, Speller]>} Each figure's title, and how to spell it. */
const FIGURES = {
  wall_s: ["wall time", durationText], cpu_s: ["CPU time", durationText], peak_memory_bytes: ["peak memory", sizeText],
  startup_s: ["start-up", durationText], steady_after_s: ["time to steady state", durationText],
};

/** @param {number} index */
function configColour(index) {
  return CONFIG_COLOURS[index % CONFIG_COLOURS.length];
}

/** @param {Comparison} comparison */
function metricTitle({ unit, higher_is_better: higher }) {
  return `the metric${unit ? ` in ${unit}` : ""}${higher ? " (higher is better)" : ""}`;
}

/** @param {string} verdict */
function verdictTone(verdict) {
  return verdict === "faster" ? "better" : verdict === "slower" ? "worse" : "faint";
}

/** Every run as a dot, and the median as a bar. @param {number[]} values @param {number | null} median
 * @param {(value: number) => number} place @param {string} colour @param {Speller} spell */
function runStrip(values, median, place, colour, spell) {
  /** @param {number} value */
  const x = (value) => `${place(value)}%`;
  return s("svg", { width: "100%", height: 30, style: `display:block;min-width:240px;color:${colour}`, "aria-hidden": "true" },
    values.map((value, i) => s("circle", { class: "dot", cx: x(value), cy: 6 + (i * 7) % 19, r: 3, opacity: 0.7 },
      s("title", {}, spell(value)))),
    median !== null && s("line", { class: "ring", x1: x(median), x2: x(median), y1: 1, y2: 29 }));
}

/** @param {Config[]} configs @param {string} key @param {Speller} spell */
function figureTable(configs, key, spell) {
  /** @param {Config} config @returns {Figure} */
  const figureOf = (config) => config.figures[key] ?? config.counters[key]
    ?? { median: null, ratio: null, ratio_low: null, ratio_high: null, verdict: "", values: [] };
  /** @param {Config} config */
  const valuesOf = (config) => figureOf(config).values.flatMap((value) => value ?? []);
  /** @param {Config} config */
  const medianOf = (config) => figureOf(config).median;
  const range = extent(configs.flatMap(valuesOf));
  const logarithmic = range[0] > 0 && range[1] > 5 * range[0];
  const place = scale({ range, logarithmic }, 2, 98);
  const [words, bar] = ratioColumns(configs, figureOf, (config) => verdictTone(figureOf(config).verdict));
  return dataTable(configs, [
    {
      title: "Configuration", kind: "short",
      cell: (config) => [config.name, ...Object.entries(config.settings).map(([name, value]) => h("small", {}, `${name}=${value}`))],
    },
    { title: "Runs", kind: "number", cell: (config) => String(config.runs) },
    {
      title: `Each run, from ${spell(range[0])} to ${spell(range[1])}${logarithmic ? " (logarithmic)" : ""}`,
      cell: (config) => config.error ?? runStrip(valuesOf(config), medianOf(config), place, configColour(configs.indexOf(config)), spell),
    },
    { title: "Median", kind: "number", key: medianOf, cell: (config) => { const median = medianOf(config); return median !== null && spell(median); } },
    { ...words, cell: (config) => config !== configs[0] && words.cell(config) },
    bar,
    { title: "Verdict", kind: "short", cell: (config) => h("span", { class: verdictTone(figureOf(config).verdict) }, figureOf(config).verdict) },
  ]);
}

/** @param {Comparison} comparison @param {Config[]} configs */
function figureSection(comparison, configs) {
  const keys = [...new Set([comparison.headline, ...configs.flatMap((config) => Object.keys({ ...config.figures, ...config.counters }))])];
  /** @param {string} key @returns {[string, Speller]} */
  const about = (key) => (key === "metric" ? [metricTitle(comparison), threeDigits] : FIGURES[key] ?? [key, figure]);
  const holder = h("div");
  const buttons = keys.map((key) => h("button", { click: () => choose(key) }, about(key)[0]));
  /** @param {string} key */
  function choose(key) {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", String(keys[i] === key)));
    refill(holder, figureTable(configs, key, about(key)[1]));
  }
  choose(keys[0]);
  return section("Configurations", "A ratio is the cost over the baseline's, so below 1 is better.",
    h("div", { class: "controls" }, buttons), holder);
}

/** @param {Comparison} comparison @param {Config[]} configs */
function warmupSection(comparison, configs) {
  const curves = configs.map(({ warmup }) => warmup.flatMap(({ time_s: time, value }) =>
    (value !== null && value > 0 ? [[time, value]] : [])));
  if (curves.every((curve) => curve.length < 2)) {
    return section("Warm-up", "There is no curve, since a run gave too few values. A --metric that the program prints as it goes gives one.");
  }
  /** @param {number} axis @returns {[number, number]} */
  const range = (axis) => { const [low, high] = extent(curves.flat().map((point) => point[axis])); return [low / 1.05, high * 1.05]; };
  const { svg, x, y } = plot("Warm-up curves", { range: range(0), title: "seconds from launch", logarithmic: true },
    { range: range(1), title: metricTitle(comparison), logarithmic: true }, { width: 1340, height: 340 });
  curves.forEach((curve, i) => svg.append(s("path", {
    class: "line warmup", style: `color:${configColour(i)}`, "stroke-dasharray": CONFIG_DASHES[i % CONFIG_DASHES.length] || undefined,
    d: curve.map(([time, value], step) => `${step ? "L" : "M"}${x(time)} ${y(value)}`).join(""),
  }, s("title", {}, configs[i].name))));
  return section("Warm-up", "The median over all runs. Both axes are logarithmic.",
    legend(configs.map(({ name }, i) => [name, configColour(i)])), svg,
    configs.map(({ name, break_even_s: at }) => at !== null && h("p", {}, `${name} and the baseline break even in a run of ${durationText(at)}.`)));
}

/** @param {Config[]} configs */
function methodChangeSection(configs) {
  const changes = configs.flatMap(({ name, methods }) => (methods ?? []).map((method) => ({ config: name, ...method })));
  /** @param {number | null} share */
  const shareText = (share) => share !== null && percent(share);
  return changes.length > 0 && section("Methods that changed", "Each method's cost as a part of the baseline's whole cost, from separate profiled runs.",
    dataTable(changes, [
      { title: "Configuration", kind: "short", key: (row) => row.config, cell: (row) => row.config },
      { title: "Method", key: (row) => row.name, cell: (row) => row.name },
      { title: "Baseline", kind: "number", descending: true, key: (row) => row.before, cell: (row) => shareText(row.before) },
      { title: "Here", kind: "number", descending: true, key: (row) => row.after, cell: (row) => shareText(row.after) },
      { title: "Note", cell: (row) => row.note },
    ]));
}

/** @param {Comparison} comparison */
function adviceSection({ winner, recommendation: advice }) {
  /** @param {string} title @param {string[]} lines */
  const block = (title, lines) => lines.length > 0 && h("div", {}, h("h3", {}, title), h("pre", {}, lines.join("\n")));
  return advice && section(`Keeping ${winner}`, advice.note,
    block("In the project file", advice.csproj), block("Or in runtimeconfig.json", advice.runtimeconfig),
    block("In the environment", advice.variables));
}

/** @param {CompareDocument} report */
function showComparisons({ conclusion, doubts, configs }) {
  const varied = configs.filter(({ verdict }) => verdict !== "baseline");
  showPage(lead(conclusion, doubts, []), section("Benchmarks", "A ratio is the cost over the baseline's, so below 1 is better.",
    dataTable(varied, [
      { title: "Benchmark", key: (row) => row.benchmark, cell: (row) => h("a", { href: address({ benchmark: row.benchmark }) }, row.benchmark) },
      { title: "Configuration", kind: "short", key: (row) => row.name, cell: (row) => row.name },
      ...ratioColumns(varied, (row) => row, (row) => verdictTone(row.verdict)),
      { title: "Verdict", kind: "short", key: (row) => row.verdict, cell: (row) => h("span", { class: verdictTone(row.verdict) }, row.verdict) },
    ], { page: 50, text: (row) => `${row.benchmark} ${row.name} ${row.verdict}` })));
}

function comparePage() {
  /** @type {CompareDocument[]} */
  const [report] = parts("compare");
  const { benchmarks } = report;
  followAddress((place) => {
    const comparison = benchmarks.length === 1 ? benchmarks[0] : benchmarks.find(({ name }) => name === place.get("benchmark"));
    window.scrollTo(0, 0);
    if (!comparison) {
      showComparisons(report);
      return;
    }
    const configs = report.configs.filter(({ benchmark }) => benchmark === comparison.name);
    showPage(benchmarks.length > 1 && h("p", {}, h("a", { href: "#" }, "← All benchmarks")),
      lead(comparison.conclusion, comparison.doubts, [h("code", {}, comparison.name)]),
      ...(comparison.status === "failed" ? [] : [figureSection(comparison, configs), warmupSection(comparison, configs),
        methodChangeSection(configs), adviceSection(comparison)]));
  });
}
