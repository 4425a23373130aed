// A confirmed winner: what it gains, what it changes, and the patch that keeps it.

/** @param {MethodRatio} row @returns {Ratio} */
function methodRatio({ method_ratio: ratio, method_ratio_low: low, method_ratio_high: high }) {
  return { ratio, ratio_low: low, ratio_high: high };
}

/** @param {string} diff */
function patchView(diff) {
  /** @param {string} line */
  const style = (line) => (/^(?:diff |--- |\+\+\+ |@@ )/.test(line) ? "faint" : { "+": "added", "-": "removed" }[line[0]]);
  return h("pre", { class: "patch", tabindex: 0, role: "group", "aria-label": "Patch" },
    diff.split(/(?<=\n)/).map((line) => h("span", { class: style(line) }, line)));
}

/** @param {PatchChange} change */
function patchChangeItem({ change, file, line, text, note }) {
  return h("li", {}, h("strong", {}, change),
    text && h("div", {}, file && line !== null && [h("code", { title: file }, `${baseName(file)}:${line}`), ": "], prose(text)),
    note && h("div", { class: "faint" }, prose(note)));
}

/** @param {Benchmark} benchmark */
function patchPanel({ id, best: { patch } }) {
  if (!patch?.diff) return null;
  const download = `data:text/x-diff;charset=utf-8,${encodeURIComponent(patch.diff)}`;
  return [patchView(patch.diff),
    h("p", {}, !patch.complete && h("span", { class: "worse" }, "This is only a part of the winner, and was not measured alone. "),
      h("a", { href: download, download: "winner.patch" }, "Save the patch"),
      prose(`, or write it with \`jitscope show --id ${id} --patch FILE\`. Apply it with \`git apply\` in `), h("code", {}, patch.root), ".")];
}

/** @param {Benchmark} benchmark */
function winnerPanel(benchmark) {
  const { best, goal } = benchmark;
  const changes = best.patch?.changes ?? best.changes.map((change) => ({ change, file: null, line: null, text: null, note: null }));
  return h("div", { class: "winner" },
    h("p", {}, h("span", { class: "better" }, ratioText(best)), goal === "size" ? " the code size" : " the whole time",
      best.joint ? ", together with the other methods' winners." : ".",
      best.kept === false && h("span", { class: "worse" }, " It is not confirmed together with the best, and is in no plan."),
      best.method_ratio !== null && ` In the search, the method itself took ${ratioText(methodRatio(best))}.`),
    h("ul", {}, changes.map(patchChangeItem)), patchPanel(benchmark));
}
