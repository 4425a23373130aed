// The call tree as a flame graph that hangs from its root. Frames are buttons: Enter or a click
// zooms, and the arrow keys move between them.

/**
 * @typedef {object} FlameNode
 * @property {string} name
 * @property {string} code Its tier or kind.
 * @property {number} share
 * @property {ProfileMethod} [method]
 * @property {FlameNode} [parent]
 * @property {FlameNode[]} children
 * @property {HTMLButtonElement} [button] While it is drawn.
 */

const FLAME_ROW = 20;
const FLAME_LEAST_WIDTH = 0.002;

/** @param {ProfileDocument} profile */
function flameTree(profile) {
  /** @type {FlameNode} */
  const root = { name: "all", code: "unknown", share: 1, children: [] };
  /** @type {FlameNode[]} */
  const nodes = [];
  for (const { parent: index, method: row, tier, total_share: share } of profile.call_tree) {
    const [parent, method] = [nodes[index] ?? root, profile.methods[row]];
    const node = { name: method.name, code: tier ?? method.kind, share, method, parent, children: [] };
    parent.children.push(node);
    nodes.push(node);
  }
  for (const node of [root, ...nodes]) node.children.sort((a, b) => b.share - a.share);
  return [root, ...nodes];
}

/** A frame is narrow, and its neighbours' names start alike. @param {string} name */
function withoutNamespace(name) {
  return name.replace(/^(?:\w+\.)+(?=[\w+]+(?:<.*)?\.[^>]*(?:<.*)?$)/, "");
}

/** @param {FlameNode} node @param {string} key */
function flameNeighbour(node, key) {
  const siblings = node.parent?.children ?? [];
  /** @type {Record<string, FlameNode | undefined>} */
  const moves = {
    ArrowUp: node.parent, ArrowDown: node.children.find((child) => child.button),
    ArrowLeft: siblings[siblings.indexOf(node) - 1], ArrowRight: siblings[siblings.indexOf(node) + 1],
  };
  return moves[key];
}

/** @param {ProfileDocument} profile @param {(method: ProfileMethod) => Child} linkTo */
function flameGraph(profile, linkTo) {
  const nodes = flameTree(profile);
  const graph = h("div", { class: "flame" });
  const caption = h("span", { "aria-live": "polite" });
  let depthSeen = 0;

  /** @param {FlameNode} node @param {number} left @param {number} width @param {number} depth */
  function drawFrame(node, left, width, depth) {
    const title = `${node.name} (${node.method ? `${node.code}, ` : ""}${percent(node.share)})`;
    node.button = h("button", {
      title, "aria-label": title, tabindex: -1,
      style: `left:${100 * left}%;width:${100 * width}%;top:${depth * FLAME_ROW}px;background:${codeColour(node.code)}`,
      click: () => { zoom(node); node.button?.focus(); },
      keydown: (/** @type {KeyboardEvent} */ event) => {
        if (event.key === "Escape") zoom(nodes[0]);
        const next = event.key === "Escape" ? nodes[0] : flameNeighbour(node, event.key);
        if (next) event.preventDefault();
        next?.button?.focus();
      },
    }, width > 0.02 && (node.method?.kind === "managed" ? withoutNamespace(node.name) : node.name));
    graph.append(node.button);
    depthSeen = Math.max(depthSeen, depth);
  }

  /** @param {FlameNode} node @param {number} left @param {number} width @param {number} depth */
  function drawBelow(node, left, width, depth) {
    for (const child of node.children) {
      const own = width * child.share / node.share;
      if (own < FLAME_LEAST_WIDTH) break;
      drawFrame(child, left, own, depth);
      drawBelow(child, left, own, depth + 1);
      left += own;
    }
  }

  /** @param {FlameNode} focus */
  function zoom(focus) {
    graph.replaceChildren();
    for (const node of nodes) node.button = undefined;
    depthSeen = 0;
    const path = [focus];
    while (path[0].parent) path.unshift(path[0].parent);
    path.forEach((node, depth) => drawFrame(node, 0, 1, depth));
    drawBelow(focus, 0, 1, path.length);
    if (focus.button) focus.button.tabIndex = 0;
    graph.style.height = `${(depthSeen + 1) * FLAME_ROW}px`;
    refill(caption, focus.method && ["Zoomed to ", linkTo(focus.method), `: ${percent(focus.share)} with its callees`]);
  }

  zoom(nodes[0]);
  return section("Flame graph",
    profile.stacks ? "Callers are above their callees. Click or press Enter to zoom; the arrow keys move, and Escape resets."
      : "This recording has no call stacks, so there is one level. Record with -g for the rest.",
    codeLegend(profile),
    h("div", { class: "controls" }, h("button", { click: () => zoom(nodes[0]) }, "Reset zoom"), caption),
    h("div", { style: "max-height:70vh;overflow-y:auto" }, graph));
}
