// @ts-check

/** @type {(flaw: Flaw) => boolean} */
const isNewFlaw = (flaw) => waysOf(flaw).some((way) => way.trial.findings.some((finding) => !finding.knownFrom && (way.ids ?? [finding.id]).includes(finding.id)));

/** @type {(flaw: Flaw) => Flaw[]} */
const waysOf = (flaw) => [flaw, ...(flaw.also ?? [])];

/**
 * All the fields in which one object differs are one matter.
 * @type {(finding: Finding) => string}
 */
const subjectOf = (finding) => (finding.rule === "differs" ? `${finding.object}` : finding.id);

/** @type {() => Flaw[]} */
const allFlaws = () => (run.exploration?.flaws ?? []).flatMap(waysOf);

/**
 * @param {Exploration} explored
 * @returns {HTMLElement[]}
 */
function newFindings(explored) {
  const flaws = explored.flaws.filter(isNewFlaw);
  // A run that was cut short can have failures that were not shrunk, or not confirmed.
  const told = new Set(flaws.flatMap(waysOf).flatMap((flaw) => flaw.trial.findings.map(subjectOf)));
  const isUntold = (/** @type {Finding} */ finding) => !finding.knownFrom && !told.has(subjectOf(finding));
  const unshrunk = troubleBoxes(run.trials.filter((trial) => trial.faults && trial.verdict === "fail" && trial.findings.some(isUntold)));
  const unconfirmed = run.trials.filter((trial) => explored.unconfirmed?.includes(trial.faults ?? "")).flatMap((trial) => troubleBoxes([trial]));
  const count = flaws.length + unshrunk.length;
  const nothing = explored.doubts?.length || unconfirmed.length ? "Nothing was confirmed" : run.known ? "Nothing new was found" : "Nothing was found";
  const heading = count ? counted(count, run.known ? "new finding" : "finding") : nothing;
  const warnings = condensed(explored.warnings ?? []).map((warning) => make("div", { class: "box inconclusive" },
    ...warningLines([warning]), ...planLinks(warning.plans)));
  const warningsHeading = make("h2", {}, counted(warnings.length, "warning"));
  const whatWarningsAre = make("p", { class: "faint" }, "These are true and probably harmless, and change no verdict. With --strict they are findings.");
  return [make("h2", {}, heading), ...flaws.map((flaw) => flawBox(flaw, "fail")), ...unshrunk, ...remarks("not settled", explored.doubts), ...unconfirmed,
    ...(warnings.length ? [warningsHeading, whatWarningsAre, ...firstFew(warnings, 3)] : [])];
}

/**
 * @param {string[]} plans
 * @returns {HTMLElement[]}
 */
function planLinks(plans) {
  const lines = plans.map((faults) => {
    const trial = run.trials.findLast((each) => each.faults === faults && each.findings.length + (each.warnings?.length ?? 0) > 0);
    return make("div", {}, trial ? make("a", { class: "quiet", href: linkTo(trial) }, faults) : faults);
  });
  const list = lines.length > 1 ? [make("details", {}, make("summary", {}, counted(lines.length, "plan")), ...lines)] : lines;
  return lines.length ? [labelled("showed with", ...list)] : [];
}

/**
 * @param {Flaw} flaw
 * @param {string} look
 */
function flawBox(flaw, look) {
  const [first, ...others] = waysOf(flaw).map((way) => [
    make("h3", {}, make("a", { href: linkTo(way.trial) }, headingOf(way))),
    ...faultLines(way.trial), ...findingLines(way.trial.findings), ...causeLines(way.trial), ...certaintyLines(way),
    ...planLinks(way.plans?.join() === way.trial.faults ? [] : (way.plans ?? [])), scenarioLine(way), ...againLine(way.trial)]);
  const also = others.map((lines) => make("details", {}, make("summary", {}, "It also shows in another way"), ...lines));
  return make("div", { class: "box " + look }, ...first, ...also);
}

/**
 * Leads from one of explore's failing plans to the flaws that were made of it, which have the cause.
 * @param {Trial} trial
 * @returns {HTMLElement[]}
 */
function flawLinks(trial) {
  const flaws = trial.findings.length ? allFlaws().filter((flaw) => flaw.plans?.includes(trial.faults ?? "")) : [];
  return flaws.map((flaw) => labelled("at its smallest", make("a", { href: linkTo(flaw.trial) }, headingOf(flaw))));
}

/**
 * Leaves the life and the blame out of a flaw's summary, since those have lines of their own.
 * @type {(flaw: Flaw) => string}
 */
const headingOf = (flaw) => flaw.summary?.replace(/^In the life ".*?", | (The flake is the|Tardy cannot tell whose).*$/g, "") ?? titleOf(flaw.trial);

/**
 * Says which faults explore chose for the trial, and in which life.
 * @param {Trial} trial
 * @returns {HTMLElement[]}
 */
function faultLines(trial) {
  const { life, label, fault } = lifeOf(trial.faults ?? "");
  if (life === "test") return [labelled("test", label.slice("test ".length)), labelled("fault", fault)];
  return [...(label ? [labelled("life", label, make("span", { class: "faint" }, ` (${lives[life]})`))] : []), labelled("fault", fault)];
}

/**
 * Says whose flake a failing test is, how surely a flaw comes back, and in a merge in how many of the runs it was seen.
 * @param {Flaw} flaw
 * @returns {HTMLElement[]}
 */
function certaintyLines(flaw) {
  const seen = run.trials.filter((trial) => trial.findings.some((finding) => flaw.ids?.includes(finding.id)));
  const runs = run.report?.runs ?? 0;
  const facts = [
    flaw.runs && `It came back in ${flaw.showed} of ${flaw.runs} trials.`,
    flaw.confirmedOn?.includes("real") && "It shows on the real clock too.",
    flaw.confirmedOn?.join() === "skip" && skipped(flaw.trial) && "It was confirmed on the skipping clock only.",
    runs > 1 && seen.length > 0 && `It was seen in ${new Set(seen.map((trial) => trial.run)).size} of the ${runs} merged runs.`,
  ].filter(Boolean);
  const blame = flaw.blame ? [labelled("whose flake", make("b", {}, flaw.blame.whose ? `The ${flaw.blame.whose}'s` : "Tardy cannot tell"), `: ${flaw.blame.why}.`)] : [];
  return [...blame, ...(facts.length ? [labelled("how sure", facts.join(" "))] : [])];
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
 * @param {Exploration} explored
 * @returns {HTMLElement[]}
 */
function coverage(explored) {
  const plans = plansOf(explored);
  const untried = plans.filter((plan) => plan.outcome === "untried").length;
  const lacks = [
    untried && `The exploration left ${untried} of ${counted(plans.length, "plan")} untried.`,
    explored.unreached?.length && `It had no time to learn ${explored.unreached.length} of the lives, whose plans are not counted.`,
  ].filter(Boolean);
  return [
    make("h2", {}, "What was tried"),
    ...(lacks.length && !explored.like?.matches.length ? [make("p", {}, lacks.join(" "), " Raise --budget, or go on with --resume.")] : []),
    ...(plans.length ? [new PlanMap(plans).element] : []),
    ...collapsed("Lives that were not reached", explored.unreached ?? []), ...collapsed("What the programs depend on", explored.dependencies),
    ...collapsed("Not compared, since it differs between clean runs", explored.leftOut ?? []), ...collapsed("Notes", explored.notes ?? []),
  ];
}
