// The turns and their calls.
/* global overview, view, isFiltered, select, size, make, byId, tag, folding, paged, count, clock, duration,
   turnName, indented, tally, fileTree, claimRow */
/* exported drawTimeline */

/** Calls start unfolded until this many rows have been drawn. */
const ROWS = 600;

/**
 * Draws what the reader has asked for. Returns the element of the `target`, a turn or a call of it.
 * @param {{turn: ?number, call?: Call}} [target]
 */
function drawTimeline(target) {
  const shown = select();
  let rows = view.printing || view.unfolded ? 10 * ROWS : ROWS;
  /** @type {HTMLElement | undefined} */
  let found;

  /** @param {ShownCall} it */
  const drawCall = (it) => {
    const isWanted = view.printing ? it.items.length > 0 : (view.unfolded ?? (isFiltered() && it.items.length > 0));
    const open = it.call === target?.call || (isWanted && (rows -= Math.min(it.items.length, 100) + 3) > 0);
    const element = callBox(it, open);
    if (it.call === target?.call) found = /** @type {HTMLElement} */ (element.firstChild);
    return element;
  };
  /** @param {ShownTurn} it */
  const drawTurn = ({ turn, calls }) => {
    const through = calls.findIndex(({ call }) => call === target?.call);
    const element = turnBox(turn, paged(calls, 100, drawCall, through));
    if (turn.number === target?.turn && through < 0) found = element;
    return element;
  };
  const through = shown.findIndex(({ turn }) => turn.number === target?.turn);
  byId("timeline").replaceChildren(paged(shown, 30, drawTurn, through));

  const calls = shown.flatMap((it) => it.calls);
  const summary = `${count(size(calls), "path")} in ${count(calls.filter(({ call }) => call.id !== null).length, "call")}`;
  const empty = isFiltered() ? "Nothing matches." : "Nothing was changed.";
  byId("status").textContent = shown.length === 0 ? empty : isFiltered() ? `Found ${summary}.` : "";
  return found;
}

/** @param {Turn} turn @param {HTMLElement} calls */
function turnBox({ number, prompt, said, started, complete }, calls) {
  const header = make(
    "header",
    "",
    make("h2", "", turnName(number)),
    prompt && make("p", "prose prompt", prompt),
    !complete && tag("warn", "events are missing"),
    number !== null && make("time", "dim", clock(started)),
  );
  const claims = overview.claims.filter((claim) => claim.turn === number);
  const verdicts = paged(claims, 20, (claim) => claimRow(claim, true));
  const sentences = overview.unchecked.filter(([turn]) => turn === number);
  const heading = make("summary", "dim", `${count(claims.length, "claim")} checked, ${count(sentences.length, "sentence")} not checked`);
  const quote = (/** @type {[number, string]} */ [, text]) => make("p", "row dim", text);
  const unchecked = sentences.length > 0 && folding("unchecked", heading, false, () => paged(sentences, 20, quote));
  const words = said && make("div", "said", make("h3", "", "The agent said"), make("p", "prose", said), verdicts, unchecked);
  const box = make("article", "turn card", header, calls, words);
  box.tabIndex = -1;
  return box;
}

/** @param {ShownCall} shown @param {boolean} open */
function callBox({ call, items }, open) {
  const summary = make(
    "summary",
    "",
    make("span", "tool", call.id === null ? "No call" : (call.tool ?? "Call")),
    make("code", call.command ? "" : "dim", (call.command ?? call.id ?? "").slice(0, 300)),
    ...call.deeds.slice(-3).map(({ label, tone, result }) => tag(tone, `${label} ${result.split(",")[0].toLowerCase()}`.trim())),
    ...tally(items),
    items.some(({ flags }) => flags?.includes("o")) && tag("outside"),
    call.id !== null && !call.complete && tag("warn", "events are missing"),
    !!call.exit && tag("bad", `exit ${call.exit}`),
  );
  return indented(folding("call", summary, open, () => callBody(call, items)), call.depth);
}

/** @param {Call} call @param {Item[]} items */
function callBody(call, items) {
  const { id, command, cwd, started, ended, processes } = call;
  const changes = items.filter(({ effect }) => effect !== "failed");
  const failures = items.filter(({ effect }) => effect === "failed");
  const hidden = call.items.length - items.length;
  const facts = [
    id,
    started !== null && clock(started),
    started !== null && (ended === null ? "did not end" : duration(ended - started)),
    cwd && `in ${cwd}`,
    hidden > 0 && `${hidden.toLocaleString("en")} hidden`,
  ];
  const programs = make("summary", "", `${count(processes.length, "program")} run`);
  return make(
    "div",
    "body",
    command && (command.length > 40 || command.includes("\n")) && make("pre", "", command),
    call.deeds.length > 0 && paged(call.deeds, 20, deedRow),
    changes.length > 0 && fileTree(changes),
    failures.length > 0 && fileTree(failures),
    call.items.length === 0 && make("p", "dim", call.complete ? "It changed no file." : "No change was recorded."),
    processes.length > 0 && folding("processes", programs, false, () => paged(processes, 100, processRow)),
    make("p", "facts", facts.filter(Boolean).join(" · ")),
  );
}

/** @param {Deed} deed */
function deedRow({ label, tone, text, result }) {
  return make("div", "row item", tag(tone, label), make("code", "", text), make("span", "dim", result));
}

/** @param {Process} process */
function processRow({ depth, pid, command, exit }) {
  const status = !!exit && tag("bad", `exit ${exit}`);
  return indented(make("div", "row process", make("code", "", command), pid !== null && make("span", "facts", `pid ${pid}`), status), depth);
}
