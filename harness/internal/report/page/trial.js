// @ts-check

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
 * @param {Trial} trial
 */
async function showTrial(view, trial) {
  const wish = address();
  const standing = standingOf(trial);
  const flaw = [...allFlaws(), run.shrunk].find((each) => each?.trial.dir === trial.dir);
  const facts = [took(trial), variablesOf(trial), clusterOf(trial), trial.started && moment(trial.started), run.origins[trial.run ?? run.run?.id ?? ""]];
  const match = run.exploration?.like?.matches.find((each) => each.dir === trial.dir);
  const pooled = plansInPool(trial.dir).map((plan) => make("div", {}, plan.faults));
  view.append(
    make("h1", { tabindex: "-1" }, verdictLabel(trial), " ", flaw ? headingOf(flaw) : titleOf(trial)),
    make("p", { class: "faint facts" }, facts.filter(Boolean).join(" · ")),
    make("div", { class: "box " + standing }, ...(flaw?.summary && trial.faults ? faultLines(trial) : []),
      ...(pooled.length ? [labelled("screened", ...firstFew(pooled, 8))] : []), ...findingLines(trial.findings), ...firstFew(warningLines(trial.warnings), 3),
      ...remarks("why", trial.reasons), ...remarks("besides", trial.doubts), ...remarks("note", trial.notes),
      ...(flaw ? [...certaintyLines(flaw), scenarioLine(flaw)] : flawLinks(trial)), ...againLine(trial)),
    ...(match ? [make("h2", {}, "The lines that match " + run.exploration?.like?.log), matchedLines(match)] : []),
    ...departureSections(trial));
  if (run.waterfalls[trial.dir]) {
    const section = view.appendChild(make("section"));
    const drawing = await unpack(run.waterfalls[trial.dir]);
    if (section.isConnected) showWaterfall(section, trial, drawing, wish);
    return;
  }
  const moments = (trial.timeline ?? []).map((each) => make("p", {}, clock(each.atMs / 1000), " " + each.text));
  if (moments.length > 0) view.append(make("h2", {}, "What happened"), ...moments);
  if (trial.dir && trial.verdict !== "error") {
    view.append(make("p", { class: "faint" }, "This page has the waterfalls of only some trials."), copyable("draw it", "tardy report " + quoted(pathOf(trial.dir))));
  }
}

/**
 * @param {HTMLElement} section
 * @param {Trial} trial
 * @param {Drawing} drawing
 * @param {URLSearchParams} wish what the address asks for
 */
function showWaterfall(section, trial, drawing, wish) {
  const seq = Number(wish.get("event"));
  const asked = seq ? (drawing.marks.find((mark) => mark.seq === seq || mark.reply === seq) ?? drawing.marks.findLast((mark) => mark.seq < seq)) : undefined;
  if (asked && wish.has("log")) wish.set("only", "log:" + drawing.lanes[asked.lane].name);
  const title = document.title;
  const details = make("pre", { id: "details", "aria-live": "polite" });
  const count = make("p", { id: "count", class: "faint" });
  const waterfall = new Waterfall(drawing, () => {
    const mark = waterfall.selected;
    details.textContent = printable(mark ? describe(drawing, mark) : "Click a mark, or use the arrow keys, for its details. Drag to pan; + and - or Ctrl and the wheel zoom.");
    count.textContent = `${counted(waterfall.inView.length, "event")} in view, of ${waterfall.shown.length}`;
    const logged = controls.only.value.match(/^log:(.*)/s)?.[1];
    document.title = (logged ? printable(`Log of ${logged} · `) : "") + title;
    list.element.classList.toggle("logged", Boolean(logged));
    list.update();
    controls.showFilters();
    const zoom = waterfall.isZoomed ? `${waterfall.times.from.toFixed(6)},${waterfall.times.to.toFixed(6)}` : "";
    remember({ ...controls.view, zoom, selected: mark ? String(drawing.marks.indexOf(mark)) : "" });
  });
  const list = new EventList(waterfall);
  const controls = new Controls(waterfall, wish);
  const chain = drawing.chain.map((link, i) => make("li", {}, button(() => {
    waterfall.select(drawing.marks[link.mark]);
    details.scrollIntoView({ block: "nearest" });
  }, make("span", { class: "badge" }, String(i + 1)), clock(Math.max(0, drawing.marks[link.mark].from)), make("span", {}, link.text))));
  if (chain.length > 0) section.append(make("h2", {}, "What happened"), make("ol", { class: "chain" }, ...chain));
  section.append(...logLinks(trial, drawing), make("h2", { id: "waterfall" }, "Waterfall"), controls.element, waterfall.canvas, controls.notice, details, count, list.element);
  section.addEventListener("repaint", () => waterfall.paint());

  const told = drawing.chain.map((link) => drawing.marks[link.mark]);
  const mattered = told.find((mark) => mark.class === "mattered") ?? told.find((mark) => ["miss", "recovered", "fault"].includes(mark.class));
  waterfall.selected = drawing.marks[parseInt(wish.get("selected") ?? "")] ?? asked ?? mattered;
  controls.apply();
  waterfall.fold(controls.folded.checked);
  const [from, to] = (wish.get("zoom") ?? "").split(",").map(parseFloat);
  if (from < to && Number.isFinite(to - from)) waterfall.view(waterfall.axis.place(from), waterfall.axis.place(to));
}

/**
 * Links to each program's log, at its first line after a program has run into a fault.
 * @param {Trial} trial
 * @param {Drawing} drawing
 * @returns {HTMLElement[]}
 */
function logLinks(trial, drawing) {
  const since = (drawing.marks.find((mark) => mark.class === "miss") ?? drawing.marks.find((mark) => mark.class === "fault"))?.seq ?? 0;
  const logs = Map.groupBy(drawing.marks.filter((mark) => mark.class === "log" && !drawing.lanes[mark.lane].quiet), (mark) => mark.lane);
  const links = [...logs].map(([lane, lines]) => {
    const line = lines.find((mark) => mark.seq > since) ?? lines[lines.length - 1];
    return make("a", { href: linkTo(trial, { log: "1", event: String(line.seq), at: "waterfall" }) }, "The log of " + drawing.lanes[lane].name);
  });
  return links.length ? [make("p", { id: "logs" }, ...links)] : [];
}

/**
 * @param {Drawing} drawing
 * @param {Mark} mark
 */
function describe(drawing, mark) {
  const seconds = mark.to - mark.from;
  const lasts = seconds >= 1 ? duration(seconds, 2) : (seconds * 1000).toFixed(1) + "ms";
  const when = `at ${duration(mark.from, 3)}${seconds > 0 ? " for " + lasts : ""}`;
  return `${drawing.lanes[mark.lane].name}, ${when}: ${looks[mark.class].label} (line ${mark.seq} of trace.jsonl)\n${mark.text}`;
}
