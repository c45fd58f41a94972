// @ts-check

/**
 * Returns what came of looking for a log's failure: each match, with the log's lines beside the trial's.
 * @param {Likeness} like
 * @returns {HTMLElement[]}
 */
function likenessSections(like) {
  const clues = like.clues.map((clue) => `${clue.at}: ${clue.kind}, which suggests ${clue.plans[0]}`);
  const isSymptom = like.matches[0]?.symptom;
  return [
    make("h2", {}, like.matches.length === 0 ? `Nothing matches ${like.log}` : isSymptom ? `${counted(like.matches.length, "possible cause")} of ${like.log}` : `A match for ${like.log}`),
    ...(like.matches.length ? [] : [make("p", {}, `No failing trial printed any of its ${counted(like.complaints, "complaint")}.`)]),
    ...(isSymptom ? [make("p", {}, "These give the log's message, the closest first. That is a match of symptoms, and no proof of what happened in that job.")] : []),
    ...like.matches.map(matchBox),
    ...collapsed("Clues in the log", clues), ...collapsed("Plans that failed in another way", like.unlike ?? []),
  ];
}

/** @param {Match} match */
function matchBox(match) {
  const trial = trialAt(match.dir);
  return make("div", { class: "box match " + (match.symptom ? "inconclusive" : "fail") },
    make("h3", {}, trial ? make("a", { href: linkTo(trial) }, match.faults) : match.faults), matchedLines(match),
    ...(match.scenario ? [copyable("scenario to check in", pathOf(match.scenario))] : []), copyable("again", commandOf(match)));
}

/** @param {Match} match */
function matchedLines(match) {
  const said = (/** @type {string} */ where, /** @type {string} */ text) => [make("span", {}, make("b", { class: "where" }, where), " ", text)];
  return sideBySide(["Your log", "The trial"], match.lines.map((line) => ({ look: "paired", left: said(line.at, line.log), right: said(line.program, line.trial) })));
}
