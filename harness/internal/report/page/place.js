// @ts-check

// What the address does not hold of a view is kept here, for Back and Forward to bring back.

/** @typedef {{scroll: number, open: string[], focus: string | null | undefined}} Place */

/**
 * By the id that each entry of the browser's history has as its state.
 * @type {Map<number, Place>}
 */
const places = new Map();
let entry = 0;
history.scrollRestoration = "manual";

const newEntry = () => 1 + Math.random();

/** @type {(details: HTMLDetailsElement) => string} */
const nameOf = (details) => details.dataset.name ?? `${details.closest(".box")?.firstChild?.textContent} ${details.firstChild?.textContent}`;

/**
 * Notes the place in the view that is being left, and returns that in the one that comes, if the user has been there.
 * @returns {Place | undefined}
 */
function changePlace() {
  const open = [...document.querySelectorAll("details")].filter((details) => details.open).map(nameOf);
  places.set(entry, { scroll: scrollY, open, focus: document.activeElement?.getAttribute("href") });
  forgetAddress();
  entry = history.state ?? newEntry();
  history.replaceState(entry, "");
  return places.get(entry);
}

/**
 * Goes to the place. Without one it goes to the top, or to the part that the address names.
 * @param {Place | undefined} place
 */
function restore(place) {
  if (!place) {
    scrollTo(0, 0);
    document.getElementById(address().get("at") ?? "")?.scrollIntoView();
    return;
  }
  for (const details of document.querySelectorAll("details")) {
    details.open = place.open.includes(nameOf(details));
    details.dispatchEvent(new Event("toggle")); // the browser's own comes later, and the content is needed to scroll
  }
  [...document.querySelectorAll("a")].find((link) => link.getAttribute("href") === place.focus)?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}
