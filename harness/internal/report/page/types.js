// @ts-check
"use strict";

// What Go hands to the page: a result (see docs/reference/results.md), and a drawing of each trial (see waterfall.go).

/**
 * @typedef {{id: string, judge: string, rule?: string, object?: string, message: string, knownFrom?: string}} Finding
 * @typedef {{scenario: string, seed: number, verdict: string, durationMs: number, clockMs?: number, dir: string, again: string,
 *   faults?: string, vars?: Record<string, string>, cluster?: string, kubernetes?: string, run?: string, started?: string,
 *   findings: Finding[], warnings?: Finding[], reasons?: string[], doubts?: string[], notes?: string[], timeline?: {atMs: number, text: string}[],
 *   excused?: boolean, isPool?: boolean, departure?: Departure}} Trial
 * @typedef {{seq: number, atMs: number, text: string, times?: number}} Act
 * @typedef {Act & {source?: string, usual?: boolean, telling?: boolean}} LogLine
 * @typedef {{here?: Act, clean?: Act, kind?: string, differs?: boolean, departs?: boolean}} Row
 * @typedef {{program: string, clean: string, at: Act, missing?: Act[], extra?: Act[], log?: LogLine[], unlogged?: LogLine,
 *   advice?: string, rows?: Row[]}} Departure
 * @typedef {{faults: string, kind: string, dependency: string, outcome: string, how?: string, pool?: string, sameAs?: string}} Plan
 * @typedef {{ids?: string[], trial: Trial, scenario: string, checkedIn?: string, plans?: string[], summary?: string, runs?: number,
 *   showed?: number, confirmedOn?: string[], blame?: {whose?: string, why: string}, also?: Flaw[]}} Flaw
 * @typedef {{dependencies: string[], flaws: Flaw[], plans?: Plan[], untried: string[], unreached?: string[],
 *   unconfirmed?: string[], doubts?: string[], warnings?: (Finding & {plans: string[]})[], leftOut?: string[], notes?: string[], like?: Likeness}} Exploration
 * @typedef {{faults: string, dir: string, again: string, scenario?: string, symptom?: boolean,
 *   lines: {at: string, log: string, program: string, trial: string}[]}} Match
 * @typedef {{log: string, complaints: number, clues: {kind: string, at: string, plans: string[]}[], matches: Match[], unlike?: string[]}} Likeness
 * @typedef {{id: string, from: string, shown: boolean, message?: string, dir?: string}} Known
 * @typedef {{from: string, to: string, failures: number, trials: number}} Period
 * @typedef {{ids?: string[], signature: string[], known?: boolean, firstSeen: string, lastSeen: string, history: Period[], smallest: string, replay: string}} Group
 * @typedef {{id: string, started: string, seed: number, shard?: string}} Source
 * @typedef {{trials: Trial[], known?: Known[], run?: Source, exploration?: Exploration, shrunk?: Flaw, replay?: {cameBack: number},
 *   report?: {runs: number, sources?: Source[], groups: Group[]}, gaps: string[] | null, absentKnown: string, judges: Record<string, string>,
 *   frequencies: string[] | null, origins: Record<string, string>, waterfalls: Record<string, string>}} Run
 *
 * @typedef {{lane: number, from: number, to: number, class: string, text: string, seq: number, reply?: number, row?: number, label?: string}} Mark
 * @typedef {{name: string, quiet?: boolean, pods?: number}} Lane
 * @typedef {{from: number, to: number}} Stretch
 * @typedef {{lanes: Lane[], marks: Mark[], chain: {mark: number, text: string}[], folds: Stretch[]}} Drawing
 */

/** @type {Run} */
const run = JSON.parse(document.getElementById("data")?.textContent ?? "");
