// The page of `report`, `phases` and `explain`, which differ in what comes first.

/** Gives each method a key that is its own, and readable in a link. @param {ProfileMethod[]} methods */
function methodKeys(methods) {
  /** @type {Map<string, number>} */
  const uses = new Map();
  return new Map(methods.map((method) => {
    const count = (uses.get(method.name) ?? 0) + 1;
    uses.set(method.name, count);
    return [method, count === 1 ? method.name : `${method.name}~${count}`];
  }));
}

/** @param {ProfileMethod} method */
function methodSplit(method) {
  return byCode({ tiers: method.tiers, kinds: { [method.kind]: method.share } }).sort((a, b) => b[1] - a[1]);
}

/** @param {ProfileDocument} profile @param {(method: ProfileMethod) => Child} linkTo */
function methodTable(profile, linkTo) {
  const hottest = extent(profile.methods.map((method) => method.share))[1];
  /** @param {string} title @param {(method: ProfileMethod) => number} share @returns {Column<ProfileMethod>} */
  const shareColumn = (title, share) => ({ title, kind: "number", descending: true, key: share, cell: (method) => percent(share(method)) });
  /** @param {ProfileMethod} method */
  const codeText = (method) => methodSplit(method).map(([name]) => name).join(", ") || method.kind;
  return section("Methods", null, dataTable(profile.methods, [
    shareColumn("Self", (method) => method.share),
    profile.stacks && shareColumn("Total", (method) => method.total_share ?? 0),
    ...profile.events.map((event, i) => event.name !== profile.event
      && shareColumn(event.name, (method) => method.event_shares?.[i] ?? 0)),
    {
      title: "By tier", kind: "short",
      cell: (method) => h("div", { class: "stack" }, methodSplit(method).map(([name, share]) =>
        h("span", { title: `${name} ${percent(share)}`, style: `width:${100 * share / hottest}%;background:${codeColour(name)}` }))),
    },
    { title: "Method", key: (method) => method.name, cell: (method) => [linkTo(method), h("span", { class: "faint" }, method.signature)] },
    { title: "Code", key: codeText, cell: codeText },
    { title: "Module", kind: "short", key: (method) => baseName(method.module), cell: (method) => baseName(method.module) },
  ], { page: 15, text: (method) => `${method.name} ${codeText(method)} ${baseName(method.module)}` }));
}

/** @param {PhasesDocument} phases @param {(name: string) => Child} linkByName */
function phaseSection({ phases, stale }, linkByName) {
  /** @param {PhaseMethod} method */
  const describe = ({ name, share, tier, kind, optimised_in: phase }) => h("div", {}, `${percent(share)} `, linkByName(name),
    h("span", { class: "faint" }, ` ${tier ?? kind}`, phase !== null && `, optimised in phase ${phase}`));
  return section("Phases", null,
    stale.map(({ name, reason }) => h("p", {}, h("span", { class: "worse" }, "Stale: "), linkByName(name), `. ${reason}`)),
    dataTable(phases, [
      { title: "Phase", kind: "number", cell: (phase) => String(phase.number) },
      { title: "Time", kind: "short", cell: (phase) => `${durationText(phase.start_s)} to ${durationText(phase.end_s)}` },
      { title: "Hot methods", cell: (phase) => phase.methods.slice(0, 5).map(describe) },
    ]));
}

/** @param {Element} holder @param {ProfileMethod} method @param {Listing[]} listings @param {number} number of a finding to show */
function showMethod(holder, method, listings, number) {
  /** @param {Listing} listing */
  const findingIn = (listing) => listing.findings.find((finding) => finding.number === number);
  const body = h("div");
  const buttons = listings.map((listing, i) => h("button", { click: () => choose(i) },
    h("span", { class: "swatch", style: `background:${codeColour(listing.tier)}` }),
    `${listing.tier} ${percent(listing.events[0]?.share ?? 0)}`));
  /** @param {number} index */
  function choose(index) {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", String(i === index)));
    const { view, showHot, showFinding } = listingView(listings[index]);
    refill(body, view);
    const finding = findingIn(listings[index]);
    if (finding) showFinding(finding);
    else showHot();
  }
  refill(holder, h("h3", {}, method.name, h("span", { class: "faint" }, method.signature)),
    h("div", { class: "controls" }, buttons), body);
  if (listings.length > 0) choose(Math.max(0, listings.findIndex(findingIn)));
  else body.append(method.kind === "managed"
    ? "This page holds the code of the hottest methods only. `jitscope annotate` shows any method."
    : "This is not managed code, so it has no listing.");
}

function profilePage() {
  const [phasesFirst, findingsFirst] = ["phases", "explain"].map((page) => page === parts("page")[0]);
  /** @type {ExplainDocument[]} */
  const [explanation] = parts("findings");
  /** @type {ProfileDocument[]} */
  const [profile] = parts("profile");
  /** @type {PhasesDocument[]} */
  const [phases] = parts("phases");
  const keys = methodKeys(profile.methods);
  const byKey = new Map(Array.from(keys, ([method, key]) => [key, method]));
  /** @param {ProfileMethod} method */
  const addressOf = (method) => address({ method: keys.get(method) ?? "" });
  const holder = h("div");
  const code = section("Source and assembly",
    "Shares are of this code version, and a line's includes what was inlined there. Orange arrows jump back.", holder);
  /** @param {ProfileMethod} method */
  const linkTo = (method) => h("a", { href: addressOf(method), click: () => goTo(code) }, method.name);
  /** @param {string} name */
  const linkByName = (name) => { const method = byKey.get(name); return method ? linkTo(method) : name; };

  const overTime = [timeline(profile, phases.phases, addressOf),
    (phasesFirst || phases.phases.length > 1) && phaseSection(phases, linkByName)];
  const methods = [methodTable(profile, linkTo), code];
  const findings = findingSection(explanation, ({ row }, number, text) => {
    const method = keys.get(profile.methods[row ?? -1]);
    return method ? h("a", { href: address({ method, finding: number }), click: () => goTo(code) }, text) : text;
  });
  const order = phasesFirst ? [...overTime, ...methods, findings]
    : findingsFirst ? [findings, code, methods[0], ...overTime] : [...methods, findings, ...overTime];
  showPage(
    lead((phasesFirst ? phases : findingsFirst ? explanation : profile).conclusion,
      findingsFirst ? explanation.notes : [...(phasesFirst ? phases.doubts : []), ...profile.warnings, ...profile.notes],
      [h("code", {}, profile.command), `${figure(profile.samples)} samples of ${profile.event} in ${durationText(profile.end_s - profile.start_s)}`,
        ...new Set(profile.processes.map(({ runtime }) => `.NET ${runtime}`)), profile.cpu]),
    ...order, flameGraph(profile, linkTo));

  const first = (phasesFirst && byKey.get(phases.stale[0]?.name))
    || (findingsFirst && profile.methods[explanation.findings[0]?.row ?? -1]) || profile.methods.find(({ kind }) => kind === "managed");
  followAddress((place) => {
    const chosen = byKey.get(place.get("method") ?? "");
    const method = chosen ?? first;
    const number = Number(place.get("finding") ?? (findingsFirst && !chosen));
    if (method) showMethod(holder, method, parts(`listing-${profile.methods.indexOf(method)}`), number);
    if (chosen) goTo(code);
  });
}
