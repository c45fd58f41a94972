// @ts-check

/** The filters of a waterfall, whose boxes are its legend too. */
class Controls {
  /**
   * @param {Waterfall} waterfall
   * @param {URLSearchParams} wish what the address asks for
   */
  constructor(waterfall, wish) {
    this.waterfall = waterfall;
    this.search = searchBox("Filter by text", wish.get("filter"));
    this.notice = make("div");
    this.noticed = "";
    this.only = laneChoice(waterfall.drawing, wish.get("only") ?? "");
    this.quiet = checkbox(wish.has("cluster"));
    this.folded = checkbox(!wish.has("unfolded"));
    const hidden = wish.get("hide")?.split(",") ?? [];
    const present = new Set(waterfall.drawing.marks.map((mark) => mark.class));
    const classes = Object.keys(looks).filter((name) => present.has(name)).reverse();
    /** There is one for each colour. */
    this.legend = [...Map.groupBy(classes, (name) => looks[name].colour)].map(([colour, names]) => ({ colour, names, box: checkbox(!hidden.includes(colour)) }));
    this.element = this.layOut();
    this.element.addEventListener("input", (event) => (event.target === this.folded ? waterfall.fold(this.folded.checked) : this.refilter()));
  }

  layOut() {
    const waterfall = this.waterfall;
    const folding = waterfall.drawing.folds.length > 0 ? [make("label", {}, this.folded, " fold idle time")] : [];
    const legend = this.legend.map(({ names, box }) => make("label", {}, box, swatch(names[0]), looks[names[0]].label));
    return make("div", { class: "controls" }, this.search, this.only,
      button(() => waterfall.zoom(0.5), "Zoom in"), button(() => waterfall.zoom(2), "Zoom out"), button(() => waterfall.showAll(), "Show all"),
      make("label", {}, this.quiet, " the cluster's own lanes"), ...folding,
      make("div", { class: "controls legend" }, ...legend));
  }

  /** Hands the filters to the waterfall. */
  apply() {
    const wanted = this.search.value.toLowerCase();
    const hidden = new Set(this.legend.flatMap(({ names, box }) => (box.checked ? [] : names)));
    const isLog = this.only.value.startsWith("log:");
    const name = this.only.value.replace(/^\w+:/, "");
    this.waterfall.filter(
      (mark) => !hidden.has(mark.class) && (!isLog || mark.class === "log") && (!wanted || mark.text.toLowerCase().includes(wanted)),
      (lane) => (name ? lane.name === name : this.quiet.checked || !lane.quiet));
  }

  /** Says what keeps events from being seen. */
  showFilters() {
    const { waterfall, only, search } = this;
    const hidden = this.legend.flatMap(({ names, box }) => (box.checked ? [] : [looks[names[0]].label]));
    const filters = [
      only.value && only.selectedOptions[0].text.replace(/^./, (first) => first.toLowerCase()),
      search.value && `with "${search.value}"`,
      hidden.length > 0 && "without " + hidden.join("; "),
      waterfall.isZoomed && `from ${duration(waterfall.times.from, 2)} to ${duration(waterfall.times.to, 2)}`,
    ];
    if (this.noticed === filters.join()) return;
    this.noticed = filters.join();
    only.classList.toggle("on", only.value !== "");
    this.notice.replaceChildren(...filterNotice("a part", filters, () => this.clear()));
  }

  clear() {
    this.search.value = this.only.value = "";
    for (const { box } of this.legend) box.checked = true;
    this.apply();
    this.waterfall.showAll();
  }

  /** Keeps a match selected, so that it is in view and a zoom goes towards it. */
  refilter() {
    const waterfall = this.waterfall;
    this.apply();
    waterfall.view(waterfall.from, waterfall.to);
    if (waterfall.selected && waterfall.shown.includes(waterfall.selected)) return;
    const isNarrowed = this.search.value || this.only.value;
    waterfall.select(isNarrowed ? (waterfall.inView[0] ?? waterfall.shown[0]) : undefined);
  }

  /** @returns {Record<string, string>} */
  get view() {
    return {
      filter: this.search.value,
      only: this.only.value,
      hide: this.legend.flatMap(({ colour, box }) => (box.checked ? [] : [colour])).join(","),
      cluster: this.quiet.checked ? "1" : "",
      unfolded: this.folded.checked ? "" : "1",
    };
  }
}

/** @type {(isChecked: boolean) => HTMLInputElement} */
const checkbox = (isChecked) => make("input", { type: "checkbox", ...(isChecked ? { checked: "" } : {}) });

/**
 * @param {Drawing} drawing
 * @param {string} chosen
 * @returns {HTMLSelectElement}
 */
function laneChoice(drawing, chosen) {
  const logged = new Set(drawing.marks.flatMap((mark) => (mark.class === "log" ? [mark.lane] : [])));
  const logs = [...logged].map((lane) => drawing.lanes[lane].name).map((name) => make("option", { value: "log:" + name }, "The log of " + name));
  const lanes = drawing.lanes.map((lane) => make("option", { value: "lane:" + lane.name }, "Only " + lane.name));
  const select = make("select", { "aria-label": "What to show" }, make("option", { value: "" }, "Every lane"), ...logs, ...lanes);
  select.value = chosen;
  select.selectedIndex = Math.max(0, select.selectedIndex);
  return select;
}
