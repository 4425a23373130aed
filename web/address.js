// The address's fragment says what a page shows. Every choice is a link, so each can be sent to
// someone else, and Back undoes it.

/** @param {Record<string, string | number | undefined>} place */
function address(place) {
  const given = Object.entries(place).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

/** Gives things of one name a key each: `Name`, `Name~2`. @param {string[]} names */
function uniqueKeys(names) {
  /** @type {Map<string, number>} */
  const uses = new Map();
  return names.map((name) => {
    const count = (uses.get(name) ?? 0) + 1;
    uses.set(name, count);
    return count === 1 ? name : `${name}~${count}`;
  });
}

/** Says at the top of the page that the address names nothing in it. @param {string} what */
function addressFault(what) {
  const notice = h("p", { class: "doubts fault", role: "alert", tabindex: -1 }, `This page has no ${what}.`);
  document.querySelector("main")?.prepend(notice);
  return notice;
}

/** @param {string} href */
function visit(href) {
  if (href === (location.hash || "#")) history.replaceState(null, "");
  else history.pushState(null, "", href);
  window.dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * Calls back now, and whenever the address changes. The page goes to the element that `show` returns,
 * unless the reader has been at this address, for then the browser returns to where they were.
 * @param {(place: URLSearchParams) => HTMLElement | null | undefined | void} show
 */
function followAddress(show) {
  const update = () => {
    document.querySelector(".fault")?.remove();
    const target = show(new URLSearchParams(location.hash.slice(1)));
    if (target && !history.state) goTo(target);
    history.replaceState("seen", "");
  };
  window.addEventListener("popstate", update);
  document.addEventListener("click", (event) => {
    const href = event.target instanceof Element && event.target.closest("a[href^='#']")?.getAttribute("href");
    if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(href);
    const redrawn = document.activeElement === document.body && document.querySelector(`main a[href="${CSS.escape(href)}"]`);
    if (redrawn instanceof HTMLElement) redrawn.focus({ preventScroll: true });
  });
  update();
}

/** A row of choices. @param {string} label @param {[content: Child | Child[], href: string, current: boolean][]} choices */
function tabs(label, choices) {
  return h("div", { class: "controls tabs", role: "group", "aria-label": label },
    choices.map(([content, href, current]) => h("a", { href, "aria-current": current ? "true" : undefined }, content)));
}

/** @param {string} text */
function backLink(text) {
  return h("p", {}, h("a", { href: "#" }, `← ${text}`));
}
