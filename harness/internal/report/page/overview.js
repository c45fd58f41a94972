// @ts-check

/** @param {HTMLElement} view */
function showOverview(view) {
  const seeded = run.trials.filter((trial) => !trial.faults);
  view.append(make("h1", { tabindex: "-1" }, overviewTitle()));
  if (run.run) view.append(make("p", { class: "faint facts" }, [moment(run.run.started), run.origins[run.run.id]].filter(Boolean).join(" · ")));
  if (run.gaps?.length) view.append(make("div", { class: "box inconclusive", id: "gaps" }, ...remarks("missing", run.gaps)));
  if (run.replay) view.append(make("p", {}, `The same came of it in ${run.replay.cameBack} of ${counted(run.trials.length, "trial")}.`));
  if (run.exploration?.like) view.append(...likenessSections(run.exploration.like));
  if (run.exploration) view.append(...newFindings(run.exploration));
  // Explore's failures are told as findings, and a merge's as groups.
  const groups = run.report && seeded.length ? groupBoxes(run.report.groups) : [];
  const others = troubleBoxes(run.report ? seeded.filter((trial) => trial.verdict !== "fail") : run.exploration ? [] : run.trials);
  if (groups.length + others.length > 0) view.append(make("h2", {}, "Failures and doubts"), ...groups, ...others);
  view.append(...knownFindings());
  if (run.exploration) view.append(...coverage(run.exploration));
  if (seeded.length) view.append(make("h2", {}, "Scenarios by seeds"), seedTable(seeded));
  if (run.report?.sources) view.append(make("h2", {}, "Runs"), runTable(run.report.sources));
}

function overviewTitle() {
  const scenarios = [...new Set(run.trials.map((trial) => trial.scenario))].join(", ");
  if (run.report && (run.report.runs > 1 || !run.exploration)) return "A merge of " + counted(run.report.runs, "run");
  if (run.exploration) return "Exploration" + (scenarios && " of " + scenarios);
  return "A run of " + counted(run.trials.length, "trial");
}

/** @type {(id: string | undefined) => number} */
const numberOfRun = (id) => 1 + (run.report?.sources ?? []).findIndex((source) => source.id === id);

/**
 * Has a row for each scenario with each set of variables, the gravest first. In a merge, each run has a line of its own.
 * @param {Trial[]} trials
 * @returns {HTMLElement}
 */
function seedTable(trials) {
  const gravest = (/** @type {Trial[]} */ some) => some.reduce((least, trial) => Math.min(least, gravityOf(trial)), Infinity);
  const alike = [...Map.groupBy(trials, (trial) => trial.scenario + "\n" + variablesOf(trial)).values()].sort((a, b) => gravest(a) - gravest(b));
  return table(["scenario", "trials", "seeds"], alike.map((own) => {
    const lines = make("div");
    for (const [id, ofRun] of Map.groupBy(own, (trial) => trial.run)) {
      const line = lines.appendChild(make("div"));
      if ((run.report?.runs ?? 0) > 1) line.append(make("span", { class: "faint source" }, `run ${numberOfRun(id)}`));
      for (const trial of ofRun.sort((a, b) => gravityOf(a) - gravityOf(b) || a.seed - b.seed)) {
        line.append(cell(trial, `${standings[standingOf(trial)].sign} ${trial.seed}`));
      }
    }
    return [make("span", {}, own[0].scenario, " ", make("span", { class: "faint" }, variablesOf(own[0]))), totalsOf(own), lines];
  }));
}

/**
 * @param {Source[]} sources
 * @returns {HTMLElement}
 */
function runTable(sources) {
  const byRun = Map.groupBy(run.trials, (trial) => trial.run);
  return table(["run", "started", "shard", "cluster", "made with", "trials"], sources.map((source, i) => {
    const own = byRun.get(source.id) ?? [];
    const started = source.started.startsWith("0001") ? own[0]?.started : source.started;
    return [`run ${i + 1}`, started ? moment(started) : "", source.shard ?? "", [...new Set(own.map(clusterOf).filter(Boolean))].join(", "), run.origins[source.id] ?? "", totalsOf(own)];
  }));
}
