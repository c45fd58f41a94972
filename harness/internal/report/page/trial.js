// @ts-check

const maxRows = 200;

/**
 * @param {string} packed
 * @returns {Promise<Drawing>}
 */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * @param {HTMLElement} view
 * @param {Run} run
 * @param {Trial} trial
 */
async function showTrial(view, run, trial) {
  const verdict = make("span", { class: "verdict " + trial.verdict }, trial.verdict);
  const said = [
    ...trial.findings.map((finding) => ["fails " + finding.judge, `${finding.message} [${finding.id}]`]),
    ...(trial.reasons ?? []).map((reason) => ["why", reason]),
    ...(trial.doubts ?? []).map((doubt) => ["besides", doubt]),
    ...(trial.notes ?? []).map((note) => ["note", note]),
  ];
  view.append(
    make("h1", { tabindex: "-1" }, verdict, titleOf(trial)),
    make("div", { class: "box " + trial.verdict }, ...said.map(([label, text]) => make("p", {}, make("b", {}, label), text)),
      make("p", {}, make("b", {}, "again"), make("code", {}, trial.again))));
  if (run.waterfalls[trial.dir]) {
    const section = view.appendChild(make("section"));
    showWaterfall(section, await unpack(run.waterfalls[trial.dir]));
    return;
  }
  view.append(
    make("h2", {}, "What happened"),
    ...(trial.timeline ?? []).map((moment) => make("p", {}, clock(moment.atMs / 1000), " " + moment.text)),
    make("p", { class: "faint" }, "This page has the waterfalls of only some trials. For this one's, run tardy report on its folder: ", make("code", {}, trial.dir)));
}

/**
 * @param {HTMLElement} section
 * @param {Drawing} drawing
 */
function showWaterfall(section, drawing) {
  const details = make("pre", { id: "details", "aria-live": "polite" });
  const [rows, count] = [make("div", { class: "rows" }), make("p", { id: "count", class: "faint" })];
  /** What the rows were last made for. Selecting a mark leaves them, and the focus in them, alone. */
  let listed = { shown: drawing.marks, from: 0, to: 0 };
  const waterfall = new Waterfall(drawing, (mark) => {
    details.textContent = printable(mark ? describe(drawing, mark) : "Click a mark, or use the arrow keys, for its details. Drag to pan; + and - or Ctrl and the wheel zoom.");
    if (listed.shown === waterfall.shown && listed.from === waterfall.from && listed.to === waterfall.to) return;
    listed = { shown: waterfall.shown, from: waterfall.from, to: waterfall.to };
    const inView = waterfall.shown.filter((each) => each.to >= waterfall.from && each.from <= waterfall.to);
    count.textContent = `${inView.length} in view` + (inView.length > maxRows ? `; the first ${maxRows} are listed. Zoom or filter for the rest.` : "");
    rows.replaceChildren(...inView.slice(0, maxRows).map((each) => button(() => waterfall.select(each),
      clock(each.from), make("span", { class: "who" }, drawing.lanes[each.lane].name), swatch(each.class), each.text.slice(0, 400))));
  });
  const chain = drawing.chain.map((link, i) => make("li", {}, button(() => waterfall.select(drawing.marks[link.mark]),
    make("span", { class: "badge" }, String(i + 1)), clock(Math.max(0, drawing.marks[link.mark].from)), link.text)));
  if (chain.length > 0) section.append(make("h2", {}, "What happened"), make("ol", { class: "chain" }, ...chain));
  const [bar, apply] = controls(waterfall);
  section.append(make("h2", {}, "Waterfall"), bar, waterfall.canvas, details, make("h2", {}, "Events"), count, rows);
  waterfall.selected = drawing.chain.map((link) => drawing.marks[link.mark]).find((mark) => mark.class === "mattered");
  apply();
  section.addEventListener("repaint", () => waterfall.paint());
}

/** @type {(name: string) => HTMLElement} */
const swatch = (name) => make("span", { class: "swatch", "aria-hidden": "true", style: `color: var(--${looks[name].colour})` }, "■");

/**
 * @param {Drawing} drawing
 * @param {Mark} mark
 */
function describe(drawing, mark) {
  const length = mark.to > mark.from ? ` for ${((mark.to - mark.from) * 1000).toFixed(1)}ms` : "";
  return `${drawing.lanes[mark.lane].name}, at ${mark.from.toFixed(3)}s${length}: ${looks[mark.class].label || mark.class} (line ${mark.seq} of trace.jsonl)\n${mark.text}`;
}

/**
 * Returns the filters, whose boxes are the legend too, and the function that applies them.
 * @param {Waterfall} waterfall
 * @returns {[HTMLElement, () => void]}
 */
function controls(waterfall) {
  const search = make("input", { type: "search", placeholder: "Filter by text", "aria-label": "Filter by text" });
  const quiet = make("input", { type: "checkbox" });
  const boxes = new Map(Object.keys(looks).filter((name) => looks[name].label).map((name) => [name, make("input", { type: "checkbox", checked: "" })]));
  const apply = () => {
    const wanted = search.value.toLowerCase();
    const hidden = new Set([...boxes].flatMap(([name, box]) => (box.checked ? [] : [name])));
    waterfall.filter((mark) => !hidden.has(mark.class) && (!wanted || mark.text.toLowerCase().includes(wanted)), quiet.checked);
  };
  const bar = make("div", { class: "controls" }, search,
    button(() => waterfall.zoom(0.5), "Zoom in"), button(() => waterfall.zoom(2), "Zoom out"), button(() => waterfall.showAll(), "Show all"),
    make("label", {}, quiet, " the cluster's own lanes"),
    make("div", { class: "controls" }, ...[...boxes].reverse().map(([name, box]) => make("label", {}, box, swatch(name), looks[name].label))));
  bar.addEventListener("input", apply);
  return [bar, apply];
}
