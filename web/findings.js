// The findings of `explain`, as a list at the top of a page and as marks in a listing.

/** @param {Finding} finding */
function findingText({ certainty, text }) {
  return certainty === "likely" ? `Likely: ${text}` : text;
}

/** What `explain --prove` measured. @param {Proof} proof */
function proofLine({ verdict, text }) {
  return h("div", { class: "proof" }, h("span", { class: verdict === "faster" ? "better" : "faint" },
    verdict === "untried" ? "Not measured: " : "Measured: "), prose(text));
}

/** @param {Finding} finding @param {string | undefined} href */
function findingItem(finding, href) {
  const place = finding.file ? `${baseName(finding.file)}:${finding.line}` : finding.method ?? "The whole program";
  return h("li", {}, h("span", { class: "worse" }, percent(finding.share)),
    h("div", {},
      h("div", { class: "where" }, h(href ? "a" : "span", { href, title: finding.method ?? undefined }, place),
        h("span", { class: "tag" }, finding.kind),
        finding.file && h("code", {}, finding.source?.split("\n")[0] ?? finding.method)),
      h("div", {}, prose(findingText(finding)), finding.evidence && h("span", { class: "faint" }, " ", prose(finding.evidence))),
      h("div", {}, h("span", { class: "better" }, "Try: "), prose(finding.remedy)),
      finding.proof && proofLine(finding.proof)));
}

/** @param {ExplainDocument} explanation @param {(finding: Finding, number: number) => string | undefined} addressOf */
function findingSection({ findings }, addressOf) {
  /** @param {boolean} matters */
  const items = (matters) => findings.flatMap((finding, i) =>
    (finding.matters === matters ? [findingItem(finding, addressOf(finding, i + 1))] : []));
  const [large, small] = [items(true), items(false)];
  return findings.length > 0 && section("Findings", "Shares are of the whole program, and count what the line calls.",
    h("ul", { class: "findings" }, large),
    small.length > 0 && h("details", {}, h("summary", {}, counted(small.length, "smaller finding")), h("ul", { class: "findings" }, small)));
}

/** @param {Finding[]} findings */
function findingMarks(findings) {
  return findings.length > 0 && h("span", { class: "finding worse" }, findings.map((finding) =>
    h("span", { title: `${findingText(finding)} Try: ${finding.remedy}` }, ` ◀ ${finding.kind} ${percent(finding.share)}`)));
}
