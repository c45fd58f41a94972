// @ts-check

// The address holds all that is shown, so that a link brings the same view back.

/** @type {() => URLSearchParams} */
const address = () => new URLSearchParams(location.hash.slice(1));

/** @typedef {Pick<Trial, "dir" | "scenario" | "seed" | "faults">} Named */

/** @type {(trial: Named) => string} */
const keyOf = (trial) => trial.dir || titleOf(trial);

/** @type {(trial: Named, view?: Record<string, string>) => string} */
const linkTo = (trial, view = {}) => "#" + new URLSearchParams({ trial: keyOf(trial), ...view });

/** Browsers limit how often the address may change, and a drag changes it with each pixel. */
let pendingAddress = "";
let addressTimer = 0;

/**
 * Puts the present view into the address, without a new step in the history. An empty value is left out.
 * @param {Record<string, string>} view
 */
function remember(view) {
  const values = Object.entries({ trial: address().get("trial") ?? "", at: address().get("at") ?? "", ...view }).filter(([, value]) => value);
  forgetAddress();
  pendingAddress = "#" + (String(new URLSearchParams(values)) || "run");
  addressTimer = setTimeout(writeAddress, 150);
}

function writeAddress() {
  if (pendingAddress && history.state === entry) history.replaceState(entry, "", pendingAddress);
  forgetAddress();
}

function forgetAddress() {
  clearTimeout(addressTimer);
  pendingAddress = "";
}

// A click may follow a link, and Back has to find the view as it was left.
addEventListener("click", (event) => event.target instanceof Element && event.target.closest("a") && writeAddress(), { capture: true });

/**
 * Returns the path of a file beside the page, wherever that has been unpacked. A page from a server knows no path.
 * @param {string} relative
 * @returns {string}
 */
function pathOf(relative) {
  if (location.protocol !== "file:") return relative;
  const encoded = relative.split("/").map(encodeURIComponent).join("/");
  return decodeURIComponent(new URL(encoded, location.href).pathname);
}

/** @type {(word: string) => string} */
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

/**
 * Returns the command that runs a trial again. One that replays its folder gets the folder's place on this machine.
 * @param {{again: string, dir: string}} trial
 * @returns {string}
 */
function commandOf({ again, dir }) {
  if (location.protocol !== "file:" || !dir) return again;
  return again.replace(/^tardy replay (?:'[^']*'|"'"|[^\s'"])+/, () => "tardy replay " + quoted(pathOf(dir)));
}
