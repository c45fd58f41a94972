// @ts-check

/** @type {Record<string, string>} */
const signs = { pass: "✓", fail: "✗", inconclusive: "?", error: "!" };

/** @type {(share: number) => string} */
const percent = (share) => (100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0) + "%";

/** @type {(time: string) => string} */
const moment = (time) => time.slice(0, 19).replace("T", " ") + " UTC";

/** @type {(heading: string, lines: string[]) => HTMLElement[]} */
const folded = (heading, lines) => (lines.length ? [make("details", {}, make("summary", {}, `${heading} (${lines.length})`), make("pre", {}, lines.join("\n")))] : []);

/** @type {(headings: string[], rows: (Node | string)[][]) => HTMLElement} */
const table = (headings, rows) => make("table", {},
  make("tr", {}, ...headings.map((heading) => make("th", {}, heading))),
  ...rows.map((row) => make("tr", {}, ...row.map((cell) => make("td", {}, cell)))));

/**
 * @param {HTMLElement} view
 * @param {Run} run
 */
function showOverview(view, run) {
  view.append(make("h1", { tabindex: "-1" }, run.report ? `A merge of ${run.report.runs} runs` : run.exploration ? "Exploration" : "Run"));
  if (run.gaps?.length) view.append(make("div", { class: "box inconclusive" }, ...run.gaps.map((gap) => make("p", {}, make("b", {}, "missing"), gap))));
  if (run.replay) view.append(make("p", {}, `It came back ${run.replay.cameBack} times of ${run.trials.length}.`));
  if (run.report?.groups.length) view.append(make("h2", {}, "Failures by signature"), ...run.report.groups.map((group) => groupBox(run, group)));
  if (run.exploration) view.append(...exploration(run.exploration));
  const [plans, seeded] = [run.trials.filter((trial) => trial.faults), run.trials.filter((trial) => !trial.faults)];
  if (seeded.length) {
    view.append(make("h2", {}, "Scenarios by seeds"), table(["scenario", "passed", "seeds"], [...Map.groupBy(seeded, (trial) => trial.scenario)].map(([name, trials]) => {
      const cells = make("div");
      for (const trial of trials.sort((a, b) => a.seed - b.seed)) cells.append(cell(trial, `${signs[trial.verdict]} ${trial.seed}`));
      return [name, `${trials.filter((trial) => trial.verdict === "pass").length}\u00a0of\u00a0${trials.length}`, cells];
    })));
  }
  if (plans.length) view.append(make("h2", {}, "Plans"), ...plans.map((trial) => make("div", {}, cell(trial, signs[trial.verdict]), " " + trial.faults)));
}

/** @type {(trial: Trial, text: string) => HTMLElement} */
const cell = (trial, text) => make("a", { class: "cell " + trial.verdict, href: linkTo(trial), "aria-label": `${titleOf(trial)}: ${trial.verdict}` }, text);

/**
 * @param {Exploration} explored
 * @returns {HTMLElement[]}
 */
function exploration(explored) {
  return [
    make("h2", {}, explored.flaws.length ? "Findings" : "Nothing was found"),
    ...explored.flaws.map((flaw) => make("div", { class: "box fail" },
      make("p", {}, make("a", { href: linkTo(flaw.trial) }, titleOf(flaw.trial))),
      ...flaw.trial.findings.map((finding) => make("p", {}, make("b", {}, finding.judge), `${finding.message} [${finding.id}]`)),
      make("p", {}, make("b", {}, "again"), make("code", {}, flaw.trial.again)),
      ...folded("Plans in which it showed", flaw.plans ?? []))),
    make("h2", {}, "Coverage"),
    table(["kind of plan", "passed", "failed", "inconclusive", "untried"], explored.coverage.map((line) =>
      [line.kind, ...[line.passed, line.failed, line.inconclusive, line.planned - line.passed - line.failed - line.inconclusive].map((n) => (n ? String(n) : ""))])),
    ...folded("What the programs depend on", explored.dependencies), ...folded("Untried", explored.untried), ...folded("Notes", explored.notes ?? []),
  ];
}

/**
 * @param {Run} run
 * @param {Group} group
 */
function groupBox(run, group) {
  const smallest = run.trials.find((trial) => trial.dir === group.smallest);
  return make("div", { class: "box fail" },
    make("p", {}, make("b", {}, `${percent(group.share)} of the failures`),
      `${group.failures} in ${group.trials} trials of ${group.scenarios.join(", ")}: a rate of ${percent(group.rate)}, ` +
      `or ${percent(group.low)} to ${percent(group.high)} with 95% confidence`),
    make("pre", {}, group.signature.join("\n")),
    ...plot(group.history),
    make("p", {}, `First seen ${moment(group.firstSeen)}, last seen ${moment(group.lastSeen)}.`),
    make("p", {}, smallest ? make("a", { href: linkTo(smallest) }, "Its smallest case") : "", " ", make("code", {}, group.replay)));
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
    make("div", { class: "axis" }, ...[moment(history[0].from), `red failed, of up to ${most} trials`, moment(history[history.length - 1].to)].map((text) => make("span", { class: "faint" }, text))),
  ];
}
