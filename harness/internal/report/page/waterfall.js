// @ts-check

/**
 * @typedef {{lane: number, from: number, to: number, class: string, text: string, seq: number}} Mark
 * @typedef {{lanes: {name: string, quiet?: boolean}[], marks: Mark[], chain: {mark: number, text: string}[]}} Drawing
 * @typedef {{label: string, colour: string, top: number, height: number, alpha?: number, width?: number}} Look
 */

/**
 * How each class of mark is drawn, from back to front. Height and width tell them apart as well as colour does.
 * @type {Record<string, Look>}
 */
const looks = {
  running: { label: "", colour: "faint", top: 5, height: 32, alpha: 0.13 },
  fault: { label: "fault is on", colour: "fault", top: 9, height: 24, alpha: 0.3 },
  silence: { label: "", colour: "fail", top: 11, height: 18, alpha: 0.16 },
  log: { label: "log line", colour: "faint", top: 31, height: 6 },
  change: { label: "", colour: "faint", top: 15, height: 12 },
  step: { label: "", colour: "ink", top: 7, height: 12, width: 3 },
  check: { label: "", colour: "calm", top: 23, height: 12, width: 3 },
  condition: { label: "", colour: "calm", top: 7, height: 12, width: 3 },
  event: { label: "", colour: "doubt", top: 23, height: 12, width: 3 },
  ok: { label: "request ok", colour: "pass", top: 15, height: 10 },
  watch: { label: "watch", colour: "calm", top: 15, height: 10 },
  unrelated: { label: "other error", colour: "faint", top: 12, height: 16, width: 3 },
  recovered: { label: "error, recovered from", colour: "doubt", top: 10, height: 19, width: 3 },
  miss: { label: "miss", colour: "fault", top: 13, height: 16 },
  turn: { label: "", colour: "fault", top: 5, height: 32, width: 3 },
  exit: { label: "exit", colour: "ink", top: 5, height: 32, width: 3 },
  mattered: { label: "error that mattered", colour: "fail", top: 5, height: 32, width: 4 },
};

const laneHeight = 42;
const axisHeight = 22;

/** Draws a trial's marks in lanes on one time axis. */
class Waterfall {
  /**
   * @param {Drawing} drawing
   * @param {(mark: Mark | undefined) => void} onChange is told of the selected mark, after each change of it or of the view
   */
  constructor(drawing, onChange) {
    this.drawing = drawing;
    this.onChange = onChange;
    this.sorted = drawing.marks.slice().sort((a, b) => a.from - b.from);
    this.end = drawing.marks.reduce((end, mark) => Math.max(end, mark.to), 0.01);
    this.from = 0;
    this.to = 0;
    this.shown = this.sorted;
    /** @type {number[]} */
    this.rows = [];
    /** @type {Mark | undefined} */
    this.selected = undefined;
    this.canvas = make("canvas", { tabindex: "0", role: "application", "aria-label": "Waterfall. Left and right select, plus and minus zoom, 0 shows all." });
    this.listen();
  }

  get labelWidth() {
    return Math.min(230, this.canvas.clientWidth / 4);
  }

  /** @param {number} time */
  x(time) {
    return this.labelWidth + ((time - this.from) / (this.to - this.from)) * (this.canvas.clientWidth - this.labelWidth);
  }

  /** @param {number} x */
  time(x) {
    return this.from + ((x - this.labelWidth) / (this.canvas.clientWidth - this.labelWidth)) * (this.to - this.from);
  }

  /**
   * @param {(mark: Mark) => boolean} keep
   * @param {boolean} quiet whether to show the cluster's own lanes
   */
  filter(keep, quiet) {
    this.rows = this.drawing.lanes.flatMap((lane, i) => (quiet || !lane.quiet ? [i] : []));
    this.shown = this.sorted.filter((mark) => this.rows.includes(mark.lane) && keep(mark));
    if (this.to === 0) this.showAll();
    else this.paint();
  }

  showAll() {
    this.view(-0.03 * this.end, 1.03 * this.end);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  view(from, to) {
    [this.from, this.to] = [from, to];
    this.paint();
  }

  /**
   * @param {number} factor
   * @param {number} at the time that stays where it is
   */
  zoom(factor, at = this.selected?.from ?? (this.from + this.to) / 2) {
    const span = (this.to - this.from) * factor;
    if (span > 1e-4 && span < 4 * this.end + 2) this.view(at - (at - this.from) * factor, at + (this.to - at) * factor);
  }

  /** @param {Mark | undefined} mark */
  select(mark) {
    this.selected = mark;
    const half = (this.to - this.from) / 2;
    if (mark && (mark.to < this.from || mark.from > this.to)) this.view(mark.from - half, mark.from + half);
    else this.paint();
  }

  listen() {
    this.canvas.addEventListener("keydown", (event) => {
      const at = this.selected ? this.shown.indexOf(this.selected) : -1;
      const pan = (/** @type {number} */ by) => this.view(this.from + by * (this.to - this.from), this.to + by * (this.to - this.from));
      /** @type {Record<string, () => void>} */
      const keys = {
        ArrowRight: () => (event.shiftKey ? pan(0.2) : this.select(this.shown[Math.min(at + 1, this.shown.length - 1)])),
        ArrowLeft: () => (event.shiftKey ? pan(-0.2) : this.select(this.shown[Math.max(at - 1, 0)])),
        "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2), 0: () => this.showAll(),
      };
      if (keys[event.key] && !event.ctrlKey && !event.metaKey && !event.altKey) {
        event.preventDefault();
        keys[event.key]();
      }
    });
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && document.activeElement !== this.canvas) return;
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 400), this.time(event.offsetX));
    }, { passive: false });
    let dragged = 0;
    this.canvas.addEventListener("pointerdown", () => (dragged = 0));
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return;
      dragged += Math.abs(event.movementX);
      const by = this.time(0) - this.time(event.movementX);
      this.view(this.from + by, this.to + by);
    });
    this.canvas.addEventListener("click", (event) => dragged < 4 && this.select(this.markAt(event.offsetX, event.offsetY)));
    new ResizeObserver(() => this.paint()).observe(this.canvas);
  }

  /**
   * Returns the nearest mark, and of those under the pointer the shortest.
   * @param {number} x
   * @param {number} y
   */
  markAt(x, y) {
    const [lane, within] = [this.rows[Math.floor((y - axisHeight) / laneHeight)], (y - axisHeight) % laneHeight];
    const [time, pixel] = [this.time(x), this.time(1) - this.time(0)];
    let [best, least] = [/** @type {Mark | undefined} */ (undefined), 12];
    for (const mark of this.shown) {
      const look = looks[mark.class];
      const away = Math.max(0, mark.from - time, time - mark.to) / pixel + Math.max(0, look.top - within, within - look.top - look.height);
      const cost = away + (look.alpha ? 6 : 0);
      if (mark.lane === lane && cost <= least) [best, least] = [mark, cost];
    }
    return best;
  }

  paint() {
    const [width, height] = [this.canvas.clientWidth, axisHeight + this.rows.length * laneHeight];
    const pen = this.canvas.getContext("2d");
    if (!pen || width === 0 || this.to === this.from) return;
    this.canvas.style.height = height + 2 + "px";
    [this.canvas.width, this.canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    /** @type {Record<string, string>} */
    const colours = {};
    for (const name of ["paper", "rule", "ink", "faint", "pass", "fail", "doubt", "calm", "fault"]) {
      this.canvas.style.color = `var(--${name})`;
      colours[name] = getComputedStyle(this.canvas).color;
    }
    this.paintFrame(pen, colours, width, height);
    pen.beginPath();
    pen.rect(this.labelWidth, 0, width, height);
    pen.clip();
    this.paintMarks(pen, colours, width);
    this.paintChain(pen, colours);
    this.onChange(this.selected);
  }

  /** @param {Mark} mark */
  top(mark) {
    return axisHeight + this.rows.indexOf(mark.lane) * laneHeight;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Record<string, string>} colours
   * @param {number} width
   * @param {number} height
   */
  paintFrame(pen, colours, width, height) {
    const rough = (this.to - this.from) / Math.max(2, width / 130);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((times) => times * power >= rough) ?? 10);
    for (let tick = Math.ceil(this.from / step); tick * step <= this.to; tick++) {
      pen.fillStyle = colours.rule;
      pen.fillRect(this.x(tick * step), 0, 1, height);
      pen.fillStyle = colours.faint;
      pen.fillText((tick * step).toFixed(Math.max(0, -Math.floor(Math.log10(step)))) + "s", this.x(tick * step) + 4, axisHeight / 2);
    }
    const fit = (/** @type {string} */ text) => {
      let kept = printable(text);
      while (kept.length > 2 && pen.measureText(kept).width > this.labelWidth - 12) kept = kept.slice(0, -2) + "…";
      return kept;
    };
    this.rows.forEach((lane, row) => {
      const [top, parts] = [axisHeight + row * laneHeight, this.drawing.lanes[lane].name.match(/^(fault \d+: \S+) (.*)$/s)];
      pen.fillStyle = colours.rule;
      pen.fillRect(0, top, width, 1);
      pen.fillStyle = parts ? colours.fault : colours.ink;
      if (parts) [1, 2].forEach((part) => pen.fillText(fit(parts[part]), 8, top + 14 * part));
      else pen.fillText(fit(this.drawing.lanes[lane].name), 8, top + laneHeight / 2);
    });
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Record<string, string>} colours
   * @param {number} width
   */
  paintMarks(pen, colours, width) {
    const [origin, scale] = [this.x(0), this.x(1) - this.x(0)];
    const visible = Map.groupBy(this.shown.filter((mark) => mark.to >= this.from && mark.from <= this.to), (mark) => mark.class);
    for (const [name, look] of Object.entries(looks)) {
      /** How far each lane is painted already, so that a crowd of marks costs no more than its pixels. */
      const painted = this.drawing.lanes.map(() => -Infinity);
      for (const mark of visible.get(name) ?? []) {
        const left = Math.max(origin + mark.from * scale, this.labelWidth);
        const right = Math.min(width, Math.max(origin + mark.to * scale, left + (look.width ?? 2)));
        if (right < painted[mark.lane] + 0.5) continue;
        painted[mark.lane] = right;
        [pen.fillStyle, pen.globalAlpha] = [colours[look.colour], look.alpha ?? 1];
        pen.fillRect(left, this.top(mark) + look.top, right - left, look.height);
        pen.globalAlpha = 1;
        if (name === "silence" && right - left > 90) pen.fillText("no retry", (left + right) / 2 - 20, this.top(mark) + 20);
      }
    }
    if (this.selected && this.rows.includes(this.selected.lane)) {
      const [mark, look] = [this.selected, looks[this.selected.class]];
      [pen.strokeStyle, pen.lineWidth] = [colours.ink, 1.5];
      pen.strokeRect(this.x(mark.from) - 3, this.top(mark) + look.top - 3, Math.max(3, this.x(mark.to) - this.x(mark.from)) + 6, look.height + 6);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Record<string, string>} colours
   */
  paintChain(pen, colours) {
    /** @type {{number: number, x: number, y: number}[]} */
    const points = [];
    this.drawing.chain.forEach((link, i) => {
      const mark = this.drawing.marks[link.mark];
      const point = { number: i + 1, x: this.x(mark.from) + 14, y: this.top(mark) + laneHeight / 2 };
      while (points.some((other) => other.y === point.y && Math.abs(other.x - point.x) < 18)) point.x += 6;
      if (this.rows.includes(mark.lane)) points.push(point);
    });
    [pen.strokeStyle, pen.lineWidth, pen.textAlign, pen.font] = [colours.faint, 1, "center", "bold 11px system-ui, sans-serif"];
    pen.setLineDash([3, 3]);
    pen.beginPath();
    for (const point of points) pen.lineTo(point.x, point.y);
    pen.stroke();
    for (const point of points) {
      pen.fillStyle = colours.ink;
      pen.beginPath();
      pen.arc(point.x, point.y, 8, 0, 2 * Math.PI);
      pen.fill();
      pen.fillStyle = colours.paper;
      pen.fillText(String(point.number), point.x, point.y + 1);
    }
  }
}
