// @ts-check

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(time: string) => string} */
const moment = (time) => time.slice(0, 19).replace("T", " ") + " UTC";

/**
 * Writes a length of time as the terminal does, such as 0.52s or 25m02s.
 * @param {number} seconds
 * @param {number} decimals
 * @returns {string}
 */
function duration(seconds, decimals) {
  if (seconds < 120) return seconds.toFixed(decimals) + "s";
  const whole = Math.floor(seconds);
  const padded = (/** @type {number} */ part) => String(Math.floor(part) % 60).padStart(2, "0");
  if (whole < 3600) return `${Math.floor(whole / 60)}m${padded(whole)}s`;
  return `${Math.floor(whole / 3600)}h${padded(whole / 60)}m${padded(whole)}s`;
}

/** @type {(at: number) => HTMLElement} */
const clock = (at) => make("span", { class: "time" }, duration(at, 2));

/**
 * Reports whether the clock jumped in the trial. One on the skipping clock that never idled ran as on the real one.
 * @type {(trial: Trial) => boolean}
 */
const skipped = (trial) => (trial.clockMs ?? 0) > trial.durationMs + 1000;

/** @param {Trial} trial */
function took(trial) {
  const real = trial.durationMs ? duration(trial.durationMs / 1000, 1) : "";
  return skipped(trial) ? `${duration((trial.clockMs ?? 0) / 1000, 1)} on the skipping clock, which took ${real}` : real;
}

/** @type {(trial: Named) => string} */
const titleOf = (trial) => (trial.faults ? `${trial.scenario}: ${trial.faults}` : `${trial.scenario}, seed ${trial.seed}`);

/** @type {(trial: Trial) => string} */
const variablesOf = (trial) => Object.entries(trial.vars ?? {}).map(([name, value]) => `${name}=${value}`).join(" ");

/** @type {(trial: Trial) => string} */
const clusterOf = (trial) => [trial.cluster, trial.kubernetes].filter(Boolean).join(" ");

/** @type {(trial: Trial) => boolean} */
const isKnown = (trial) => trial.findings.length > 0 && (trial.verdict === "pass" || trial.findings.every((finding) => finding.knownFrom));

/**
 * Returns the verdict, or "known" for a trial whose findings are all let through.
 * @type {(trial: Trial) => string}
 */
const standingOf = (trial) => (isKnown(trial) ? "known" : trial.verdict);

/**
 * How each standing is shown, the gravest first.
 * @type {Record<string, {sign: string, count: string}>}
 */
const standings = {
  error: { sign: "!", count: "could not be run" },
  fail: { sign: "✗", count: "failed" },
  inconclusive: { sign: "?", count: "inconclusive" },
  known: { sign: "≈", count: "with a known failure" },
  pass: { sign: "✓", count: "passed" },
};

/** @type {(trial: Trial) => number} */
const gravityOf = (trial) => Object.keys(standings).indexOf(standingOf(trial));

/**
 * @param {Trial[]} trials
 * @returns {string}
 */
function totalsOf(trials) {
  const groups = Map.groupBy(trials, standingOf);
  const parts = Object.entries(standings).flatMap(([name, { count }]) => (groups.has(name) ? [`${groups.get(name)?.length} ${count}`] : []));
  return parts.join(", ") || "no trials";
}
