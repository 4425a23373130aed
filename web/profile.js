// The page of `report`, `phases` and `explain`, which differ in what comes first.

/** @typedef {(row: number, more?: {version?: number, finding?: number}) => string | undefined} MethodAddress */

/** @param {ProfileMethod} method */
function methodSplit(method) {
  return byCode({ tiers: method.tiers, kinds: { [method.kind]: method.share } }).sort((a, b) => b[1] - a[1]);
}

/** @param {ProfileDocument} profile @param {MethodAddress} addressOf */
function methodSection(profile, addressOf) {
  const rows = profile.methods.map((method, row) => ({ ...method, row }));
  const hottest = extent(rows.map((method) => method.share))[1];
  /** @typedef {typeof rows[0]} Row */
  /** @param {string} title @param {(method: Row) => number} share @param {(method: Row) => number} key @returns {Column<Row>} */
  const shareColumn = (title, share, key = share) => ({ title, kind: "number", descending: true, key, cell: (method) => percent(share(method)) });
  /** @param {Row} method */
  const codeText = (method) => methodSplit(method).map(([name]) => name).join(", ") || method.kind;
  /** @param {Row} method */
  const total = (method) => method.total_share ?? 0;
  const others = profile.events.flatMap(({ name }, i) => (name === profile.event ? []
    : [shareColumn(name, (method) => method.event_shares?.[i] ?? 0)]));
  return section("Methods", others.length > 0 ? `${profile.stacks ? "Self and Total are" : "Self is"} of ${profile.event}. Each other event's column is the method's own share of it.` : null,
    dataTable(rows, [
      shareColumn("Self", (method) => method.share),
      profile.stacks && shareColumn("Total", total, (method) => (method.host ? method.share : total(method))),
      ...others,
      {
        title: "By tier", kind: "short", optional: true,
        cell: (method) => h("div", { class: "stack" }, methodSplit(method).map(([name, share]) =>
          h("span", { title: `${name} ${percent(share)}`, style: `width:${100 * share / hottest}%;background:${codeColour(name)}` }))),
      },
      {
        title: "Method", kind: "name", key: (method) => method.name,
        cell: (method) => [h(method.kind === "managed" ? "a" : "span", { href: addressOf(method.row) }, method.name),
          h("span", { class: "faint" }, method.signature)],
      },
      { title: "Code", kind: "words", key: codeText, cell: codeText },
      { title: "Module", kind: "short", optional: true, key: (method) => baseName(method.module), cell: (method) => baseName(method.module) },
    ], { page: 15, text: (method) => `${method.name}${method.signature} ${method.kind} ${codeText(method)} ${baseName(method.module)}` }));
}

/** @param {PhasesDocument} phases @param {MethodAddress} addressOf */
function phaseSection({ phases, stale }, addressOf) {
  /** @param {{name: string, row: number}} method */
  const link = ({ name, row }) => h(addressOf(row) ? "a" : "span", { href: addressOf(row) }, name);
  /** @param {PhaseMethod} method */
  const describe = (method) => h("div", {}, `${percent(method.share)} `, link(method),
    h("span", { class: "faint" }, ` ${method.tier ?? method.kind}`, method.optimised_in !== null && `, optimised in phase ${method.optimised_in}`));
  return section("Phases", null,
    stale.map((method) => h("p", {}, h("span", { class: "worse" }, "Stale: "), link(method), ". ", prose(method.reason))),
    dataTable(phases, [
      { title: "Phase", kind: "number", cell: (phase) => String(phase.number) },
      { title: "Time", kind: "short", cell: (phase) => `${durationText(phase.start_s)} to ${durationText(phase.end_s)}` },
      { title: "Hot methods", cell: (phase) => phase.methods.slice(0, 5).map(describe) },
    ]));
}

/** @param {ProfileDocument} profile @param {MethodAddress} addressOf */
function flameSection(profile, addressOf) {
  /** @type {Calls[]} */
  const [calls] = parts("calls");
  const about = profile.methods.map(({ name, signature, kind }, row) =>
    ({ name: name + signature, label: kind === "managed" ? withoutNamespace(name) : name, href: addressOf(row) }));
  const frames = calls.methods.map((row, i) => {
    const { kind } = profile.methods[row];
    const [code, share] = [kind === "managed" ? calls.tier_names[calls.tiers[i]] : kind, calls.weights[i] * calls.unit];
    return { ...about[row], parent: calls.back[i] ? i - calls.back[i] : -1, share, colour: codeColour(code), detail: `${percent(share)}, ${code}` };
  });
  const totals = calls.whole ? undefined
    : new Map(profile.methods.map((method, row) => [about[row].name, method.total_share ?? method.share]));
  return frames.length > 0 && section("Flame graph",
    profile.stacks ? FLAME_HELP : "This recording has no call stacks, so there is one level. Record with `-g` for the rest.",
    codeLegend(profile), flameGraph(frames, totals));
}

/**
 * Fills the holder with one of a method's code versions: the one asked for, a finding's, or the hottest.
 * @param {Element} holder @param {ProfileMethod} method @param {Listing[]} listings @param {Finding[]} findings
 * @param {{version?: number, finding?: number}} wanted @param {(version: number) => string} addressOf
 */
function showMethod(holder, method, listings, findings, wanted, addressOf) {
  /** @param {Listing} listing */
  const shareOf = (listing) => listing.events[0]?.share ?? 0;
  listings.sort((a, b) => shareOf(b) - shareOf(a));
  const chosen = wanted.version ? listings.find(({ version }) => version === wanted.version)
    : listings.find(({ marks }) => marks.some(({ finding }) => finding === wanted.finding)) ?? listings[0];
  const listing = chosen && listingView(chosen, findings);
  const versions = tabs("Code versions", listings.map((each) => [
    [swatch(codeColour(each.tier)), `${each.tier} ${percent(shareOf(each))}`], addressOf(each.version), each === chosen]));
  const absence = method.kind !== "managed" ? "This is not managed code, so it has no listing."
    : method.share === 0 ? "No sample fell in its own code. `jitscope annotate` shows any method."
      : "This page holds the hottest code versions only. `jitscope annotate` shows any.";
  if (listing) versions.append(h("button", { click: () => listing.show() }, "Next hottest instruction"));
  refill(holder, h("h3", {}, method.name, h("span", { class: "faint" }, method.signature)), versions,
    listing ? listing.view : h("p", {}, prose(absence)));
  listing?.show(wanted.finding);
}

/** @param {string} page @param {ProfileDocument} profile @param {ExplainDocument} explanation @param {PhasesDocument} phases */
function profileLead(page, profile, explanation, phases) {
  const facts = [h("code", {}, profile.command),
    `${figure(profile.samples)} samples of ${profile.event} in ${durationText(profile.end_s - profile.start_s)}`,
    ...new Set(profile.processes.map(({ runtime }) => `.NET ${runtime}`)), profile.cpu];
  const doubts = [...profile.warnings, ...profile.notes];
  if (page === "phases") return lead(phases.conclusion, [...phases.doubts, ...doubts], facts);
  if (page === "explain") return lead(explanation.conclusion, explanation.notes, facts, profile.conclusion);
  if (!explanation.findings.some(({ matters }) => matters)) return lead(profile.conclusion, doubts, facts);
  const told = [...profile.warning_codes, ...profile.note_codes];
  return lead(explanation.conclusion, [...doubts, ...explanation.notes.filter((_, i) => !told.includes(explanation.note_codes[i]))],
    facts, profile.conclusion);
}

function profilePage() {
  const [page] = parts("page");
  /** @type {ExplainDocument[]} */
  const [explanation] = parts("findings");
  /** @type {ProfileDocument[]} */
  const [profile] = parts("profile");
  /** @type {PhasesDocument[]} */
  const [phases] = parts("phases");
  const { findings } = explanation;
  const keys = uniqueKeys(profile.methods.map(({ name }) => name));
  /** @type {MethodAddress} */
  const addressOf = (row, more) => (profile.methods[row]?.kind === "managed" ? address({ method: keys[row], ...more }) : undefined);

  const opening = page === "phases" ? -1 : findings.findIndex(({ row, matters }) => matters && row >= 0);
  const firstRow = (page === "phases" ? phases.stale[0]?.row : findings[opening]?.row)
    ?? profile.methods.findIndex(({ kind }) => kind === "managed");
  const holder = h("div");
  const code = section("Source and assembly", null, holder);
  const overTime = [(page === "phases" || phases.phases.length > 1) && phaseSection(phases, addressOf),
    timeline(profile, phases.phases, addressOf)];
  const costs = [findingSection(explanation, ({ row }, finding) => addressOf(row, { finding })), firstRow >= 0 && code,
    profile.methods.length > 0 && methodSection(profile, addressOf), flameSection(profile, addressOf)];
  showPage(profileLead(page, profile, explanation, phases), ...(page === "phases" ? [...overTime, ...costs] : [...costs, ...overTime]));

  followAddress((place) => {
    const key = place.get("method");
    const finding = Number(place.get("finding")) || undefined;
    const asked = key === null ? findings[(finding ?? 0) - 1]?.row ?? -1 : keys.indexOf(key);
    const row = asked < 0 ? firstRow : asked;
    const wanted = asked < 0 ? { finding: opening + 1 } : { finding, version: Number(place.get("version")) || undefined };
    if (row >= 0) showMethod(holder, profile.methods[row], parts(`listing-${row}`), findings, wanted, (version) => addressOf(row, { version }) ?? "#");
    if (key !== null && asked < 0) return addressFault(`method named ${key}`);
    if (place.has("finding") && !findings[(finding ?? 0) - 1]) return addressFault(`finding ${place.get("finding")}`);
    return asked >= 0 ? code : key === null && location.hash.length > 1 && !finding ? addressFault(`place ${location.hash}`) : null;
  });
}
