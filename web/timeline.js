// Samples over time, stacked by tier, under the phases and the moments when hot methods tiered up.

const OPTIMISED_TIERS = ["OSR", "Tier1", "FullOpts"];
const MOST_TIER_UPS = 40;

/** The optimised bodies that took most samples, the hottest last so that it lies on top. @param {ProfileDocument} profile */
function tierUps(profile) {
  return profile.methods
    .flatMap(({ name, versions = [] }, row) => versions.map((code, i) => ({ name, row, version: i + 1, ...code })))
    .filter(({ tier, compiled_s: at, share }) => OPTIMISED_TIERS.includes(tier) && share > 0
      && at !== null && at >= profile.start_s && at <= profile.end_s)
    .sort((a, b) => a.share - b.share)
    .slice(-MOST_TIER_UPS);
}

/** @param {ProfileDocument} profile @param {Phase[]} phases @param {MethodAddress} addressOf @param {{width: number, height: number}} size */
function timelineChart(profile, phases, addressOf, size) {
  const { step_s: step } = profile.timeline;
  const series = byCode(profile.timeline);
  const rateAt = (/** @type {number} */ i) => series.reduce((sum, [, counts]) => sum + counts[i], 0) / step;
  const highest = extent(series[0][1].map((_, i) => rateAt(i)))[1];
  const { svg, x, y, top, bottom } = plot("Samples over time",
    { range: [profile.start_s, profile.end_s], title: "seconds" },
    { range: [0, highest], title: "samples a second" }, { ...size, top: phases.length > 1 ? 42 : 20 });

  const floors = series[0][1].map(() => 0);
  for (const [name, counts] of series) {
    const bars = counts.map((count, i) => {
      const [from, to] = [floors[i], floors[i] += count / step];
      const start = profile.start_s + i * step;
      return count ? `M${x(start)} ${y(from)}V${y(to)}H${x(start + step)}V${y(from)}Z` : "";
    });
    svg.append(s("path", { d: bars.join(""), fill: codeColour(name) }, s("title", {}, name)));
  }
  for (const phase of phases.length > 1 ? phases : []) {
    if (phase.end_s <= profile.start_s || phase.start_s >= profile.end_s) continue;
    const at = x(Math.max(phase.start_s, profile.start_s));
    const room = x(phase.end_s) - at;
    svg.append(s("line", { class: "ring", x1: at, x2: at, y1: 2, y2: bottom }),
      s("text", { class: "label", x: at + 5, y: 14 }, room > 75 ? `Phase ${phase.number}` : room > 24 && `${phase.number}`));
  }
  for (const { name, row, version, tier, compiled_s: at } of tierUps(profile)) {
    svg.append(s("a", { href: addressOf(row, { version }), tabindex: -1 },
      s("path", { d: `M${x(at ?? 0)} ${top - 2}l-6 -13h12Z`, fill: codeColour(tier), stroke: "var(--ink)" },
        s("title", {}, `${name} reached ${tier} at ${durationText(at ?? 0)}`))));
  }
  return svg;
}

/** @param {ProfileDocument} profile @param {Phase[]} phases @param {MethodAddress} addressOf */
function timeline(profile, phases, addressOf) {
  const height = 250;
  return byCode(profile.timeline).length > 0 && profile.timeline.step_s > 0
    && section("Timeline", "Each triangle is a moment when a hot method was optimised, and opens that code.", codeLegend(profile),
      chart(height, (width) => timelineChart(profile, phases, addressOf, { width, height })));
}
