// @ts-check
"use strict";

/**
 * @typedef {{id: string, judge: string, message: string}} Finding
 * @typedef {{scenario: string, seed: number, verdict: string, durationMs: number, dir: string, again: string, faults?: string,
 *   findings: Finding[], reasons?: string[], doubts?: string[], notes?: string[], timeline?: {atMs: number, text: string}[]}} Trial
 * @typedef {{kind: string, planned: number, passed: number, failed: number, inconclusive: number}} Coverage
 * @typedef {{dependencies: string[], coverage: Coverage[], flaws: {trial: Trial, scenario: string, plans?: string[]}[],
 *   untried: string[], notes?: string[]}} Exploration
 * @typedef {{from: string, to: string, failures: number, trials: number}} Period
 * @typedef {{signature: string[], scenarios: string[], failures: number, trials: number, rate: number, low: number, high: number,
 *   share: number, firstSeen: string, lastSeen: string, history: Period[], smallest: string, replay: string}} Group
 * @typedef {{trials: Trial[], gaps: string[] | null, waterfalls: Record<string, string>, exploration?: Exploration,
 *   report?: {runs: number, groups: Group[]}, replay?: {cameBack: number}}} Run
 */

/**
 * Makes an element. Strings become text nodes, so that nothing from a trial is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return element;
}

/**
 * Spells out control characters.
 * @param {string} text
 * @returns {string}
 */
function printable(text) {
  return text.replace(/[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g, (c) => "\\x" + c.charCodeAt(0).toString(16).padStart(2, "0"));
}

/**
 * @param {() => void} act
 * @param {(Node | string)[]} children
 * @returns {HTMLButtonElement}
 */
function button(act, ...children) {
  const element = make("button", { type: "button" }, ...children);
  element.addEventListener("click", act);
  return element;
}

/** @type {(at: number) => HTMLElement} */
const clock = (at) => make("span", { class: "time" }, at.toFixed(2) + "s");

/** @type {(trial: Trial) => string} */
const titleOf = (trial) => (trial.faults ? `${trial.scenario}: ${trial.faults}` : `${trial.scenario}, seed ${trial.seed}`);

/** @type {(trial: Trial) => string} */
const linkTo = (trial) => "#trial=" + encodeURIComponent(trial.dir || titleOf(trial));
