// @ts-check

const laneHeight = 42;
const podHeight = 26;
const nameHeight = 17;
const axisHeight = 22;
const foldRowHeight = 20;

/** A trial's marks in lanes on one time axis: which are shown, which stretch is in view, and which is selected. */
class Waterfall {
  /**
   * @param {Drawing} drawing
   * @param {() => void} onChange is called after each change of the selection or the view
   */
  constructor(drawing, onChange) {
    this.drawing = drawing;
    this.onChange = onChange;
    this.sorted = drawing.marks.toSorted((a, b) => a.from - b.from);
    this.end = drawing.marks.reduce((end, mark) => Math.max(end, mark.to), 0.01);
    this.axis = new Axis([], this.end);
    /** The view is between these two places of the axis. */
    this.from = 0;
    this.to = 0;
    this.shown = this.sorted;
    this.inView = this.sorted;
    /**
     * Where each lane that is shown lies, by its index.
     * @type {Map<number, {top: number, height: number}>}
     */
    this.bands = new Map();
    /** @type {number[]} */
    this.lanes = [];
    this.height = 0;
    this.width = 0;
    /** @type {Mark | undefined} */
    this.selected = undefined;
    this.canvas = make("canvas", { tabindex: "0", role: "application", "aria-label": "Waterfall. Left and right select, plus and minus zoom, 0 shows all." });
    this.listen();
  }

  get labelWidth() {
    return this.isNarrow ? 0 : Math.min(230, this.width / 4);
  }

  /** On a narrow screen a lane's name is above it, which leaves the whole width for the marks. */
  get isNarrow() {
    return this.width < 600;
  }

  /** @param {number} time */
  x(time) {
    return this.labelWidth + ((this.axis.place(time) - this.from) / (this.to - this.from)) * (this.width - this.labelWidth);
  }

  /** @param {number} x */
  placeAt(x) {
    return this.from + ((x - this.labelWidth) / (this.width - this.labelWidth)) * (this.to - this.from);
  }

  /** @param {Mark} mark */
  top(mark) {
    return (this.bands.get(mark.lane)?.top ?? 0) + (mark.row ?? 0) * podHeight;
  }

  /** @returns {Stretch} */
  get times() {
    return { from: this.axis.time(this.from), to: this.axis.time(this.to) };
  }

  /** @returns {Stretch} */
  get whole() {
    return { from: -0.03 * this.axis.end, to: 1.1 * this.axis.end };
  }

  get isZoomed() {
    return this.from !== this.whole.from || this.to !== this.whole.to;
  }

  /**
   * Changes what is shown. The caller then sets the view or the selection, which paints it.
   * @param {(mark: Mark) => boolean} keep
   * @param {(lane: Lane, index: number) => boolean} showsLane
   */
  filter(keep, showsLane) {
    this.lanes = this.drawing.lanes.flatMap((lane, i) => (showsLane(lane, i) ? [i] : []));
    this.layOut();
    this.shown = this.sorted.filter((mark) => this.bands.has(mark.lane) && keep(mark));
  }

  layOut() {
    this.bands.clear();
    this.height = axisHeight;
    for (const i of this.lanes) {
      const pods = this.drawing.lanes[i].pods;
      const band = { top: this.height + (this.isNarrow ? nameHeight : 0), height: pods ? pods * podHeight : laneHeight };
      this.bands.set(i, band);
      this.height = band.top + band.height;
    }
  }

  /** @param {boolean} isFolded */
  fold(isFolded) {
    this.axis = new Axis(isFolded ? this.drawing.folds : [], this.end);
    this.showAll();
  }

  showAll() {
    this.view(this.whole.from, this.whole.to);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  view(from, to) {
    this.from = from;
    this.to = to;
    const times = this.times;
    this.inView = this.shown.filter((mark) => mark.to >= times.from && mark.from <= times.to);
    this.paint();
  }

  /** @param {number} share of the view's width */
  pan(share) {
    const by = share * (this.to - this.from);
    this.view(this.from + by, this.to + by);
  }

  /**
   * Zooms about a place. By default that is the selected mark's, or else that of a mark near the middle.
   * @param {number} factor
   * @param {number} at
   */
  zoom(factor, at = this.anchor()) {
    const span = (this.to - this.from) * factor;
    if (span > 1e-4 && span < 4 * this.axis.end + 2) this.view(at - (at - this.from) * factor, at + (this.to - at) * factor);
  }

  anchor() {
    const middle = (this.from + this.to) / 2;
    const selected = this.selected && this.inView.includes(this.selected) ? this.selected : undefined;
    const mark = selected ?? this.inView.find((each) => this.axis.place(each.from) >= middle) ?? this.inView.at(-1);
    return mark ? Math.max(this.from, this.axis.place(mark.from)) : middle;
  }

  /** @param {Mark | undefined} mark */
  select(mark) {
    this.selected = mark;
    const half = (this.to - this.from) / 2;
    if (mark && (mark.to < this.times.from || mark.from > this.times.to)) {
      this.view(this.axis.place(mark.from) - half, this.axis.place(mark.from) + half);
    } else {
      this.paint();
    }
  }

  /**
   * Selects the mark that many after the selected one.
   * @param {number} count
   */
  step(count) {
    const at = this.selected ? this.shown.indexOf(this.selected) : -1;
    const next = at < 0 && Number.isFinite(count) ? this.shown.indexOf(this.inView[0]) : at + count;
    this.select(this.shown[Math.max(0, Math.min(next, this.shown.length - 1))]);
  }

  listen() {
    this.canvas.addEventListener("keydown", (event) => onKeys(event, {
      ArrowRight: () => (event.shiftKey ? this.pan(0.2) : this.step(1)),
      ArrowLeft: () => (event.shiftKey ? this.pan(-0.2) : this.step(-1)),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.showAll(),
    }));
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && document.activeElement !== this.canvas) return;
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 400), this.placeAt(event.offsetX));
    }, { passive: false });
    let dragged = 0;
    this.canvas.addEventListener("pointerdown", () => (dragged = 0));
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return;
      dragged += Math.abs(event.movementX);
      this.pan(-event.movementX / (this.width - this.labelWidth));
    });
    this.canvas.addEventListener("click", (event) => dragged < 4 && this.select(this.markAt(event.offsetX, event.offsetY)));
    new ResizeObserver(() => this.width !== this.canvas.clientWidth && this.paint()).observe(this.canvas);
  }

  /**
   * Returns the nearest mark, and of those under the pointer the shortest.
   * @param {number} x
   * @param {number} y
   */
  markAt(x, y) {
    /** @type {Mark | undefined} */
    let best;
    let least = 12;
    for (const mark of this.inView) {
      const look = looks[mark.class];
      const within = y - this.top(mark) - look.top;
      const away = Math.max(0, this.x(mark.from) - x, x - this.x(mark.to)) + Math.max(0, -within, within - look.height);
      const cost = away + (look.alpha ? 6 : 0);
      if (cost > least) continue;
      best = mark;
      least = cost;
    }
    return best;
  }

  paint() {
    const pen = this.canvas.getContext("2d");
    this.width = this.canvas.clientWidth;
    if (!pen || this.width === 0 || this.to === this.from) return;
    this.layOut();
    new Painter(this, pen).paint();
    this.onChange();
  }
}
