// @ts-check

/** Paints one picture of a waterfall. */
class Painter {
  /**
   * @param {Waterfall} waterfall
   * @param {CanvasRenderingContext2D} pen
   */
  constructor(waterfall, pen) {
    this.waterfall = waterfall;
    this.pen = pen;
    this.width = waterfall.canvas.clientWidth;
    /** @type {Map<string, string>} */
    this.colours = new Map();
  }

  /**
   * Resolves a colour of page.css for the present theme.
   * @param {string} name
   * @returns {string}
   */
  colour(name) {
    const canvas = this.waterfall.canvas;
    if (!this.colours.has(name)) {
      canvas.style.color = `var(--${name})`;
      this.colours.set(name, getComputedStyle(canvas).color);
    }
    return this.colours.get(name) ?? "";
  }

  paint() {
    const { pen, waterfall } = this;
    const height = waterfall.height + Math.min(2, waterfall.axis.folds.length) * foldRowHeight;
    waterfall.canvas.style.height = height + 2 + "px";
    waterfall.canvas.width = this.width * devicePixelRatio;
    waterfall.canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.save();
    pen.beginPath();
    pen.rect(waterfall.labelWidth, 0, this.width, height);
    pen.clip();
    this.paintTicks();
    this.paintFolds();
    this.paintRests();
    this.paintMarks();
    this.paintSelection();
    this.paintChain();
    pen.restore();
    this.paintLanes();
  }

  /**
   * Shortens a text in its middle, since names tend to differ at their ends.
   * @param {string} text
   * @param {number} room
   */
  fit(text, room) {
    const whole = printable(text);
    let fitted = whole;
    for (let kept = Math.min(whole.length, 120) - 1; kept > 1 && this.pen.measureText(fitted).width > room; kept--) {
      fitted = whole.slice(0, Math.floor(kept / 2)) + "…" + whole.slice(-Math.ceil(kept / 2));
    }
    return fitted;
  }

  paintLanes() {
    const { pen, waterfall } = this;
    for (const [index, band] of waterfall.bands) {
      const lane = waterfall.drawing.lanes[index];
      const parts = lane.name.match(/^(fault \d+: \S+) (.*)$/s);
      const top = band.top - (waterfall.isNarrow ? nameHeight : 0);
      pen.fillStyle = this.colour("rule");
      pen.fillRect(0, top, this.width, 1);
      pen.fillStyle = this.colour(parts ? "fault" : "ink");
      if (waterfall.isNarrow) {
        pen.fillText(this.fit(lane.name, this.width - 8), 4, top + nameHeight / 2 + 2);
        continue;
      }
      const lines = parts ? parts.slice(1) : [lane.name];
      lines.forEach((line, i) => pen.fillText(this.fit(line, waterfall.labelWidth - 12), 8, top + (band.height * (i + 1)) / (lines.length + 1)));
    }
  }

  paintTicks() {
    const { pen, waterfall } = this;
    let free = -Infinity;
    for (const tick of waterfall.axis.ticks(waterfall.from, waterfall.to, Math.max(4, this.width / 110))) {
      const x = waterfall.x(tick.time);
      if (x < free) continue;
      free = x + 10 + pen.measureText(tick.label).width;
      pen.fillStyle = this.colour("rule");
      pen.fillRect(x, 0, 1, waterfall.height);
      pen.fillStyle = this.colour("faint");
      if (free < this.width) pen.fillText(tick.label, x + 4, axisHeight / 2);
    }
  }

  /** A fold is often narrower than its label, so the labels hang below the lanes in two rows. The longest folds get theirs first. */
  paintFolds() {
    const { pen, waterfall } = this;
    /** @type {{row: number, left: number, right: number}[]} */
    const labels = [];
    for (const fold of waterfall.axis.folds.toSorted((a, b) => b.to - b.from - (a.to - a.from))) {
      const left = Math.max(waterfall.labelWidth, waterfall.x(fold.from));
      const width = Math.min(this.width, waterfall.x(fold.to)) - left;
      if (width <= 0) continue;
      const text = duration(fold.to - fold.from, 0) + " idle";
      const room = pen.measureText(text).width + 10;
      const start = Math.max(waterfall.labelWidth, Math.min(left + (width - room) / 2, this.width - room));
      const row = [0, 1].find((each) => !labels.some((other) => other.row === each && other.left < start + room + 2 && start < other.right + 2));
      pen.fillStyle = this.colour("fold");
      pen.fillRect(left, axisHeight, width, waterfall.height - axisHeight);
      if (row === undefined) continue;
      labels.push({ row, left: start, right: start + room });
      const top = waterfall.height + row * foldRowHeight;
      pen.fillRect(start, top, room, foldRowHeight - 2);
      pen.fillStyle = this.colour("ink");
      pen.fillText(text, start + 5, top + foldRowHeight / 2);
    }
  }

  /** A point of rest divides all the lanes, and is named to its left, where the wait for it is. */
  paintRests() {
    const { pen, waterfall } = this;
    let free = waterfall.labelWidth;
    pen.fillStyle = this.colour("rest");
    for (const mark of waterfall.inView.filter((each) => each.class === "rest")) {
      const x = waterfall.x(mark.from);
      for (let y = axisHeight; y < waterfall.height; y += 8) pen.fillRect(x, y, 1.5, 4);
      const label = [`at rest: ${mark.label}`, mark.label ?? ""].find((text) => x - 26 - pen.measureText(text).width > free);
      if (label) pen.fillText(printable(label), x - 6 - pen.measureText(label).width, waterfall.top(mark) + laneHeight / 2);
      free = x;
    }
  }

  paintMarks() {
    const { pen, waterfall } = this;
    const visible = Map.groupBy(waterfall.inView, (mark) => mark.class);
    const first = waterfall.labelWidth;
    for (const [name, look] of Object.entries(looks)) {
      /** How far each row is painted already, so that a crowd of marks costs no more than its pixels. */
      const painted = new Map();
      for (const mark of visible.get(name) ?? []) {
        const top = waterfall.top(mark);
        const left = Math.max(waterfall.x(mark.from), first);
        const right = Math.min(this.width, Math.max(waterfall.x(mark.to), left + (look.width ?? 2)));
        if (right < painted.get(top) + 0.5) continue;
        painted.set(top, right);
        pen.fillStyle = this.colour(look.colour);
        pen.globalAlpha = look.alpha ?? 1;
        pen.fillRect(left, top + look.top, right - left - (mark.label ? 1 : 0), look.height);
        pen.globalAlpha = 1;
        this.paintLabel(name === "silence" ? look.label : mark.label, left, right, top + look.top + look.height / 2);
      }
    }
  }

  /**
   * @param {string | undefined} label
   * @param {number} left
   * @param {number} right
   * @param {number} y
   */
  paintLabel(label, left, right, y) {
    const room = right - left - 28; // a number of the chain may stand at its start
    if (!label || room < 40) return;
    let fitted = printable(label).slice(0, 200);
    while (this.pen.measureText(fitted).width > room) fitted = fitted.slice(0, -2) + "…";
    this.pen.fillStyle = this.colour("ink");
    this.pen.fillText(fitted, left + 24 + (room - this.pen.measureText(fitted).width) / 2, y);
  }

  paintSelection() {
    const { pen, waterfall } = this;
    const mark = waterfall.selected;
    if (!mark || !waterfall.bands.has(mark.lane)) return;
    const look = looks[mark.class];
    const left = waterfall.x(mark.from);
    pen.strokeStyle = this.colour("ink");
    pen.lineWidth = 1.5;
    pen.strokeRect(left - 3, waterfall.top(mark) + look.top - 3, Math.max(3, waterfall.x(mark.to) - left) + 6, look.height + 6);
  }

  paintChain() {
    const { pen, waterfall } = this;
    /** @type {{number: number, x: number, y: number}[]} */
    const points = [];
    waterfall.drawing.chain.forEach((link, i) => {
      const mark = waterfall.drawing.marks[link.mark];
      const point = { number: i + 1, x: waterfall.x(mark.from) + 14, y: waterfall.top(mark) + (waterfall.drawing.lanes[mark.lane].pods ? podHeight : laneHeight) / 2 };
      while (points.some((other) => other.y === point.y && Math.abs(other.x - point.x) < 18)) point.x += 6;
      if (waterfall.bands.has(mark.lane)) points.push(point);
    });
    pen.textAlign = "center";
    pen.font = "bold 11px system-ui, sans-serif";
    for (const point of points) {
      pen.fillStyle = this.colour("ink");
      pen.beginPath();
      pen.arc(point.x, point.y, 8, 0, 2 * Math.PI);
      pen.fill();
      pen.fillStyle = this.colour("paper");
      pen.fillText(String(point.number), point.x, point.y + 1);
    }
  }
}
