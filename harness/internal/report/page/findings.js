// @ts-check

/**
 * Returns a line for each finding, with what its judge asks of the programs.
 * @param {Finding[]} findings
 * @returns {HTMLElement[]}
 */
function findingLines(findings) {
  return firstFew(condensed(findings).map((finding, i, shown) => {
    const id = finding.knownFrom ? `${finding.id}, known from ${finding.knownFrom}` : finding.id;
    const line = labelled(finding.judge, finding.message + " ", make("span", { class: "faint id" }, `[${id}]`));
    const isFirstOfJudge = shown[i - 1]?.judge !== finding.judge;
    if (isFirstOfJudge && run.judges[finding.judge]) {
      line.lastElementChild?.append(make("div", { class: "faint purpose" }, "This judge asks: " + run.judges[finding.judge]));
    }
    return line;
  }), 3);
}

/**
 * Returns one finding for all the fields in which an object differs.
 * @template {Finding} T
 * @param {T[]} findings
 * @returns {T[]}
 */
function condensed(findings) {
  const groups = Map.groupBy(findings, (finding) => (finding.rule === "differs" ? `${finding.object} ${finding.knownFrom}` : finding));
  return [...groups.values()].map(([first, ...more]) => (more.length ? { ...first, message: `${first.message}; and ${counted(more.length, "more field")}` } : first));
}

/** @type {(warnings: Finding[] | undefined) => HTMLElement[]} */
const warningLines = (warnings) => condensed(warnings ?? []).map((warning) => labelled("warning", warning.message + " ", make("span", { class: "faint id" }, `[${warning.id}]`)));

/** @type {(label: string, texts: string[] | undefined) => HTMLElement[]} */
const remarks = (label, texts) => (texts ?? []).map((text) => labelled(label, text));

/** @type {(trial: Trial) => HTMLElement[]} */
const againLine = (trial) => (trial.again ? [copyable("again", commandOf(trial))] : []);

/**
 * @param {Flaw} flaw
 * @returns {HTMLElement}
 */
function scenarioLine(flaw) {
  if (flaw.checkedIn) return copyable("checked in as", flaw.checkedIn);
  return copyable("scenario to check in", pathOf(flaw.scenario));
}

/** @type {(trial: Trial, text: string) => HTMLElement} */
const cell = (trial, text) => {
  const label = `${titleOf(trial)}: ${standingOf(trial)}`;
  return make("a", { class: "cell " + standingOf(trial), href: linkTo(trial), title: label, "aria-label": label }, text);
};

/** @param {Trial} trial */
function verdictWord(trial) {
  if (trial.isPool) return "pool";
  if (isKnown(trial)) return "known failure";
  return trial.excused && trial.verdict === "pass" ? "excused" : trial.verdict;
}

/** @type {(trial: Trial) => HTMLElement} */
const verdictLabel = (trial) => make("span", { class: "verdict " + standingOf(trial) }, verdictWord(trial));
