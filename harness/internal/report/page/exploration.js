// @ts-check

/**
 * How each outcome of a plan is shown in the map.
 * @type {Record<string, {sign: string, look: string}>}
 */
const outcomes = {
  failed: { sign: "✗", look: "fail" },
  "failed, known": { sign: "≈", look: "known" },
  passed: { sign: "✓", look: "pass" },
  excused: { sign: "~", look: "pass" },
  "never fired": { sign: "∅", look: "unfired" },
  inconclusive: { sign: "?", look: "inconclusive" },
  untried: { sign: "·", look: "untried" },
};

/** @type {(flaw: Flaw) => boolean} */
const isNewFlaw = (flaw) => waysOf(flaw).some((way) => way.trial.findings.some((finding) => !finding.knownFrom && (way.ids ?? [finding.id]).includes(finding.id)));

/** @type {(flaw: Flaw) => Flaw[]} */
const waysOf = (flaw) => [flaw, ...(flaw.also ?? [])];

/** @type {() => Flaw[]} */
const allFlaws = () => (run.exploration?.flaws ?? []).flatMap(waysOf);

/**
 * @param {Exploration} explored
 * @returns {HTMLElement[]}
 */
function newFindings(explored) {
  const flaws = explored.flaws.filter(isNewFlaw);
  // A run that was cut short can have failures that were not shrunk, or not confirmed.
  const told = new Set(flaws.flatMap(waysOf).flatMap((flaw) => flaw.trial.findings.map((finding) => finding.id)));
  const isUntold = (/** @type {Finding} */ finding) => !finding.knownFrom && !told.has(finding.id);
  const unshrunk = troubleBoxes(run.trials.filter((trial) => trial.faults && trial.verdict === "fail" && trial.findings.some(isUntold)));
  const unconfirmed = run.trials.filter((trial) => explored.unconfirmed?.includes(trial.faults ?? "")).flatMap((trial) => troubleBoxes([trial]));
  const count = flaws.length + unshrunk.length;
  const nothing = explored.doubts?.length || unconfirmed.length ? "Nothing was confirmed" : run.known ? "Nothing new was found" : "Nothing was found";
  const heading = count ? counted(count, run.known ? "new finding" : "finding") : nothing;
  const warnings = condensed(explored.warnings ?? []).map((warning) => make("div", { class: "box inconclusive" },
    ...warningLines([warning]), ...collapsed("Plans in which it showed", warning.plans)));
  const left = explored.untried.length ? [make("p", {}, `The budget left ${counted(explored.untried.length, "plan")} untried.`)] : [];
  return [make("h2", {}, heading), ...flaws.map((flaw) => flawBox(flaw, "fail")), ...unshrunk, ...remarks("not settled", explored.doubts), ...unconfirmed, ...left,
    ...(warnings.length ? [make("h2", {}, counted(warnings.length, "warning")), ...warnings] : [])];
}

/**
 * @param {Flaw} flaw
 * @param {string} look
 */
function flawBox(flaw, look) {
  return make("div", { class: "box " + look }, ...waysOf(flaw).flatMap((way) => [
    make("h3", {}, make("a", { href: linkTo(way.trial) }, titleOf(way.trial))),
    ...(way.summary ? [make("p", {}, way.summary, way.runs ? ` It showed in ${way.showed} of ${way.runs} runs.` : "")] : []),
    ...findingLines(way.trial.findings), scenarioLine(way), ...againLine(way.trial),
    ...collapsed("Plans in which it showed", way.plans ?? [])]));
}

/**
 * Returns the findings that were given as known: those that showed, and then the others.
 * @returns {HTMLElement[]}
 */
function knownFindings() {
  const flaws = run.exploration?.flaws.filter((flaw) => !isNewFlaw(flaw)) ?? [];
  const inFlaws = flaws.flatMap(waysOf).flatMap((flaw) => flaw.trial.findings.map((finding) => finding.id));
  const shown = (run.known ?? []).filter((known) => known.shown && !inFlaws.includes(known.id));
  const boxes = flaws.map((flaw) => flawBox(flaw, "known"));
  for (const [dir, together] of Map.groupBy(run.exploration ? shown : [], (known) => known.dir)) {
    const trial = [...run.trials, ...allFlaws().map((flaw) => flaw.trial)].find((each) => each.dir === dir);
    if (!trial) continue;
    boxes.push(make("div", { class: "box known" },
      make("h3", {}, make("a", { href: linkTo(trial) }, titleOf(trial))),
      ...findingLines(trial.findings.filter((finding) => finding.knownFrom)),
      ...[...new Set(together.map((known) => known.from))].map((from) => copyable("known from", from)), ...againLine(trial)));
  }
  const absent = (run.known ?? []).filter((known) => !known.shown).map((known) => labelled(known.id, known.from));
  const absentHeading = "Findings that are " + run.absentKnown;
  return [...(boxes.length ? [make("h2", {}, "Known findings"), ...boxes] : []), ...(absent.length ? [make("h2", {}, absentHeading), ...absent] : [])];
}

/**
 * Returns the map of dependencies by kinds of fault, with one cell for each plan, and the failures at the top.
 * @param {Plan[]} plans
 * @returns {HTMLElement[]}
 */
function coverageMap(plans) {
  const trials = new Map(run.trials.map((trial) => [trial.faults, trial]));
  const kindOf = (/** @type {Plan} */ plan) => plan.kind.split(",")[0];
  const outcomeOf = (/** @type {Plan} */ plan) => {
    const trial = trials.get(plan.faults);
    return trial && isKnown(trial) ? "failed, known" : plan.outcome;
  };
  const planCell = (/** @type {Plan} */ plan) => {
    const { sign, look } = outcomes[outcomeOf(plan)] ?? outcomes.inconclusive;
    const label = `${plan.faults}: ${outcomeOf(plan)}`;
    const attributes = { class: "cell " + look, title: label, "aria-label": label };
    const trial = trials.get(plan.faults);
    return trial ? make("a", { ...attributes, href: linkTo(trial) }, sign) : make("span", { ...attributes, role: "img" }, sign);
  };
  const rank = (/** @type {Plan[]} */ own) => Math.min(2, ...own.map((plan) => Object.keys(outcomes).indexOf(outcomeOf(plan))));
  const kinds = [...new Set(plans.map(kindOf))];
  const byDependency = [...Map.groupBy(plans, (plan) => plan.dependency)].sort(([a, ownA], [b, ownB]) => rank(ownA) - rank(ownB) || a.localeCompare(b));
  const rows = byDependency.map(([dependency, own]) => [dependency, ...kinds.map((kind) => {
    const cells = own.filter((plan) => kindOf(plan) === kind).map(planCell);
    return cells.length ? make("span", {}, ...cells) : "";
  })]);
  const legend = Object.entries(outcomes).map(([name, { sign, look }]) => make("span", {}, make("span", { class: "cell " + look }, sign), name));
  return [make("h2", {}, "What was tried"), make("div", { class: "controls" }, ...legend), make("div", { id: "map" }, table(["dependency", ...kinds], rows))];
}

/**
 * @param {Exploration} explored
 * @returns {HTMLElement[]}
 */
function coverage(explored) {
  const counts = (/** @type {Coverage} */ line) => [line.passed - (line.excused ?? 0), line.excused ?? 0, line.failed, line.inconclusive, line.planned - line.passed - line.failed - line.inconclusive];
  const rows = explored.coverage.map((line) => [line.kind, ...counts(line).map((count) => (count ? String(count) : ""))]);
  const mapped = new Set(explored.plans?.map((plan) => plan.faults));
  const others = run.trials.filter((trial) => trial.faults && !mapped.has(trial.faults)).sort((a, b) => gravityOf(a) - gravityOf(b));
  const list = make("details", {}, make("summary", {}, `${mapped.size ? "Pairs and orders" : "Plans"} (${others.length})`));
  for (const trial of others) list.append(make("p", {}, cell(trial, standings[standingOf(trial)].sign), " " + trial.faults));
  return [
    ...(explored.plans?.length ? coverageMap(explored.plans) : []),
    make("h2", {}, "Plans by kind"), table(["kind of plan", "passed", "excused", "failed", "inconclusive", "untried"], rows),
    ...(others.length ? [list] : []),
    ...collapsed("What the programs depend on", explored.dependencies), ...collapsed("Untried", explored.untried),
    ...collapsed("Not compared, since it differs between clean runs", explored.leftOut ?? []), ...collapsed("Notes", explored.notes ?? []),
  ];
}
