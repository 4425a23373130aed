// Samples over time, stacked by tier, under the phases and the moments when hot methods tiered up.

const OPTIMISED_TIERS = ["OSR", "Tier1", "FullOpts"];
const MOST_TIER_UPS = 40;

/** The optimised bodies that took most samples. @param {ProfileDocument} profile */
function tierUps(profile) {
  return profile.methods
    .flatMap((method) => (method.versions ?? []).map((version) => ({ method, ...version })))
    .filter(({ tier, compiled_s: at, share }) => OPTIMISED_TIERS.includes(tier) && share > 0
      && at !== null && at >= profile.start_s && at <= profile.end_s)
    .sort((a, b) => b.share - a.share)
    .slice(0, MOST_TIER_UPS);
}

/**
 * @param {ProfileDocument} profile
 * @param {Phase[]} phases
 * @param {(method: ProfileMethod) => string} addressOf
 */
function timeline(profile, phases, addressOf) {
  const { step_s: step } = profile.timeline;
  const series = byCode(profile.timeline);
  if (series.length === 0 || !(step > 0)) return null;
  const rateAt = (/** @type {number} */ i) => series.reduce((sum, [, counts]) => sum + counts[i], 0) / step;
  const highest = extent(series[0][1].map((_, i) => rateAt(i)))[1];
  const { svg, x, y, top, bottom } = plot("Samples over time",
    { range: [profile.start_s, profile.end_s], title: "seconds" },
    { range: [0, highest], title: "samples a second" }, { width: 1340, height: 270, top: 42 });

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
    svg.append(s("line", { class: "ring", x1: at, x2: at, y1: 2, y2: bottom }),
      s("text", { class: "label", x: at + 5, y: 14 }, x(phase.end_s) - at > 65 ? `Phase ${phase.number}` : `${phase.number}`));
  }
  for (const { method, tier, compiled_s: at } of tierUps(profile)) {
    svg.append(s("a", { href: addressOf(method), tabindex: -1 },
      s("path", { d: `M${x(at ?? 0)} ${top - 2}l-6 -13h12Z`, fill: codeColour(tier), stroke: "var(--ink)" },
        s("title", {}, `${method.name} reached ${tier} at ${durationText(at ?? 0)}`))));
  }
  return section("Timeline", "Each triangle is a moment when a hot method was optimised.", codeLegend(profile), svg);
}
