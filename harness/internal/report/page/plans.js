// @ts-check

// An exploration's plans, with what the page needs to know of each.

/**
 * How each outcome of a plan is shown, the gravest first.
 * @type {Record<string, {sign: string, look: string, means: string}>}
 */
const outcomes = {
  failed: { sign: "✗", look: "fail", means: "A judge found something, and that was confirmed." },
  "failed, known": { sign: "≈", look: "known", means: "It has only findings that were given as known." },
  inconclusive: { sign: "?", look: "inconclusive", means: "The trial proved nothing, or its failure did not come back." },
  warned: { sign: "!", look: "warned", means: "It passed, with something that --strict makes a finding." },
  excused: { sign: "~", look: "excused", means: "A gate did not succeed, and was right not to." },
  passed: { sign: "✓", look: "pass", means: "It passed in a trial of its own." },
  "passed in a pool": { sign: "✓", look: "pooled", means: "It was screened with other faults in one trial, which passed." },
  "left out": { sign: "=", look: "same", means: "It is the same as another plan, which stands for it." },
  "never fired": { sign: "∅", look: "unfired", means: "No program ran into the fault." },
  untried: { sign: "·", look: "untried", means: "The budget had no time for it." },
};

/**
 * What happens to the operators in each life.
 * @type {Record<string, string>}
 */
const lives = {
  install: "the scenario as it is written",
  restart: "an operator or the API server restarts",
  change: "the sample is changed, and changed back",
  delete: "the sample is deleted",
  recreate: "the sample is deleted and applied again",
  damage: "something that an operator made is deleted or overwritten",
  upgrade: "the operators get new pods",
  uninstall: "the release is removed and installed again",
  test: "one of your own tests runs",
};

/**
 * Splits explore's description of a plan, which begins with the label of its life unless that is the install.
 * A test's name may have colons of its own.
 * @param {string} faults
 * @returns {{life: string, label: string, fault: string}}
 */
function lifeOf(faults) {
  const [, label, life, fault] = faults.match(/^((\w+).*): (.*)$/s) ?? [];
  return Object.hasOwn(lives, life) ? { life, label, fault } : { life: "install", label: "", fault: faults };
}

/**
 * The kinds of fault in the other lives, by how a description begins. Only the install's plans have their kind recorded.
 * @type {[RegExp, string][]}
 */
const kindsInLives = [
  [/^kill after/, "kill after a write"], [/^kill/, "kill"], [/^reject (get|list)/, "rejected read"], [/^reject/, "rejected write"],
  [/^lose/, "lost reply"], [/^stale/, "stale watch"], [/^hold/, "held write"], [/^lingers/, "slow deletion"], [/^rewind/, "restart with an old view"],
];

/** @typedef {Plan & {life: string, label: string, fault: string, trial?: Trial}} Tried */

/**
 * Returns every plan once: those with one fault, and then the pairs and orders.
 * @param {Exploration} explored
 * @returns {Tried[]}
 */
function plansOf(explored) {
  // Of a plan that ran on several nights, the gravest trial stands for it.
  const trials = new Map(run.trials.filter((trial) => trial.faults).sort((a, b) => gravityOf(b) - gravityOf(a)).map((trial) => [trial.faults ?? "", trial]));
  const listed = new Map((explored.plans ?? []).map((plan) => [plan.faults, plan]));
  for (const faults of [...trials.keys(), ...explored.untried]) {
    const verdict = trials.get(faults)?.verdict;
    const outcome = !verdict ? "untried" : verdict === "pass" ? "passed" : verdict === "fail" ? "failed" : "inconclusive";
    if (!listed.has(faults)) listed.set(faults, { faults, kind: explored.plans ? "pair or order" : "any fault", dependency: "several", outcome });
  }
  return [...listed.values()].map((plan) => {
    const { life, label, fault } = lifeOf(plan.faults);
    const trial = trials.get(plan.faults);
    const kind = plan.kind.startsWith("life: ") ? (kindsInLives.find(([begins]) => begins.test(fault))?.[1] ?? fault.split(" ")[0]) : plan.kind.split(",")[0];
    return { ...plan, life, label, fault, trial, kind, outcome: outcomeOf(plan, trial) };
  });
}

/**
 * @param {Plan} plan
 * @param {Trial | undefined} trial
 * @returns {string}
 */
function outcomeOf(plan, trial) {
  if (trial && isKnown(trial)) return "failed, known";
  if (plan.outcome !== "passed") return plan.outcome in outcomes ? plan.outcome : "inconclusive";
  if (trial?.excused) return "excused";
  if (trial?.warnings?.length) return "warned";
  return plan.how === "pooled" ? "passed in a pool" : "passed";
}

/**
 * Returns why the gates of an excused plan were right not to succeed. An exploration has that among its notes.
 * @param {Trial | undefined} trial
 * @returns {string[]}
 */
function excusesOf(trial) {
  const start = trial?.faults + ": ";
  return trial?.excused ? (run.exploration?.notes ?? []).filter((note) => note.startsWith(start)).map((note) => note.slice(start.length)) : [];
}

/** @type {(dir: string) => Plan[]} */
const plansInPool = (dir) => (run.exploration?.plans ?? []).filter((plan) => plan.pool === dir);

/**
 * Returns a pool's trial, which is not among the result's.
 * @param {string} dir
 * @returns {Trial | undefined}
 */
function poolTrial(dir) {
  const count = plansInPool(dir).length;
  const faults = `${counted(count, "plan")} screened in one trial`;
  if (count === 0) return undefined;
  return { scenario: run.trials[0]?.scenario ?? "explore", faults, dir, seed: 0, verdict: "pass", isPool: true, durationMs: 0, findings: [], again: "tardy replay " + quoted(dir) };
}
