// @ts-check

/**
 * How a class of mark is drawn. Each label has a colour of its own in page.css.
 * @typedef {{label: string, colour: string, top: number, height: number, alpha?: number, width?: number}} Look
 */

/**
 * The classes, from back to front. Height and width tell them apart as well as colour does.
 * @type {Record<string, Look>}
 */
const looks = {
  running: { label: "running", colour: "running", top: 5, height: 32, alpha: 0.2 },
  fault: { label: "fault is on", colour: "fault", top: 9, height: 24, alpha: 0.3 },
  silence: { label: "no retry", colour: "silence", top: 11, height: 18, alpha: 0.25 },
  waiting: { label: "not Ready", colour: "waiting", top: 4, height: 18, alpha: 0.45 },
  ready: { label: "Ready", colour: "ready", top: 4, height: 18, alpha: 0.35 },
  completed: { label: "pod has completed", colour: "completed", top: 4, height: 18, alpha: 0.3 },
  log: { label: "log line", colour: "faint", top: 31, height: 6 },
  change: { label: "change, condition or Event", colour: "object", top: 15, height: 12 },
  condition: { label: "change, condition or Event", colour: "object", top: 7, height: 12, width: 3 },
  event: { label: "change, condition or Event", colour: "object", top: 23, height: 12, width: 3 },
  step: { label: "step or check", colour: "step", top: 7, height: 12, width: 3 },
  check: { label: "step or check", colour: "step", top: 23, height: 12, width: 3 },
  rest: { label: "point of rest", colour: "rest", top: 5, height: 32, width: 3 },
  ok: { label: "request ok", colour: "pass", top: 15, height: 10 },
  watch: { label: "watch", colour: "calm", top: 15, height: 10 },
  unrelated: { label: "other error", colour: "other", top: 12, height: 16, width: 3 },
  recovered: { label: "error, recovered from", colour: "recovered", top: 10, height: 19, width: 3 },
  miss: { label: "miss", colour: "miss", top: 13, height: 16 },
  turn: { label: "turn of a fault, mount or wait", colour: "turn", top: 5, height: 32, width: 3 },
  probe: { label: "probe failed", colour: "probe", top: 2, height: 11, width: 5 },
  restart: { label: "restart", colour: "restart", top: 1, height: 24, width: 4 },
  exit: { label: "exit", colour: "ink", top: 5, height: 32, width: 3 },
  mattered: { label: "error that mattered", colour: "fail", top: 5, height: 32, width: 4 },
};

/**
 * Returns a small picture of a class of mark, in its shape and colour.
 * @param {string} name
 * @returns {HTMLElement}
 */
function swatch(name) {
  const look = looks[name];
  const size = `width: ${look.alpha ? 16 : 3 + (look.width ?? 2)}px; height: ${Math.round(3 + look.height / 3)}px`;
  const shape = make("span", { style: `${size}; background: var(--${look.colour}); opacity: ${look.alpha ?? 1}` });
  return make("span", { class: "swatch", "aria-hidden": "true" }, shape);
}
