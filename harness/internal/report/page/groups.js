// @ts-check

/**
 * Returns a box for each group of a merge's failures.
 * @param {Group[]} groups
 * @returns {HTMLElement[]}
 */
function groupBoxes(groups) {
  const findings = new Map(run.trials.flatMap((trial) => trial.findings).map((finding) => [finding.id, finding]));
  return groups.map((group, i) => {
    const smallest = run.trials.find((trial) => trial.dir === group.smallest);
    const explained = [smallest, ...run.trials].find((trial) => trial?.departure && trial.findings.every((finding) => group.ids?.includes(finding.id)));
    const own = smallest?.findings ?? [];
    const others = (group.ids ?? []).filter((id) => !own.some((finding) => finding.id === id)).flatMap((id) => findings.get(id) ?? []);
    const said = own.length ? findingLines([...own, ...others.map((other) => ({ ...other, message: "in some of them, " + other.message }))]) : [make("pre", {}, group.signature.join("\n"))];
    return make("div", { class: "box " + (group.known ? "known" : "fail") },
      make("h3", {}, (group.known ? "Known: " : "") + run.frequencies?.[i]),
      ...said, ...(explained ? causeLines(explained) : []),
      ...(group.history.length > 1 ? plot(group.history) : []),
      labelled("seen", `first on ${moment(group.firstSeen)}, last on ${moment(group.lastSeen)}`),
      ...(smallest ? [labelled("smallest", make("a", { href: linkTo(smallest) }, titleOf(smallest)))] : []),
      copyable("again", commandOf({ again: group.replay, dir: group.smallest })));
  });
}

/**
 * Returns a box for each way in which trials of one scenario did not simply pass, the gravest first.
 * @param {Trial[]} trials
 * @returns {HTMLElement[]}
 */
function troubleBoxes(trials) {
  const troubled = trials.filter((trial) => standingOf(trial) !== "pass").sort((a, b) => gravityOf(a) - gravityOf(b));
  const wayOf = (/** @type {Trial} */ trial) => [trial.scenario, variablesOf(trial), standingOf(trial), trial.findings.map((finding) => finding.id)].join("\n");
  return [...Map.groupBy(troubled, wayOf).values()].map((alike) => {
    const first = alike[0];
    const others = alike.length > 1 ? `, and ${counted(alike.length - 1, "other trial")}` : "";
    return make("div", { class: "box " + standingOf(first) },
      make("h3", {}, verdictLabel(first), " ", make("a", { href: linkTo(first) }, titleOf(first)), others, " ", make("span", { class: "faint" }, variablesOf(first))),
      ...findingLines(first.findings), ...causeLines(alike.find((trial) => trial.departure) ?? first), ...remarks("why", first.reasons), ...againLine(first));
  });
}

/**
 * Plots the trials of each period, with the failures among them in red. Periods without trials stay empty.
 * @param {Period[]} history
 * @returns {HTMLElement[]}
 */
function plot(history) {
  const times = history.map((period) => Date.parse(period.from));
  const unit = Date.parse(history[0].to) - times[0];
  const most = Math.max(...history.map((period) => period.trials));
  const bars = history.flatMap((period, i) => [
    ...Array.from({ length: i ? Math.min(200, Math.round((times[i] - times[i - 1]) / unit) - 1) : 0 }, () => make("div")),
    make("div", { style: `height: ${(100 * period.trials) / most}%`, title: `${moment(period.from)}: ${period.failures} of ${period.trials}` },
      make("div", { style: `height: ${(100 * period.failures) / period.trials}%` })),
  ]);
  const label = history.map((period) => `${moment(period.from)}: ${period.failures} of ${period.trials}`).join("; ");
  return [
    make("div", { class: "plot", role: "img", "aria-label": label }, ...bars),
    make("div", { class: "ends" }, ...[moment(history[0].from), `red failed, of up to ${counted(most, "trial")}`, moment(history[history.length - 1].to)].map((text) => make("span", { class: "faint" }, text))),
  ];
}
