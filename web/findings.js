// The findings of `explain`, as a list at the top of a page and as marks in a listing.

/** @param {Finding} finding */
function findingText({ certainty, text }) {
  return certainty === "likely" ? `Likely: ${text}` : text;
}

/** @param {Finding} finding @param {Child} place */
function findingItem(finding, place) {
  return h("li", {}, h("span", { class: "worse" }, percent(finding.share)),
    h("div", {}, h("div", {}, place, " ", finding.source && h("code", {}, finding.source.split("\n")[0]),
      " ", h("span", { class: "faint" }, finding.kind)),
    h("div", {}, findingText(finding), finding.evidence && h("span", { class: "faint" }, ` ${finding.evidence}`)),
    h("div", {}, h("span", { class: "better" }, "Try: "), finding.remedy)));
}

/** @param {ExplainDocument} explanation @param {(finding: Finding, number: number, text: string) => Child} linkTo */
function findingSection({ findings }, linkTo) {
  /** @param {boolean} matters */
  const items = (matters) => findings.flatMap((finding, i) => (finding.matters !== matters ? [] : [
    findingItem(finding, linkTo(finding, i + 1,
      finding.file ? `${baseName(finding.file)}:${finding.line}` : finding.method ?? "The whole program"))]));
  const [large, small] = [items(true), items(false)];
  return findings.length > 0 && section("Findings", "Shares are of the whole program, and count what the line calls.",
    h("ul", { class: "findings" }, large),
    small.length > 0 && h("details", {}, h("summary", {}, `${small.length} smaller`), h("ul", { class: "findings" }, small)));
}

/** @param {Finding[]} findings */
function findingMarks(findings) {
  return findings.map((finding) => h("span", { class: "finding worse", title: `${findingText(finding)} Try: ${finding.remedy}` },
    `◀ ${finding.kind} ${percent(finding.share)}`));
}
