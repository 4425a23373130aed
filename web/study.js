// The view of one explored method: its winner, its variants and their code, and each decision's effect.

/** @typedef {(experiment: number) => string} VariantAddress */

/** With fewer pairs of codes than this, one unlucky timing makes an effect. */
const LEAST_SURE_PAIRS = 3;

/** @param {Experiment} experiment */
function changesText({ changes }) {
  return changes.join("; ") || "the default";
}

/** @param {Experiment} experiment */
function codeOf({ index, same_code_as: first }) {
  return first ?? index;
}

/** Only a confirmed result is coloured as a gain. @param {Experiment} experiment */
function experimentTone(experiment) {
  return experiment.confirmed ? "better" : ratioTone(experiment) === "worse" ? "worse" : "faint";
}

/**
 * The experiments by their code: the winner's, the default's, and then the best first. The winner, or else the
 * simplest, leads each group.
 * @param {Experiment[]} experiments
 */
function groupByCode(experiments) {
  /** @type {Map<number, Experiment[]>} */
  const groups = new Map();
  for (const experiment of [...experiments].sort((a, b) => Number(b.confirmed) - Number(a.confirmed) || a.changes.length - b.changes.length)) {
    const group = groups.get(codeOf(experiment)) ?? [];
    group.push(experiment);
    groups.set(codeOf(experiment), group);
  }
  /** @param {Experiment} experiment */
  const rank = ({ confirmed, index, ratio }) => (confirmed ? -2 : index === 0 ? -1 : ratio);
  return [...groups.values()].sort(([a], [b]) => compareKeys(rank(a), rank(b), 1));
}

/** What is known of a variant, beyond its ratio. @param {Benchmark} benchmark @param {Experiment} experiment */
function variantStanding({ confirmations, best }, { index, confirmed, detail, ratio }) {
  const trial = confirmations.findLast((confirmation) => confirmation.index === index);
  return confirmed ? `confirmed${best.joint ? " together with other methods' winners" : ""}`
    : detail ?? trial?.detail ?? (index > 0 && ratio !== null ? "not confirmed" : "");
}

/** @param {Benchmark} benchmark @param {Experiment[][]} groups @param {VariantAddress} addressOf */
function variantSection(benchmark, groups, addressOf) {
  /** @param {Experiment} experiment */
  const link = (experiment) => h("a", { href: addressOf(experiment.index), class: "lines" }, experiment.changes.join("\n+ ") || changesText(experiment));
  /** @param {Experiment[]} group */
  const describe = ([first, ...rest]) => {
    const standing = variantStanding(benchmark, first);
    const twins = h("details", { toggle: () => refill(twins, summary, rest.map((twin) => h("div", {}, `${twin.index}: `, link(twin)))) });
    const summary = h("summary", {}, `${figure(rest.length)} more with the same code`);
    return [link(first), standing !== "not confirmed" && h("small", { class: first.confirmed ? "better" : undefined }, prose(standing)),
      rest.length > 0 && fill(twins, {}, [summary])];
  };
  /** @param {string} title @param {(experiment: Experiment) => number | null} value @returns {Column<Experiment[]>} */
  const numbers = (title, value) => ({ title, kind: "number", key: ([first]) => value(first), cell: ([first]) => figure(value(first)) });
  const [words, bar] = ratioColumns(groups, ([first]) => first, ([first]) => experimentTone(first));
  return section("Variants", "One row for each distinct code. Only a winner is confirmed: the search's own figures flatter the best rows.",
    dataTable(groups, [
      { ...numbers("#", ({ index }) => index), cell: ([first]) => String(first.index) },
      { title: "Changes", kind: "name", cell: describe }, words, bar,
      groups.some(([first]) => first.index > 0 && first.method_ratio !== null)
        && { title: "Method alone", kind: "number", key: ([first]) => first.method_ratio, cell: ([first]) => first.method_ratio !== null && times(first.method_ratio) },
      numbers("Bytes", (first) => first.code_size), { ...numbers("CSEs", (first) => first.num_cse), optional: true },
      { ...numbers("PerfScore", (first) => first.perf_score), optional: true },
    ], { page: 10, text: (group) => `${group.map(changesText).join(" ")} ${variantStanding(benchmark, group[0])}` }));
}

/**
 * For each decision, how many pairs of measured codes differ by it alone. Many variants can make the same pair.
 * @param {Experiment[]} experiments
 */
function countPairs(experiments) {
  /** @param {string[]} fingerprints */
  const keyOf = (fingerprints) => [...fingerprints].sort().join("\n");
  const measured = experiments.filter(({ ratio }) => ratio !== null);
  const codes = new Map(measured.map((experiment) => [keyOf(experiment.fingerprints), codeOf(experiment)]));
  /** @type {Map<string, Set<string>>} */
  const pairs = new Map();
  for (const experiment of measured) {
    for (const decision of experiment.fingerprints) {
      const without = codes.get(keyOf(experiment.fingerprints.filter((other) => other !== decision)));
      if (without === undefined || without === codeOf(experiment)) continue;
      pairs.set(decision, (pairs.get(decision) ?? new Set()).add(`${without} ${codeOf(experiment)}`));
    }
  }
  return (/** @type {Effect} */ effect) => pairs.get(effect.fingerprint)?.size ?? 0;
}

/** @param {Benchmark} benchmark @param {VariantAddress} addressOf */
function effectSection({ effects, experiments, goal }, addressOf) {
  const pairsOf = countPairs(experiments);
  /** @param {Effect} effect */
  const alone = (effect) => experiments[effect.alone ?? -1];
  /** @param {Effect} effect */
  const sure = (effect) => goal === "size" || pairsOf(effect) >= LEAST_SURE_PAIRS || alone(effect)?.confirmed;
  /** @param {Effect} effect */
  const describe = (effect) => {
    const { change, source } = effect;
    const idle = alone(effect) && codeOf(alone(effect)) === 0;
    return [alone(effect) && !idle ? h("a", { href: addressOf(alone(effect).index) }, change) : change,
      source && h("small", {}, h("code", {}, source.trim())), idle && h("small", {}, "Alone it leaves the code as it is.")];
  };
  const active = effects.filter(({ inert, ratio }) => !inert && ratio !== null).sort((a, b) => Number(!sure(a)) - Number(!sure(b)));
  const [words, bar] = ratioColumns(active, (effect) => effect, (effect) => (sure(effect) ? ratioTone(effect) : "faint"));
  /** @param {Effect[]} list @param {string} what */
  const folded = (list, what) => list.length > 0 && h("details", { class: "faint" },
    h("summary", {}, `${counted(list.length, "change")} ${what}`), h("ul", {}, list.map(({ change }) => h("li", {}, change))));
  return effects.length > 0 && section("Decisions",
    "Each change's effect, from pairs of codes that differ by it alone. One or two pairs leave it unsure, and the intervals do not allow for how many were tried.",
    active.length > 0 && dataTable(active, [
      { title: "Change", kind: "name", key: (effect) => effect.change, cell: describe },
      { ...words, cell: (effect) => (sure(effect) ? words.cell(effect) : h("span", { class: "faint" }, `unsure: about ${effect.ratio?.toFixed(2)}x`)) },
      { ...bar, cell: (effect) => sure(effect) && bar.cell(effect) },
      { title: "Pairs", kind: "number", descending: true, key: pairsOf, cell: (effect) => figure(pairsOf(effect)) },
      { title: "Bytes", kind: "number", key: (effect) => effect.size_change, cell: ({ size_change: bytes }) => bytes !== null && `${bytes > 0 ? "+" : ""}${Math.round(bytes)}` },
    ], { page: 10 }),
    folded(effects.filter(({ inert }) => inert), "left the code as it is"),
    folded(effects.filter(({ inert, ratio }) => !inert && ratio === null), "had no pair that was measured"));
}

/** @param {Benchmark} benchmark @param {Experiment} experiment @param {Experiment} leader of its code @param {Code | undefined} code */
function variantPanel(benchmark, experiment, leader, code) {
  const body = code?.bodies[codeOf(experiment)];
  const twin = leader !== experiment && `The same code as ${leader.index === 0 ? "the default" : leader.confirmed ? "the winner" : `variant ${leader.index}`}`;
  const measured = leader.index > 0 && [ratioText(leader), variantStanding(benchmark, leader)].filter(Boolean).join(": ");
  const standing = [twin, measured].filter(Boolean).join(". ");
  return [standing && h("p", { class: experimentTone(leader) }, prose(standing)),
    code && body ? diffPanel(code, body)
      : experiment.code_size !== null && h("p", {}, prose(`This page does not hold its code. \`jitscope show --id ${benchmark.id} --experiment ${experiment.index}\` prints it.`))];
}

/**
 * The view's parts, and a function that shows a variant's code, by default the best one's.
 * @param {Benchmark} benchmark @param {Code | undefined} code @param {VariantAddress} addressOf
 */
function studyView(benchmark, code, addressOf) {
  const { experiments, method, best } = benchmark;
  const groups = groupByCode(experiments);
  const leaders = groups.map(([first]) => first);
  const holder = h("div");
  const select = h("select", { "aria-label": "Variant", change: () => visit(addressOf(Number(select.value))) });
  const assembly = section("Assembly", null, h("div", { class: "controls" }, select), holder);
  const variants = experiments.length > 1 && variantSection(benchmark, groups, addressOf);
  const children = [
    lead(benchmark.conclusion, benchmark.doubts, [h("code", {}, benchmark.name),
      method && `${methodTitle(benchmark)}, ${method.tier}, ${percent(method.share)} of samples`,
      experiments.length > 1 && `${counted(experiments.length - 1, "variant")} in ${durationText(benchmark.seconds)}`]),
    ...(best.verdict === "none" ? [variants, experiments.length > 0 && assembly] : [section("Winner", null, winnerPanel(benchmark)), assembly, variants]),
    effectSection(benchmark, addressOf), scatterSections(benchmark, leaders, addressOf)];

  /** @param {Experiment | undefined} experiment Returns where the reader should now be. */
  function choose(experiment = leaders.find(({ index }) => index > 0) ?? leaders[0]) {
    if (!experiment) return null;
    const leader = leaders.find((each) => codeOf(each) === codeOf(experiment)) ?? experiment;
    refill(select, leaders.flatMap((each) => (each === leader && each !== experiment ? [each, experiment] : [each]))
      .map((each) => h("option", { value: each.index }, `${each.index}: ${changesText(each)}`)));
    select.value = String(experiment.index);
    refill(holder, variantPanel(benchmark, experiment, leader, code));
    return document.activeElement === select ? null : assembly;
  }
  return { children, choose };
}
