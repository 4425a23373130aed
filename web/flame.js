// A call tree as a flame graph that hangs from its root. Frames are buttons: Enter or a click
// zooms, and the arrow keys move between them. The caller says what each frame means.

/**
 * @typedef {object} FlameFrame
 * @property {number} parent The index of an earlier frame, or -1.
 * @property {string} name What a search looks in.
 * @property {number} share Of the whole, with its callees.
 * @property {string} colour
 * @property {string} [label] The text in the frame, if that is not its name.
 * @property {string} [detail] What follows its name in a tooltip, if that is not its share.
 * @property {string} [href]
 */

/** @typedef {{frame: FlameFrame, parent?: FlameNode, children: FlameNode[], button?: HTMLButtonElement}} FlameNode */

const FLAME_ROW = 20;
const FLAME_LEAST_WIDTH = 0.002;
const FLAME_HELP = "Callers are above their callees. Click or press Enter to zoom; the arrow keys move, and Escape resets.";

/** The root first, and each node after its parent. @param {FlameFrame[]} frames */
function flameTree(frames) {
  /** @type {FlameNode[]} */
  const nodes = [{ frame: { parent: -1, name: "all", share: 1, colour: codeColour("unknown") }, children: [] }];
  for (const frame of frames) {
    const node = { frame, parent: nodes[frame.parent + 1], children: [] };
    node.parent.children.push(node);
    nodes.push(node);
  }
  for (const node of nodes) node.children.sort((a, b) => b.frame.share - a.frame.share);
  return nodes;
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

/** The frames of these names that lie under no other, so that no sample counts twice.
 * @param {FlameNode} root @param {Set<string>} names */
function outermostFrames(root, names) {
  const found = [];
  for (let level = root.children; level.length > 0;) {
    for (const node of level) if (names.has(node.frame.name)) found.push(node);
    level = level.flatMap((node) => (names.has(node.frame.name) ? [] : node.children));
  }
  return found;
}

/** @param {FlameNode} root @param {Set<string>} names @param {Map<string, number>} [totals] */
function flameSearchText(root, names, totals) {
  if (names.size === 0) return "Nothing matches.";
  const sum = (/** @type {FlameNode[]} */ nodes) => nodes.reduce((all, node) => all + node.frame.share, 0);
  const found = outermostFrames(root, names);
  const share = Math.max(sum(found), extent(Array.from(names, (name) => totals?.get(name) ?? 0))[1]);
  const unseen = share - sum(found.filter((node) => node.button));
  const subject = names.size === 1 ? `${[...names][0]}:` : `${figure(names.size)} methods:${totals ? " at least" : ""}`;
  return `${subject} ${percent(share)} with callees${unseen >= 0.0005 ? `, of which ${percent(unseen)} in frames not drawn` : ""}.`;
}

/**
 * @param {FlameFrame[]} frames Those too small to draw as well, since a search counts them.
 * @param {Map<string, number>} [totals] If some frames had to be left out: each name's share with its callees.
 * @param {number} [start] The frame to open on.
 */
function flameGraph(frames, totals, start = -1) {
  const nodes = flameTree(frames);
  const [root] = nodes;
  const allNames = [...new Set(totals?.keys() ?? frames.map(({ name }) => name))];
  const graph = h("div", { class: "flame" });
  const found = h("span", { class: "found", "aria-live": "polite" });
  const caption = h("p", { "aria-live": "polite" });
  const box = searchBox("Search", markMatches);
  const reset = h("button", { click: () => zoomAndFocus(root) }, "Reset zoom");
  /** @type {FlameNode[]} */
  let drawn = [];
  let rows = 0;

  function markMatches() {
    const searching = box.value.trim() !== "";
    const names = new Set(searching ? search(allNames, String, box.value) : []);
    graph.classList.toggle("searching", searching);
    for (const node of drawn) node.button?.classList.toggle("match", node !== root && names.has(node.frame.name));
    found.textContent = searching ? flameSearchText(root, names, totals) : "";
  }

  /** @param {FlameNode} node @param {number} left @param {number} width @param {number} depth */
  function drawFrame(node, left, width, depth) {
    const { name, label = name, share, detail = percent(share), colour } = node.frame;
    node.button = h("button", {
      title: `${name}: ${detail}`, "aria-label": `${name}: ${detail}`, tabindex: -1,
      style: `left:${100 * left}%;width:${100 * width}%;top:${depth * FLAME_ROW}px;background:${colour}`,
      click: () => zoomAndFocus(node),
      keydown: (/** @type {KeyboardEvent} */ event) => {
        if (event.key === "Escape") zoomAndFocus(root);
        if (event.key.startsWith("Arrow") && !event.altKey) event.preventDefault();
        flameNeighbour(node, event.key)?.button?.focus();
      },
    }, width > 0.02 && label);
    graph.append(node.button);
    drawn.push(node);
    rows = Math.max(rows, depth + 1);
  }

  /** @param {FlameNode} node @param {number} left @param {number} width @param {number} depth */
  function drawBelow(node, left, width, depth) {
    for (const child of node.children) {
      const own = width * child.frame.share / node.frame.share;
      if (!(own >= FLAME_LEAST_WIDTH)) break;
      drawFrame(child, left, own, depth);
      drawBelow(child, left, own, depth + 1);
      left += own;
    }
  }

  /** @param {FlameNode} focus */
  function zoom(focus) {
    graph.replaceChildren();
    for (const node of drawn) node.button = undefined;
    [drawn, rows] = [[], 0];
    const path = [focus];
    while (path[0].parent) path.unshift(path[0].parent);
    path.forEach((node, depth) => drawFrame(node, 0, 1, depth));
    drawBelow(focus, 0, 1, path.length);
    if (focus.button) focus.button.tabIndex = 0;
    graph.style.height = `${rows * FLAME_ROW}px`;
    const { name, href, share, detail = percent(share) } = focus.frame;
    refill(caption, focus !== root && ["Zoomed to ", href ? h("a", { href }, name) : name, `: ${detail}`]);
    reset.disabled = focus === root;
    markMatches();
  }

  /** @param {FlameNode} focus */
  function zoomAndFocus(focus) {
    zoom(focus);
    focus.button?.focus();
  }

  zoom(nodes[start + 1]);
  return h("div", {}, h("div", { class: "controls" }, box, reset, found), caption, h("div", { class: "flame-window" }, graph));
}
