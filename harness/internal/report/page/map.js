// @ts-check

/** The map of what an exploration tried: a bar for each group of plans, which opens to a list of them. */
class PlanMap {
  /** @param {Tried[]} plans */
  constructor(plans) {
    const wish = address();
    const order = Object.keys(outcomes);
    this.plans = plans.toSorted((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome) || (a.faults < b.faults ? -1 : 1));
    this.outcome = wish.get("outcome") ?? "";
    this.search = searchBox("Find a plan, object or fault", wish.get("find"));
    this.by = make("select", { "aria-label": "How to group the plans" },
      make("option", { value: "" }, "By life and kind of fault"), make("option", { value: "dependency" }, "By dependency"));
    this.by.selectedIndex = wish.has("by") ? 1 : 0;
    this.chips = [...Map.groupBy(this.plans, (plan) => plan.outcome)].map(([outcome, own]) => this.chip(outcome, own.length));
    this.notice = make("div");
    this.groups = make("div", { id: "groups" });
    const controls = make("div", { class: "controls" }, this.search, this.by);
    controls.addEventListener("input", () => this.draw());
    this.element = make("div", { id: "map" }, bar(this.plans, plans.length), make("div", { class: "controls" }, ...this.chips), controls, this.notice, this.groups);
    this.draw();
  }

  /**
   * @param {string} outcome
   * @param {number} count
   */
  chip(outcome, count) {
    const chip = button(() => {
      this.outcome = this.outcome === outcome ? "" : outcome;
      this.draw();
    }, make("span", { class: "dot " + outcomes[outcome].look }), `${count} ${outcome}`);
    return Object.assign(chip, { className: "chip", value: outcome, title: outcomes[outcome].means });
  }

  draw() {
    const wanted = this.search.value.toLowerCase();
    const shown = this.plans.filter((plan) => (!this.outcome || plan.outcome === this.outcome) && `${plan.faults} ${plan.kind} ${plan.dependency}`.toLowerCase().includes(wanted));
    for (const chip of this.chips) chip.ariaPressed = String(chip.value === this.outcome);
    const filters = [this.outcome && `${this.outcome}. ${outcomes[this.outcome]?.means ?? ""}`, wanted && `with "${this.search.value}"`];
    this.notice.replaceChildren(...filterNotice(`${shown.length} of ${counted(this.plans.length, "plan")}`, filters, () => {
      this.outcome = this.search.value = "";
      this.draw();
    }));
    const sections = this.by.value ? new Map([["", shown]]) : Map.groupBy(shown.toSorted((a, b) => placeOf(a.life) - placeOf(b.life)), (plan) => plan.life);
    const rows = [...sections].map(([life, own]) => ({ life, own, groups: [...Map.groupBy(own, (plan) => groupOf(life, plan))] }));
    const most = Math.max(...rows.flatMap(({ groups }) => groups.map(([, own]) => own.length)));
    const opens = shown.length < this.plans.length && shown.length <= 30;
    this.groups.replaceChildren(...rows.flatMap(({ life, own, groups }) => [
      ...(life ? [make("h3", {}, life, " ", make("span", { class: "faint" }, `${lives[life]} · ${counted(own.length, "plan")}`))] : []),
      ...groups.map(([name, plans]) => planGroup(life, name, plans, most, opens)),
    ]));
    remember({ outcome: this.outcome, find: this.search.value, by: this.by.value });
  }
}

/**
 * The tests are one life with a row for each. Without a life, the rows are the dependencies.
 * @type {(life: string, plan: Tried) => string}
 */
const groupOf = (life, plan) => (life === "test" ? plan.label.slice("test ".length) : life ? plan.kind : plan.dependency);

/** @type {(life: string) => number} */
const placeOf = (life) => Object.keys(lives).indexOf(life);

/**
 * Returns a bar with a part for each outcome. It is as long as can be for the most plans.
 * @param {Tried[]} plans
 * @param {number} most
 */
function bar(plans, most) {
  const parts = [...Map.groupBy(plans, (plan) => plan.outcome)].map(([outcome, own]) =>
    make("span", { class: outcomes[outcome].look, style: `flex: ${own.length}`, title: `${own.length} ${outcome}` }));
  return make("span", { class: "bar", "aria-hidden": "true", style: `width: ${(100 * plans.length) / most}%` }, ...parts);
}

/**
 * @param {string} life
 * @param {string} name
 * @param {Tried[]} plans
 * @param {number} most
 * @param {boolean} isOpen
 */
function planGroup(life, name, plans, most, isOpen) {
  const counts = [...Map.groupBy(plans, (plan) => plan.outcome)].flatMap(([outcome, own], i) =>
    [i ? ", " : "", make("span", outcome === "failed" ? { class: "fail" } : {}, `${own.length} ${outcome}`)]);
  const summary = make("summary", {}, make("span", { class: "name" }, name), make("span", {}, bar(plans, most)), make("span", { class: "faint" }, ...counts));
  const group = make("details", { class: "group", "data-name": `${life} ${name}` }, summary);
  // There may be thousands of plans, so a list is made only once it is seen.
  const fill = () => group.open && group.childElementCount === 1 && group.append(make("ul", {}, ...plans.map((plan) => planLine(plan, life === "test" ? "" : plan.label))));
  group.addEventListener("toggle", fill);
  group.open = isOpen;
  fill();
  return group;
}

/**
 * @param {Tried} plan
 * @param {string} label of its life, unless its group has that
 */
function planLine(plan, label) {
  const { sign, look } = outcomes[plan.outcome];
  const trial = plan.trial ?? (plan.pool ? { dir: plan.pool, scenario: "", seed: 0 } : undefined);
  const said = [plan.trial?.findings[0]?.message, excusesOf(plan.trial)[0], plan.trial?.warnings?.[0]?.message, plan.trial?.reasons?.[0]];
  const more = plan.sameAs ? "the same as " + plan.sameAs : said.find(Boolean);
  return make("li", {}, make("span", { class: "cell " + look, "aria-hidden": "true" }, sign), make("div", {},
    trial ? make("a", { href: linkTo(trial) }, plan.fault) : plan.fault,
    make("span", { class: "faint" }, `${label && " · in " + label} · ${plan.outcome}`),
    ...(more ? [make("div", { class: "faint" }, more)] : [])));
}
