// @ts-check

// The address holds all that is shown, so that a link brings the same view back.

/** @type {() => URLSearchParams} */
const address = () => new URLSearchParams(location.hash.slice(1));

/** @type {(trial: Trial) => string} */
const keyOf = (trial) => trial.dir || titleOf(trial);

/** @type {(trial: Trial) => string} */
const linkTo = (trial) => "#trial=" + encodeURIComponent(keyOf(trial));

/** Browsers limit how often the address may change, and a drag changes it with each pixel. */
let pendingAddress = 0;

/**
 * Puts a trial's view into the address, without a new step in the history. An empty value is left out.
 * @param {Record<string, string>} view
 */
function remember(view) {
  const trial = address().get("trial");
  clearTimeout(pendingAddress);
  pendingAddress = setTimeout(() => {
    pendingAddress = 0;
    if (!trial || address().get("trial") !== trial) return;
    const values = Object.entries({ trial, ...view }).filter(([, value]) => value);
    history.replaceState("seen", "", "#" + new URLSearchParams(values));
  }, 150);
}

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
