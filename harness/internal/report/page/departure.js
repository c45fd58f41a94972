// @ts-check

/**
 * Returns what a program did otherwise than in a clean run, and the usual fix.
 * @param {Trial} trial
 * @param {HTMLElement[]} log
 * @returns {HTMLElement[]}
 */
function departureLines(trial, log = []) {
  const departure = trial.departure;
  if (!departure) return [];
  const list = (/** @type {string} */ label, /** @type {Act[] | undefined} */ acts) =>
    acts?.length ? [labelled(label, ...firstFew(acts.map((act) => make("div", { class: "act" }, actText(act))), 4))] : [];
  return [
    labelled("first differs", `at ${duration(departure.at.atMs / 1000, 2)}, ${departure.program}: `, eventLink(trial, departure.at)),
    ...list("never did", departure.missing), ...list("only here", departure.extra), ...log,
    ...(departure.unlogged ? [labelled("never logs", make("span", { class: "act" }, ...sourceOf(departure.unlogged), actText(departure.unlogged)))] : []),
    ...(departure.advice ? [labelled("usual fix", make("b", {}, departure.advice))] : []),
  ];
}

/**
 * Returns the same for an overview, with the lines of the log that say most.
 * @param {Trial} trial
 * @returns {HTMLElement[]}
 */
function causeLines(trial) {
  const telling = trial.departure?.log?.filter((line) => line.telling) ?? [];
  return departureLines(trial, telling.length ? [labelled("its log", logExcerpt(trial, telling))] : []);
}

/** @type {(act: Act) => string} */
const actText = (act) => act.text + (act.times ? ` (${act.times} times)` : "");

/** @type {(line: LogLine) => (Node | string)[]} */
const sourceOf = (line) => (line.source ? [make("b", { class: "where" }, line.source), " "] : []);

/**
 * Links an act to its mark, if the page has the trial's waterfall.
 * @param {Trial} trial
 * @param {Act} act
 * @param {Record<string, string>} view
 * @returns {HTMLElement}
 */
function eventLink(trial, act, view = {}) {
  if (!run.waterfalls[trial.dir]) return make("span", {}, actText(act));
  return make("a", { class: "quiet", href: linkTo(trial, { ...view, event: String(act.seq), at: "waterfall" }) }, actText(act));
}

/**
 * Returns lines of the program's log. Each leads to its place in the whole log.
 * @param {Trial} trial
 * @param {LogLine[]} lines
 * @returns {HTMLElement}
 */
function logExcerpt(trial, lines) {
  return make("div", { class: "log" }, ...lines.map((line) => make("div", { class: line.telling ? "telling" : line.usual ? "usual" : "" },
    clock(line.atMs / 1000),
    make("span", {}, ...sourceOf(line), eventLink(trial, line, { log: "1" }),
      ...(line.usual ? [make("i", { class: "faint" }, " (in a clean run too)")] : [])))));
}

/**
 * @param {Trial} trial
 * @returns {HTMLElement[]}
 */
function departureSections(trial) {
  const departure = trial.departure;
  if (!departure) return [];
  return [
    make("h2", {}, `How ${departure.program} differs from a clean run`), make("div", { class: "box", id: "departure" }, ...departureLines(trial)),
    ...(departure.log?.length ? [make("h2", {}, "Its log around that moment"), logExcerpt(trial, departure.log)] : []),
    ...(departure.rows?.length ? [make("h2", {}, "The two runs side by side"), bothRuns(trial, departure.rows)] : []),
  ];
}

/**
 * @param {Trial} trial
 * @param {Row[]} rows
 * @returns {HTMLElement}
 */
function bothRuns(trial, rows) {
  const side = (/** @type {Act | undefined} */ act, /** @type {(act: Act) => Node | string} */ show) =>
    act ? [clock(act.atMs / 1000), make("span", {}, show(act))] : [];
  const table = sideBySide(["This trial", "A clean run"], rows.map((row) => ({
    look: [row.kind && "by-" + row.kind, row.differs && "differs", row.departs && "departs"].filter(Boolean).join(" "),
    left: side(row.here, (act) => eventLink(trial, act)),
    right: side(row.clean, actText),
  })));
  // As in a diff, a long stretch without a difference is folded, but for two rows at each end.
  const drawn = [...table.children].slice(1);
  const telling = [...rows.flatMap((row, i) => (row.differs || row.departs || row.kind ? [i] : [])), rows.length + 2];
  let from = 0;
  for (const at of telling) {
    const dull = drawn.slice(from, Math.max(0, at - 2));
    if (dull.length > 3) {
      const fold = make("details", { "data-name": "rows from " + from }, make("summary", { class: "faint" }, `${dull.length} rows with nothing unusual`));
      dull[0].before(fold);
      fold.append(...dull);
    }
    from = at + 3;
  }
  return table;
}

/**
 * Makes two columns that are read row by row. On a narrow screen they are one, in which a row's sides carry their headings.
 * @param {[string, string]} headings
 * @param {{look: string, left: (Node | string)[], right: (Node | string)[]}[]} rows
 * @returns {HTMLElement}
 */
function sideBySide(headings, rows) {
  const head = make("div", { role: "row", class: "head" }, ...headings.map((heading) => make("div", { role: "columnheader" }, heading)));
  return make("div", { class: "sides", role: "table" }, head, ...rows.map(({ look, left, right }) =>
    make("div", { role: "row", class: look }, ...[left, right].map((content, i) => make("div", { role: "cell", "data-heading": headings[i] }, ...content)))));
}
