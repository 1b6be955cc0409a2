"use strict";
// The recording as data.rs gives it, and which of it the reader has asked for.
/* exported overview, turns, view, isFiltered, select, size */

/**
 * @typedef {{effect: string, path: string, seq: number, time: number, from?: string, notes?: string[], flags?: string}} Item
 * @typedef {{label: string, tone: string, text: string, result: string}} Deed
 * @typedef {{depth: number, pid: ?number, command: string, exit: ?number}} Process
 * @typedef {{id: ?string, tool: ?string, command: ?string, cwd: ?string, depth: number, started: ?number,
 *   ended: ?number, exit: ?number, complete: boolean, processes: Process[], deeds: Deed[], items: Item[]}} Call
 * @typedef {{number: ?number, prompt: ?string, said: ?string, started: number, complete: boolean, calls: Call[]}} Turn
 * @typedef {{turn: number, answer: string, deed: string, subject: string, rest: ?string, path: ?string, why: string,
 *   notes: string[]}} Claim
 * @typedef {{turn: ?number, effect: string, path: ?string, from: ?string, changes: number, certain: boolean}} Line
 * @typedef {{path: string, amount: string, lines: string[]}} FileDiff
 * @typedef {{files: FileDiff[], missing: string[]}} Diffs
 * @typedef {{title: string, id: string, digest: ?string, command: string, project: string, started: number,
 *   ended: ?number, part: ?string, totals: string, complete: boolean, lost: number, wordless: number,
 *   claims: Claim[], unchecked: [number, string][], deletes: Line[], discarded: Line[], diffs: ?Diffs,
 *   outside: Line[], gaps: string[]}} Overview
 * @typedef {{call: Call, items: Item[]}} ShownCall
 * @typedef {{turn: Turn, calls: ShownCall[]}} ShownTurn
 */

/** @param {string} kind */
function embedded(kind) {
  return [...document.querySelectorAll(`script[data-${kind}]`)].map((block) => JSON.parse(block.textContent ?? ""));
}

/** @type {Overview} */
const overview = embedded("overview")[0];
/** @type {Turn[]} */
const turns = embedded("turn");

const view = {
  /** In lower case. */
  query: "",
  /** @type {Set<string>} */
  effects: new Set(),
  outside: false,
  noise: false,
  /** Whether all calls are unfolded, if the reader has said. @type {?boolean} */
  unfolded: null,
  printing: false,
};

function isFiltered() {
  return view.query !== "" || view.effects.size > 0 || view.outside;
}

/** @param {?string | undefined} text */
function matches(text) {
  return text?.toLowerCase().includes(view.query) ?? false;
}

/** A search finds noise too. @param {Item} item */
function passes({ effect, flags = "" }) {
  return (
    (view.noise || view.query !== "" || !flags.includes("n")) &&
    (view.effects.size === 0 || view.effects.has(effect)) &&
    (!view.outside || flags.includes("o"))
  );
}

/** @param {Call} call @returns {ShownCall[]} */
function selectCall(call) {
  const words = [call.id, call.tool, call.command];
  const isNamed = view.query === "" || words.some(matches) || call.processes.some((it) => matches(it.command));
  const passing = call.items.filter(passes);
  const found = view.query === "" ? passing : passing.filter((item) => matches(item.path) || matches(item.from));
  const items = found.length > 0 || !isNamed ? found : passing.filter((it) => view.noise || !it.flags?.includes("n"));
  const mayBeEmpty = isNamed && (call.id !== null || call.deeds.length > 0) && view.effects.size === 0 && !view.outside;
  return items.length > 0 || mayBeEmpty ? [{ call, items }] : [];
}

/** @returns {ShownTurn[]} */
function select() {
  return turns.flatMap((turn) => {
    const calls = turn.calls.flatMap(selectCall);
    const isNamed = view.query !== "" && (matches(turn.prompt) || matches(turn.said));
    return calls.length > 0 || isNamed || (!isFiltered() && turn.number !== null) ? [{ turn, calls }] : [];
  });
}

/** @param {ShownCall[]} calls */
function size(calls) {
  return calls.reduce((sum, { items }) => sum + items.length, 0);
}
