// The page of `compare --html`.

/** Colours that people with any kind of colour vision tell apart; the dashes back them up. */
const CONFIG_COLOURS = ["#8a949f", "#2b8fd6", "#e08a00", "#c86fa5", "#1aa186", "#b9a100", "#c4541f", "#7f7fe0"];
const CONFIG_DASHES = ["", "", "7 3", "2 3", "10 3 2 3", "4 4"];

/** @typedef {(value: number) => string} Speller */

/** @typedef {{title: string, spell: Speller, words: [better: string, worse: string]}} FigureStyle */

/** @type {Record<string, FigureStyle>} */
const FIGURES = {
  wall_s: { title: "wall time", spell: durationText, words: ["faster", "slower"] },
  cpu_s: { title: "CPU time", spell: durationText, words: ["less", "more"] },
  peak_memory_bytes: { title: "peak memory", spell: sizeText, words: ["less", "more"] },
  startup_s: { title: "start-up", spell: durationText, words: ["sooner", "later"] },
  steady_after_s: { title: "steady after", spell: durationText, words: ["sooner", "later"] },
};

const RATIO_HELP = "A ratio is the cost over the baseline's, so below 1 is better.";

/** @param {number} index */
function configColour(index) {
  return CONFIG_COLOURS[index % CONFIG_COLOURS.length];
}

/** The words of a pattern, around its number: `Requests/sec: +([0-9.]+)` gives Requests/sec. @param {string} pattern */
function patternWords(pattern) {
  const pieces = pattern.replace(/\\([^a-z\d])/gi, (_, sign) => ("./-_%".includes(sign) ? sign.replace(".", "\0") : " "))
    .replace(/\[[^\]]*\]|\{[^}]*\}|\\./g, " ").replace(/\([^)]*\)/g, " ").match(/\p{L}[\p{L}\d_/%\0-]*/gu);
  return pieces?.join(" ").replaceAll("\0", ".");
}

/** @param {Comparison} comparison */
function metricTitle({ metric, unit }) {
  if (metric) return patternWords(metric) ?? metric;
  return unit ? `time in ${unit}` : "seconds a load";
}

/** @param {Comparison} comparison @param {string} key @returns {FigureStyle} */
function figureStyle(comparison, key) {
  if (key === "metric") return { title: metricTitle(comparison), spell: threeDigits, words: ["faster", "slower"] };
  return FIGURES[key] ?? { title: key, spell: figure, words: ["fewer", "more"] };
}

/** @param {string} verdict */
function verdictTone(verdict) {
  return verdict === "faster" ? "better" : verdict === "slower" ? "worse" : "faint";
}

/** @param {Config} config @param {string} verdict @param {FigureStyle["words"]} [words] */
function verdictCell({ error }, verdict, [better, worse] = ["faster", "slower"]) {
  if (error) return h("span", { class: "worse" }, "failed");
  return h("span", { class: verdictTone(verdict) }, verdict === "faster" ? better : verdict === "slower" ? worse : verdict);
}

/** Every run as a dot, and the median as a bar. @param {number[]} values @param {number | null} median
 * @param {(value: number) => number} place @param {string} colour @param {Speller} spell */
function runStrip(values, median, place, colour, spell) {
  /** @param {number} value */
  const x = (value) => `${place(value)}%`;
  return s("svg", { width: "100%", height: 30, style: `display:block;min-width:120px;color:${colour}`, "aria-hidden": "true" },
    values.map((value, i) => s("circle", { class: "dot", cx: x(value), cy: 6 + (i * 7) % 19, r: 3, opacity: 0.7 },
      s("title", {}, spell(value)))),
    median !== null && s("line", { class: "ring", x1: x(median), x2: x(median), y1: 1, y2: 29 }));
}

/** @param {Config[]} configs @param {string} key @param {FigureStyle} style */
function figureTable(configs, key, { spell, words: verdictWords }) {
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
      title: "Configuration", kind: "name",
      cell: (config) => [config.name, ...Object.entries(config.settings).map(([name, value]) => h("small", {}, `${name}=${value}`))],
    },
    { title: "Verdict", kind: "short", cell: (config) => verdictCell(config, figureOf(config).verdict, verdictWords) },
    { ...words, cell: (config) => config !== configs[0] && !config.error && words.cell(config) },
    bar,
    { title: "Median", kind: "number", key: medianOf, cell: (config) => { const median = medianOf(config); return median !== null && spell(median); } },
    { title: "Runs", kind: "number", optional: true, cell: (config) => String(config.runs) },
    {
      title: range[0] <= range[1] ? `Each run, ${spell(range[0])} to ${spell(range[1])}${logarithmic ? " (log)" : ""}` : "Each run",
      cell: (config) => runStrip(valuesOf(config), medianOf(config), place, configColour(configs.indexOf(config)), spell),
    },
  ]);
}

/** The keys of what was measured, the headline first. @param {Comparison} comparison @param {Config[]} configs */
function figureKeys({ headline }, configs) {
  return [...new Set([headline, ...configs.flatMap((config) => Object.keys({ ...config.figures, ...config.counters }))])];
}

/** @param {Comparison} comparison @param {Config[]} configs @param {string} chosen @param {string | undefined} benchmark */
function figureSection(comparison, configs, chosen, benchmark) {
  return section("Configurations", RATIO_HELP,
    tabs("Figures", figureKeys(comparison, configs).map((key) =>
      [figureStyle(comparison, key).title, address({ benchmark, figure: key }), key === chosen])),
    figureTable(configs, chosen, figureStyle(comparison, chosen)),
    chosen !== comparison.headline && comparison.manner && h("p", { class: "faint" }, comparison.manner));
}

/** @param {Comparison} comparison @param {Config[]} configs */
function warmupSection(comparison, configs) {
  const curves = configs.map(({ warmup }) => warmup.flatMap(({ time_s: time, value }) =>
    (value !== null && value > 0 ? [[time, value]] : [])));
  if (curves.every((curve) => curve.length < 2)) return null;
  /** @param {number} axis @returns {[number, number]} */
  const range = (axis) => { const [low, high] = extent(curves.flat().map((point) => point[axis])); return [low / 1.05, high * 1.05]; };
  const height = 320;
  /** @param {number} width */
  const draw = (width) => {
    const { svg, x, y } = plot("Warm-up curves", { range: range(0), title: "seconds from launch", logarithmic: true },
      { range: range(1), title: metricTitle(comparison), logarithmic: true }, { width, height });
    return fill(svg, {}, curves.map((curve, i) => s("path", {
      class: "line warmup", style: `color:${configColour(i)}`, "stroke-dasharray": CONFIG_DASHES[i % CONFIG_DASHES.length] || undefined,
      d: curve.map(([time, value], step) => `${step ? "L" : "M"}${x(time)} ${y(value)}`).join(""),
    }, s("title", {}, configs[i].name))));
  };
  return section("Warm-up", "The median over all runs. Both axes are logarithmic.",
    legend(configs.flatMap(({ name }, i) => (curves[i].length > 0 ? [[name, configColour(i)]] : []))), chart(height, draw),
    configs.map(({ name, break_even_s: at }) => at !== null && h("p", {}, `${name} and the baseline break even in a run of ${durationText(at)}.`)));
}

/** @param {Config[]} configs */
function methodChangeSection(configs) {
  const changes = configs.flatMap(({ name, methods }) => (methods ?? []).map((method) => ({ config: name, ...method })));
  /** @param {number | null} share */
  const shareText = (share) => share !== null && percent(share);
  return changes.length > 0 && section("Methods that changed", "Each method's cost as a part of the baseline's whole cost, from separate profiled runs.",
    dataTable(changes, [
      { title: "Configuration", kind: "words", key: (row) => row.config, cell: (row) => row.config },
      { title: "Method", kind: "name", key: (row) => row.name, cell: (row) => row.name },
      { title: "Baseline", kind: "number", descending: true, key: (row) => row.before, cell: (row) => shareText(row.before) },
      { title: "Here", kind: "number", descending: true, key: (row) => row.after, cell: (row) => shareText(row.after) },
      { title: "Note", kind: "words", cell: (row) => row.note },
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

/** The clear results come first, the largest change at the top. @param {CompareDocument} report */
function comparisonSuite({ conclusion, configs, benchmarks }) {
  const failed = new Set(benchmarks.filter(({ status }) => status === "failed").map(({ name }) => name));
  /** @param {Config} config */
  const weight = ({ error, verdict, ratio }) =>
    (error ? Infinity : Math.abs(Math.log(ratio ?? 1)) + (verdictTone(verdict) === "faint" ? -1000 : 0));
  const rows = configs.filter(({ benchmark, verdict, error }) => (failed.has(benchmark) ? error : verdict !== "baseline"))
    .sort((a, b) => compareKeys(weight(a), weight(b), -1) || 0);
  const doubts = new Map(benchmarks.map((benchmark) => [benchmark.name, benchmark.doubts.length]));
  /** @param {Config} row */
  const doubtCount = (row) => doubts.get(row.benchmark) ?? 0;
  const [words, bar] = ratioColumns(rows, (row) => row, (row) => verdictTone(row.verdict));
  return [lead(conclusion, sharedDoubts(benchmarks), []), section("Benchmarks", RATIO_HELP,
    dataTable(rows, [
      { title: "Benchmark", kind: "name", key: (row) => row.benchmark, cell: (row) => h("a", { href: address({ benchmark: row.benchmark }) }, row.benchmark) },
      { title: "Configuration", kind: "words", key: (row) => row.name, cell: (row) => row.name },
      { title: "Verdict", kind: "short", key: (row) => row.verdict, cell: (row) => verdictCell(row, row.verdict) },
      { ...words, cell: (row) => !row.error && words.cell(row) }, bar,
      { title: "Doubts", kind: "number", descending: true, key: doubtCount, cell: (row) => String(doubtCount(row) || "") },
    ], { page: 50, text: (row) => `${row.benchmark} ${row.name} ${row.error ? "failed" : row.verdict}` }))];
}

/** @param {Comparison} comparison */
function comparisonLead({ conclusion, doubts, name, metric, higher_is_better: higher }) {
  return lead(conclusion, doubts, [h("code", {}, name),
    metric && h("span", {}, "the metric is ", h("code", {}, metric), `, and ${higher ? "higher" : "lower"} is better`)]);
}

function comparePage() {
  /** @type {CompareDocument[]} */
  const [report] = parts("compare");
  const { benchmarks } = report;
  const suite = benchmarks.length > 1 ? comparisonSuite(report) : null;
  /** @type {Comparison | undefined} */
  let shown;
  followAddress((place) => {
    const name = place.get("benchmark");
    const comparison = suite ? benchmarks.find((each) => each.name === name) : benchmarks[0];
    if (comparison !== shown) window.scrollTo(0, 0);
    shown = comparison;
    if (!comparison) {
      showPage(...suite ?? []);
      return name === null ? null : addressFault(`benchmark named ${name}`);
    }
    const configs = report.configs.filter(({ benchmark }) => benchmark === comparison.name);
    const asked = place.get("figure") ?? comparison.headline;
    const key = figureKeys(comparison, configs).includes(asked) ? asked : comparison.headline;
    showPage(suite && backLink("All benchmarks"), comparisonLead(comparison),
      ...(comparison.status === "failed" ? [] : [figureSection(comparison, configs, key, suite ? comparison.name : undefined),
        adviceSection(comparison), methodChangeSection(configs), warmupSection(comparison, configs)]));
    return key === asked ? null : addressFault(`figure named ${asked}`);
  });
}
