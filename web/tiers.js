// One colour for each tier and each other kind of code: warm before optimisation, blue after it,
// and grey outside managed code. All are light enough to carry dark text.

/** @type {Record<string, string>} */
const CODE_COLOURS = {
  "Tier1": "#5aa9e6", "FullOpts": "#8f9ff0", "OSR": "#cf8fc0", "Tier1-instrumented": "#b5dcf7",
  "ReadyToRun": "#66c7b4", "Tier0-instrumented": "#f2dc6b", "Tier0": "#f2a541", "MinOpts": "#d08a5b",
  "jit": "#b9a7cf", "gc": "#c2b49a", "runtime": "#a3adb8", "stub": "#d5cfc4", "native": "#c6cdd5",
  "kernel": "#8c949c", "unknown": "#e3e3e3",
};

/** @param {string} name A tier, or a kind of code. */
function codeColour(name) {
  return CODE_COLOURS[name] ?? CODE_COLOURS.unknown;
}

/**
 * Managed code by tier and the rest by kind, in the order of the colours above.
 * @template Value
 * @param {{tiers: Record<string, Value>, kinds: Record<string, Value>}} split
 * @returns {[string, Value][]}
 */
function byCode({ tiers, kinds }) {
  const all = { ...tiers, ...kinds };
  return Object.keys(CODE_COLOURS).filter((name) => all[name]).map((name) => [name, all[name]]);
}

/** @param {ProfileDocument} profile */
function codeLegend(profile) {
  return legend(byCode(profile).map(([name, share]) => [`${name} ${percent(share)}`, codeColour(name)]));
}
