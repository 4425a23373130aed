// Draws the kind of page that the data asks for.

/** @type {Record<string, () => void>} */
const PAGES = {
  profile: profilePage, phases: profilePage, explain: profilePage, compare: comparePage, explore: explorePage,
};

document.getElementById("theme")?.addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});

document.addEventListener("keydown", (event) => {
  const filter = document.querySelector("input[type=search]");
  if (event.key !== "/" || event.target instanceof HTMLInputElement || !(filter instanceof HTMLElement)) return;
  event.preventDefault();
  filter.focus();
});

PAGES[parts("page")[0]]();
