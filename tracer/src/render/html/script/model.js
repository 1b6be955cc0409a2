"use strict";
// The recording as data.rs gives it, and which of it the reader has asked for.
/* exported overview, recordings, turns, view, ANSWERS, turnAt, isFiltered, has, select */

/**
 * @typedef {{words?: string, code?: string, note?: string, path?: {text: string, path: string}, clock?: number}} Piece
 * @typedef {{recording: number, turn: ?number, call: ?string}} Place
 * @typedef {{label: string, tone: string, text: Piece[], remarks: Piece[], lines: ?[number, number], place: Place, count: number}} Line
 * @typedef {{lines: Line[], count: number, more: number}} Listing
 * @typedef {Listing & {topic: string, title: string, tone: string}} Concern
 * @typedef {"close" | {open?: string, start?: number, text?: string, claim?: [number, string], verdict?: number, unchecked?: string}} Token
 * @typedef {{effect: string, path: string, seq: number, time: number, from?: string, notes?: string[], lines?: [number, number], flags?: string}} Item
 * @typedef {{depth: number, pid: ?number, command: string, exit: ?number}} Process
 * @typedef {{path: string, amount: string, lines: string[]}} FileDiff
 * @typedef {{key: string, id: ?string, tool: ?string, command: ?string, cwd: ?string, depth: number, started: ?number,
 *   ended: ?number, exit: ?number, complete: boolean, denied: boolean, running: boolean, processes: Process[],
 *   deeds: Line[], items: Item[], diffs: FileDiff[]}} Call
 * @typedef {{title: string, id: string, digest: ?string, command: string, project: string, started: number, ended: ?number,
 *   part: ?string, complete: boolean, live: boolean, contents: boolean, diffs: ?{files: FileDiff[], missing: string[]}}} Recording
 * @typedef {{key: string, name: string, recording: number, number: ?number, id: ?string, prompt: ?string, said: ?Token[],
 *   before: Token[][], claims: Line[], unchecked: string[], cut: boolean, started: number, complete: boolean, calls: Call[]}} Turn
 * @typedef {{totals: {turns: number, confirmed: number, unchecked: number, wordless: number}, in_words: [string, string, string],
 *   contradicted: Line[], unknown: Line[], concerns: Concern[], files: Listing, generated: ?Line, results: Line[],
 *   left_out: number}} Overview
 * @typedef {{call: Call, items: Item[], isFound: boolean}} ShownCall
 * @typedef {{turn: Turn, calls: ShownCall[]}} ShownTurn
 */

/** @param {Element | null} block */
function parsed(block) {
  return JSON.parse(block?.textContent ?? "");
}

/** @type {Overview} */
const overview = parsed(document.querySelector("script[data-overview]"));
/** @type {Recording[]} */
const recordings = [];
/** @type {Turn[]} */
const turns = [];
/** @type {Map<string, Turn>} */
const turnsByPlace = new Map();

// The turns of a conversation's recordings are numbered as one.
const isConversation = document.querySelectorAll("script[data-recording]").length > 1;
let numbered = 0;
for (const block of document.querySelectorAll("script[data-recording], script[data-turn]")) {
  if (block.hasAttribute("data-recording")) {
    recordings.push(parsed(block));
    continue;
  }
  /** @type {Turn} */
  const turn = parsed(block);
  turn.recording = recordings.length - 1;
  turn.key = turn.number === null ? `outside-${recordings.length}` : String(isConversation ? ++numbered : turn.number);
  turn.name = turn.number === null ? "Outside every turn" : `Turn ${turn.key}`;
  turn.calls.forEach((call, index) => (call.key = `${turn.key}/${index}`));
  turns.push(turn);
  turnsByPlace.set(`${turn.recording}/${turn.number}`, turn);
}

/** @param {Place} place */
function turnAt({ recording, turn }) {
  return turn === null ? undefined : turnsByPlace.get(`${recording}/${turn}`);
}

const ANSWERS = ["contradicted", "unknown"];

const view = {
  /** In lower case. */
  query: "",
  /** Effects, verdicts, `outside` and `denied`: what has any of them is shown. @type {Set<string>} */
  only: new Set(),
  noise: false,
  /** Whether all calls are unfolded, if the reader has said. @type {?boolean} */
  unfolded: null,
  /** What the reader has folded or unfolded. @type {Map<string, boolean>} */
  folds: new Map(),
  /** How far the reader has gone in each long list. @type {Map<string, number>} */
  pages: new Map(),
  printing: false,
};

function isFiltered() {
  return view.query !== "" || view.only.size > 0;
}

/** @param {Item} item @param {string} flag */
function has(item, flag) {
  return item.flags?.includes(flag) ?? false;
}

/** @param {?string | undefined} text */
function matches(text) {
  return text?.toLowerCase().includes(view.query) ?? false;
}

/** @param {Line} line */
function isInLine({ label, text }) {
  return matches(label) || text.some((piece) => matches(piece.code ?? piece.path?.text ?? piece.words));
}

/** @param {Item} item */
function passes(item) {
  if (view.only.size === 0) return true;
  return (view.noise || !has(item, "g")) && (view.only.has(item.effect) || (view.only.has("outside") && has(item, "o")));
}

/**
 * A search for a path finds noise too.
 * @param {Call} call @param {boolean} isInTurn whether its turn fits the search @param {boolean} isClaimed or a filter
 * @returns {ShownCall[]}
 */
function selectCall(call, isInTurn, isClaimed) {
  const isNamed =
    isInTurn || [call.id, call.tool, call.command].some(matches) || call.deeds.some(isInLine) || call.processes.some((it) => matches(it.command));
  const isWhole = view.only.size === 0 || isClaimed || (view.only.has("denied") && call.denied);
  const passing = isWhole ? call.items : call.items.filter(passes);
  const found = view.query === "" ? [] : passing.filter((item) => matches(item.path) || matches(item.from));
  const items = found.length > 0 || !isNamed ? found : view.noise ? passing : passing.filter((item) => !has(item, "n"));
  const mayBeEmpty = isNamed && isWhole && (call.id !== null || call.deeds.some(({ label }) => view.noise || label !== "traffic"));
  return items.length > 0 || mayBeEmpty ? [{ call, items, isFound: found.length > 0 || (!isWhole && items.length > 0) }] : [];
}

/** @param {Token[]} tokens */
function plain(tokens) {
  return tokens.map((it) => (it === "close" ? "" : (it.text ?? it.claim?.[1] ?? it.unchecked ?? ""))).join("");
}

/** @returns {ShownTurn[]} */
function select() {
  const number = /^(?:turn\s*|#)(\d+)$/.exec(view.query)?.[1];
  return turns.flatMap((turn) => {
    if (number !== undefined && turn.key !== number) return [];
    const isNamed =
      view.query === "" ||
      [number, view.query].includes(turn.key) ||
      turn.id?.toLowerCase() === view.query ||
      [turn.prompt, plain(turn.said ?? [])].some(matches) ||
      turn.claims.some(isInLine);
    const isClaimed = turn.claims.some(({ label }) => view.only.has(label));
    const calls = turn.calls.flatMap((call) => selectCall(call, isNamed, isClaimed));
    return calls.length > 0 || (isNamed && turn.number !== null && (view.only.size === 0 || isClaimed)) ? [{ turn, calls }] : [];
  });
}
