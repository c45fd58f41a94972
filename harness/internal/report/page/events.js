// @ts-check

/** Browsers cannot lay out anything much taller, in pixels. A longer list scrolls by less than its rows' height. */
const tallest = 8e6;

/** Lists the marks in view. Only the rows that can be seen exist, so it is as quick with any number of them. */
class EventList {
  /** @param {Waterfall} waterfall */
  constructor(waterfall) {
    this.waterfall = waterfall;
    this.window = make("div", { class: "window", role: "presentation" });
    this.spacer = make("div", { role: "presentation" }, this.window);
    this.element = make("div", { class: "rows", role: "listbox", tabindex: "0", "aria-label": "Events. Up and down select." }, this.spacer);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => onKeys(event, {
      ArrowDown: () => waterfall.step(1),
      ArrowUp: () => waterfall.step(-1),
      PageDown: () => waterfall.step(this.rowsSeen - 1),
      PageUp: () => waterfall.step(1 - this.rowsSeen),
      Home: () => waterfall.step(-Infinity),
      End: () => waterfall.step(Infinity),
    }));
  }

  get rowHeight() {
    return parseFloat(getComputedStyle(this.element).getPropertyValue("--row"));
  }

  get rowsSeen() {
    return Math.floor(this.element.clientHeight / this.rowHeight);
  }

  /** How many pixels of rows one pixel of scrolling stands for. */
  get pace() {
    const hidden = this.waterfall.inView.length * this.rowHeight - this.element.clientHeight;
    return Math.max(1, hidden / (tallest - this.element.clientHeight));
  }

  /** Follows a change of the waterfall, and scrolls to the selected row if that cannot be seen. */
  update() {
    const { inView, selected } = this.waterfall;
    this.spacer.style.height = Math.min(tallest, inView.length * this.rowHeight) + "px";
    const at = selected ? inView.indexOf(selected) : -1;
    const first = (this.element.scrollTop * this.pace) / this.rowHeight;
    if (at >= 0 && (at < first || at >= first + this.rowsSeen - 1)) {
      this.element.scrollTop = ((at - this.rowsSeen / 2) * this.rowHeight) / this.pace;
    }
    this.draw();
  }

  draw() {
    const above = this.element.scrollTop * this.pace;
    const first = Math.floor(above / this.rowHeight);
    const marks = this.waterfall.inView.slice(first, first + this.rowsSeen + 2);
    this.element.removeAttribute("aria-activedescendant");
    this.window.style.top = this.element.scrollTop - (above % this.rowHeight) + "px";
    this.window.replaceChildren(...marks.map((mark, i) => this.row(mark, first + i)));
  }

  /**
   * @param {Mark} mark
   * @param {number} index
   */
  row(mark, index) {
    const { drawing, selected, inView } = this.waterfall;
    const state = { "aria-selected": String(mark === selected), "aria-posinset": String(index + 1), "aria-setsize": String(inView.length) };
    const row = make("div", { role: "option", id: "row-" + index, ...state },
      clock(mark.from), swatch(mark.class),
      make("span", { class: "who" }, drawing.lanes[mark.lane].name), make("span", { class: "what" }, mark.text.slice(0, 400).replaceAll("\n", "; ")));
    row.addEventListener("click", () => this.waterfall.select(mark));
    if (mark === selected) this.element.setAttribute("aria-activedescendant", row.id);
    return row;
  }
}
