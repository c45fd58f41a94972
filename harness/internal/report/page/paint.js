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
    waterfall.canvas.style.height = waterfall.height + 2 + "px";
    waterfall.canvas.width = this.width * devicePixelRatio;
    waterfall.canvas.height = waterfall.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.paintLanes();
    pen.beginPath();
    pen.rect(waterfall.labelWidth, 0, this.width, waterfall.height);
    pen.clip();
    this.paintTicks();
    this.paintMarks();
    this.paintFolds();
    this.paintSelection();
    this.paintChain();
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
      const lines = parts ? parts.slice(1) : [lane.name];
      pen.fillStyle = this.colour("rule");
      pen.fillRect(0, band.top, this.width, 1);
      pen.fillStyle = this.colour(parts ? "fault" : "ink");
      pen.font = `${lane.pods ? "bold" : ""} 12px system-ui, sans-serif`;
      lines.forEach((line, i) => pen.fillText(this.fit(line, waterfall.labelWidth - 12), 8, band.top + (band.height * (i + 1)) / (lines.length + 1)));
    }
    pen.font = "12px system-ui, sans-serif";
  }

  paintTicks() {
    const { pen, waterfall } = this;
    for (const tick of waterfall.axis.ticks(waterfall.from, waterfall.to, Math.max(3, this.width / 110))) {
      const x = waterfall.x(tick.time);
      pen.fillStyle = this.colour("rule");
      pen.fillRect(x, 0, 1, waterfall.height);
      pen.fillStyle = this.colour("faint");
      const right = x + 8 + pen.measureText(tick.label).width;
      const isCovered = waterfall.axis.folds.some((fold) => fold.from >= tick.time && waterfall.x(fold.from) < right);
      if (!isCovered && right < this.width) pen.fillText(tick.label, x + 4, axisHeight / 2);
    }
  }

  paintFolds() {
    const { pen, waterfall } = this;
    for (const fold of waterfall.axis.folds) {
      const left = Math.max(waterfall.labelWidth, waterfall.x(fold.from));
      const width = Math.min(this.width, waterfall.x(fold.to)) - left;
      if (width <= 0) continue;
      pen.fillStyle = this.colour("panel");
      pen.globalAlpha = 0.5;
      pen.fillRect(left, 0, width, waterfall.height);
      pen.globalAlpha = 1;
      pen.fillRect(left, 0, width, axisHeight);
      pen.strokeStyle = this.colour("faint");
      pen.setLineDash([2, 4]);
      pen.strokeRect(left, -1, width, waterfall.height + 2);
      pen.setLineDash([]);
      const long = duration(fold.to - fold.from, 0);
      const label = [`${long} with nothing new`, `${long} folded`].find((text) => pen.measureText(text).width < width - 6) ?? long;
      pen.fillStyle = this.colour("ink");
      pen.fillText(label, left + (width - pen.measureText(label).width) / 2, axisHeight / 2);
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
    const room = label ? right - left - this.pen.measureText(label).width : 0;
    if (!label || room < 6) return;
    this.pen.fillStyle = this.colour("ink");
    this.pen.fillText(printable(label), left + room / 2, y);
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
      const point = { number: i + 1, x: waterfall.x(mark.from) + 14, y: waterfall.top(mark) + laneHeight / 2 };
      while (points.some((other) => other.y === point.y && Math.abs(other.x - point.x) < 18)) point.x += 6;
      if (waterfall.bands.has(mark.lane)) points.push(point);
    });
    pen.strokeStyle = this.colour("faint");
    pen.lineWidth = 1;
    pen.textAlign = "center";
    pen.font = "bold 11px system-ui, sans-serif";
    pen.setLineDash([3, 3]);
    pen.beginPath();
    for (const point of points) pen.lineTo(point.x, point.y);
    pen.stroke();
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
