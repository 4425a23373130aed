// Building blocks for every page. The scripts in this folder are joined into one, in one scope.
// Users' text reaches the page only as text nodes and attribute values, never as markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | undefined | ((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes Functions listen to the event of their name.
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function s(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} element @param {(Child | Child[])[]} children */
function refill(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

/**
 * The page's data comes in named parts, each parsed only when it is asked for.
 * @param {string} name
 * @returns {any[]}
 */
function parts(name) {
  const found = document.querySelectorAll(`script[data-part="${name}"]`);
  return Array.from(found, (script) => JSON.parse(script.textContent ?? ""));
}

/** A sentence, with what it has in backticks set as code. The one in List`1 is part of a name. @param {string} text */
function prose(text) {
  return text.split(/(?<![\w`])`([^`]+)`(?!\w)/).map((part, i) => (i % 2 ? h("code", {}, part) : part));
}

/** @param {string} title @param {string | null} explanation @param {(Child | Child[])[]} children */
function section(title, explanation, ...children) {
  return h("section", { tabindex: -1 }, h("h2", {}, title),
    explanation && h("p", { class: "faint" }, prose(explanation)), ...children);
}

/** @param {HTMLElement} target */
function goTo(target) {
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

/** Shows these as the whole page, and lists its sections at the top. @param {Child[]} children */
function showPage(...children) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  refill(main, children);
  document.title = `${main.querySelector("h1")?.textContent} - jitscope`;
  refill(/** @type {HTMLElement} */ (document.querySelector("nav")),
    Array.from(main.querySelectorAll("section"), (target) =>
      h("button", { click: () => goTo(target) }, target.querySelector("h2")?.textContent)));
}

const DOUBTS_IN_SIGHT = 2;

/** A long list is folded, or it would push the answer off the screen. @param {string[]} doubts */
function doubtList(doubts) {
  const items = Array.from(new Set(doubts), (doubt) => h("li", {}, prose(doubt)));
  const folded = items.length > DOUBTS_IN_SIGHT + 1 ? items.splice(DOUBTS_IN_SIGHT) : [];
  return items.length > 0 && h("div", { class: "doubts", role: "note", "aria-label": "Doubts" }, h("ul", {}, items),
    folded.length > 0 && h("details", {}, h("summary", {}, `${folded.length} more`), h("ul", {}, folded)));
}

/** For an overview: the doubts that all its results have, and a count of those with others. @param {{doubts: string[]}[]} results */
function sharedDoubts(results) {
  const shared = results[0]?.doubts.filter((doubt) => results.every(({ doubts }) => doubts.includes(doubt))) ?? [];
  const count = results.filter(({ doubts }) => doubts.length > shared.length).length;
  return count ? [...shared, `There are doubts about ${count} of these results. Open one to read them.`] : shared;
}

/** How each page begins. @param {string} conclusion @param {string[]} doubts @param {Child[]} facts @param {string} [more] */
function lead(conclusion, doubts, facts, more) {
  return h("div", {}, h("h1", { class: conclusion.length > 150 ? "long" : undefined }, prose(conclusion)), more && h("p", {}, prose(more)),
    h("p", { class: "faint facts" }, facts.filter(Boolean).flatMap((fact, i) => [i > 0 && " · ", fact])), doubtList(doubts));
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share */
function percent(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.001 ? 2 : 1)}%`;
}

/** @param {number | null} value */
function figure(value) {
  return value === null ? "" : value.toLocaleString("en", Math.abs(value) >= 1000
    ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
}

// Numbers, durations, sizes and ratios are spelt as in the terminal (src/stats/spell.h).

/** @param {number} value */
function threeDigits(value) {
  const whole = Math.floor(Math.log10(Math.abs(value) / 0.9995));
  return value.toFixed(value ? Math.min(Math.max(2 - whole, 0), 9) : 0);
}

/** @param {number} value @param {string[]} units each 1000 of the one before @returns {string} */
function scaled(value, [unit, ...larger]) {
  return larger.length && Math.abs(value) >= 999.5 ? scaled(value / 1000, larger) : `${threeDigits(value)} ${unit}`;
}

/** @param {number} seconds */
function durationText(seconds) {
  return !seconds ? "0 s" : Math.abs(seconds) < 0.9995 ? scaled(seconds * 1e9, ["ns", "us", "ms"]) : `${seconds.toFixed(2)} s`;
}

/** @param {number} bytes */
function sizeText(bytes) {
  return Math.abs(bytes) < 1e5 ? `${bytes.toFixed(0)} bytes` : scaled(bytes / 1000, ["kB", "MB", "GB"]);
}

/** @param {string | null} path */
function baseName(path) {
  return path?.split(/[/\\]/).pop() ?? "";
}

/** @param {number[]} values @returns {[number, number]} */
function extent(values) {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}
