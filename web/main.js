// Draws the kind of page that the data asks for.

/** @type {Record<string, () => void>} */
const PAGES = {
  profile: profilePage, phases: profilePage, explain: profilePage, compare: comparePage, explore: explorePage,
  diff: diffPage,
};

document.getElementById("theme")?.addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  focusSearchBox();
});

PAGES[parts("page")[0]]();
