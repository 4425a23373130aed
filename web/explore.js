// The page of `explore` and `show`: the winners and all that was explored, with a view of each method.

/** More winners than this would push the table of a suite out of reach. */
const MOST_WINNER_PANELS = 3;

/** @typedef {Benchmark & {place: {benchmark?: string, method?: string}}} Entry */

/** @param {Benchmark} benchmark */
function methodTitle({ method }) {
  return method ? method.name + (method.signature ?? "") : "";
}

/** Gives each its address. Overloads share a name, and so do two explorations of one command.
 * @param {Benchmark[]} benchmarks @returns {Entry[]} */
function placeEntries(benchmarks) {
  const names = new Map(benchmarks.map(({ id, name }) => [id, name]));
  const keys = uniqueKeys([...names.values()]);
  const benchmarkKeys = new Map(Array.from(names.keys(), (id, i) => [id, keys[i]]));
  const methodKeys = uniqueKeys(benchmarks.map(({ id, method }) => `${id} ${method?.name ?? ""}`));
  return benchmarks.map((benchmark, i) => ({
    ...benchmark,
    place: {
      benchmark: names.size > 1 ? benchmarkKeys.get(benchmark.id) : undefined,
      method: (benchmarks.length > 1 && methodKeys[i].replace(/^\d+ /, "")) || undefined,
    },
  }));
}

/** @param {Entry[]} entries The best first. @param {boolean} lone They are the methods of one program. */
function entrySection(entries, lone) {
  /** @param {Entry} row */
  const won = (row) => row.best.verdict !== "none";
  const unmeasured = { ratio: null, ratio_low: null, ratio_high: null };
  const [words, bar] = ratioColumns(entries, (row) => (won(row) ? row.best : unmeasured));
  /** @param {Entry} row */
  const outcome = (row) => (won(row) ? row.best.verdict : row.status === "explored" ? "no winner" : row.status);
  /** @param {Entry} row */
  const about = (row) => (won(row) ? row.best.changes.join("; ") : row.reason ?? row.conclusion);
  const anyWon = entries.some(won);
  return section(lone ? "Methods" : "Benchmarks", anyWon ? "Each ratio is a winner's cost over the default's, measured again on new data." : null,
    dataTable(entries, [
      {
        title: lone ? "Method" : "Benchmark", kind: "name", key: (row) => row.name + methodTitle(row),
        cell: (row) => [h("a", { href: address(row.place) }, lone ? methodTitle(row) : row.name), !lone && h("small", {}, methodTitle(row))],
      },
      lone && { title: "Share", kind: "number", descending: true, key: (row) => row.method?.share ?? null, cell: (row) => percent(row.method?.share ?? 0) },
      { title: "Result", kind: "short", key: outcome, cell: (row) => h("span", { class: won(row) ? "better" : row.status === "failed" ? "worse" : "faint" }, outcome(row)) },
      anyWon && { ...words, cell: (row) => won(row) && h("div", {}, words.cell(row), row.best.joint && h("small", {}, "with the other winners")) }, anyWon && bar,
      { title: "Change, or reason", kind: "name", cell: (row) => h("span", { class: won(row) ? undefined : "faint" }, prose(about(row))) },
      { title: "Doubts", kind: "number", descending: true, key: (row) => row.doubts.length, cell: (row) => String(row.doubts.length || "") },
    ], { page: 50, text: (row) => `${row.name} ${methodTitle(row)} ${outcome(row)} ${row.best.changes.join(" ")}` }));
}

/** @param {ExploreSummary["combined"]} combined */
function combinedSection(combined) {
  return combined.length > 0 && section("Winners together", "The gain for a whole workload, with all its methods' winners in use.",
    dataTable(combined, [
      { title: "Benchmark", kind: "name", cell: (row) => [row.name, h("small", {}, row.methods.map(({ name }) => name).join(", "))] },
      { title: "Result", kind: "short", cell: (row) => (row.verdict === "none" ? "not confirmed" : row.verdict) },
      ...ratioColumns(combined, (row) => row, (row) => (row.verdict === "none" ? "faint" : "better"))]));
}

/** @param {ExploreSummary} summary @param {Entry[]} entries */
function explorationOverview({ conclusion, combined }, entries) {
  const lone = entries.length > 0 && entries.every(({ id }) => id === entries[0].id);
  /** @param {Entry} entry */
  const rank = ({ best, status }) => (best.verdict !== "none" ? best.ratio : { failed: 2, explored: 3 }[status] ?? 4);
  const sorted = [...entries].sort((a, b) => compareKeys(rank(a), rank(b), 1));
  const winners = sorted.filter(({ best }) => best.verdict !== "none");
  const doubts = sharedDoubts(entries);
  return [lead(conclusion, doubts, [lone && h("code", {}, entries[0].name)]),
    winners.length > 0 && (lone || winners.length <= MOST_WINNER_PANELS) && section(winners.length > 1 ? "Winners" : "Winner", null,
      winners.flatMap((entry) => [
        h("h3", {}, h("a", { href: address(entry.place) }, methodTitle(entry)), !lone && h("span", { class: "faint" }, ` in ${entry.name}`)),
        winnerPanel(entry), doubtList(entry.doubts.filter((doubt) => !doubts.includes(doubt)))])),
    entries.length > 0 && entrySection(sorted, lone), combinedSection(combined.filter(({ methods }) => methods.length > 1))];
}

function explorePage() {
  /** @type {ExploreSummary[]} */
  const [summary] = parts("summary");
  const entries = placeEntries(parts("benchmark"));
  const overview = entries.length === 1 ? null : explorationOverview(summary, entries);
  let shown = NaN;
  /** @type {ReturnType<typeof studyView> | undefined} */
  let study;
  followAddress((place) => {
    const [benchmark, method, number] = ["benchmark", "method", "experiment"].map((key) => place.get(key));
    const named = entries.findIndex((entry) => (benchmark === null || benchmark === (entry.place.benchmark ?? entry.name))
      && (!method || method === (entry.place.method ?? entry.method?.name)));
    const index = overview ? (benchmark === null && method === null ? -1 : named) : 0;
    const entry = entries[index];
    if (index !== shown) {
      study = entry && studyView(entry, parts(`code-${index}`)[0], (experiment) => address({ ...entry.place, experiment }));
      showPage(...(study ? [overview && backLink("All results"), ...study.children] : overview ?? []));
      window.scrollTo(0, 0);
    }
    shown = index;
    const experiment = number === null ? undefined : entry?.experiments.find((each) => String(each.index) === number);
    const target = study?.choose(experiment);
    if (named < 0 && (benchmark ?? method) !== null) return addressFault(`result for ${[benchmark, method].filter(Boolean).join(", ")}`);
    return number === null ? null : experiment ? target : addressFault(`variant ${number}`);
  });
}
