// The turns and their calls.
/* global recordings, view, ANSWERS, isFiltered, has, select, make, byId, tag, link, folding, paged, count, clock, duration,
   indented, lineRow, fileDiff, tally, fileTree, saidBox */
/* exported stops, drawTimeline */

/** Turns all start unfolded if they take this many rows, else only the first do. Every turn has its heading. */
const ROWS = 1000;

/** The heading of each turn and call that is drawn, by its key. @type {Map<string, HTMLElement>} */
const stops = new Map();

/** @param {string} key @param {Record<string, string>} target @param {Child[]} children */
function heading(key, target, ...children) {
  const summary = make("summary", "", ...children);
  Object.assign(summary.dataset, { key, ...target });
  if (!view.printing) stops.set(key, summary);
  return summary;
}

function drawTimeline() {
  const shown = select();
  const room = view.printing || view.unfolded ? 6 * ROWS : ROWS;
  const rows = (/** @type {ShownCall[]} */ calls) => Math.min(calls.length, 100) + 4;
  const allFit = view.printing || view.unfolded || shown.reduce((sum, { calls }) => sum + rows(calls), 0) < ROWS;
  let [turnRows, callRows] = [allFit ? room : ROWS / 5, room];
  if (!view.printing) stops.clear();

  const boxes = shown.flatMap(({ turn, calls }, index) => {
    /** @param {ShownCall} it */
    const drawCall = (it) => {
      const isWanted = view.printing ? it.items.length > 0 : (view.unfolded ?? it.isFound);
      return callBox(turn, it, isWanted && (callRows -= Math.min(it.items.length, 100) + 3) > 0);
    };
    const body = () => make("div", "", make("div", "calls", paged(turn.key, calls, 100, drawCall)), saidBox(turn));
    const open = (turnRows -= rows(calls)) > 0;
    const box = folding("turn card", turn.key, turnHeading(turn, calls), open, body);
    const isFirst = recordings.length > 1 && shown[index - 1]?.turn.recording !== turn.recording;
    return isFirst ? [recordingHeading(recordings[turn.recording]), box] : [box];
  });
  const list = make("div", isFiltered() ? "filtered" : "");
  for (const box of boxes) list.append(box);
  byId("timeline").replaceChildren(list);

  const calls = shown.flatMap((it) => it.calls);
  const paths = calls.reduce((sum, { items }) => sum + items.length, 0);
  const found = `Found ${count(paths, "path")} in ${count(calls.filter(({ call }) => call.id !== null).length, "call")} of ${count(shown.length, "turn")}.`;
  const empty = isFiltered() ? "Nothing matches." : "Nothing was changed.";
  byId("status").textContent = shown.length === 0 ? empty : isFiltered() ? found : "";
}

/** @param {Recording} recording */
function recordingHeading({ id, started }) {
  return make("h3", "recording", `Recording ${id} · ${new Date(started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}`);
}

/** The changes that are news. @param {Item[]} items */
function news(items) {
  return items.filter((item) => !has(item, "g") && (item.effect !== "read" || isFiltered()));
}

/** @param {Turn} turn @param {ShownCall[]} calls */
function turnHeading({ key, name, number, prompt, claims, started, complete }, calls) {
  const verdicts = ANSWERS.map((answer) => {
    const amount = claims.filter(({ label }) => label === answer).length;
    return amount > 0 && tag(answer, `${amount} ${answer}`);
  });
  const changes = calls.reduce((sum, { items }) => sum + news(items).filter(({ effect }) => effect !== "failed").length, 0);
  return heading(
    key,
    { turn: key },
    make("h2", "", name),
    make("span", "prompt", prompt),
    ...verdicts,
    !complete && tag("warn", "events are missing"),
    make("span", "dim brief", count(changes, "change")),
    number !== null && make("time", "dim", clock(started)),
  );
}

/** A check, git's work or a connection in a word or two. @param {Line} deed */
function outcome({ label, text, remarks }) {
  if (label === "failed") return "a command failed";
  if (label === "host") return `host ${text[0].code?.slice(0, 32)}`;
  const result = /^(passed|failed|interrupted|running)/i.exec(remarks[0]?.words ?? "")?.[0];
  return result ? `${label} ${result.toLowerCase()}` : label;
}

/** @param {Turn} turn @param {ShownCall} shown @param {boolean} open */
function callBox(turn, { call, items }, open) {
  const target = { turn: turn.key, call: call.id ?? "-" };
  const summary = heading(
    call.key,
    target,
    make("span", "tool", call.id === null ? "No call" : (call.tool ?? "Call")),
    make("code", call.command ? "" : "dim", (call.command ?? call.id ?? "the agent itself, a hook or a server").slice(0, 300)),
    ...[...new Map(call.deeds.map((deed) => [outcome(deed), deed.tone]))].slice(-3).map(([text, tone]) => tag(tone, text)),
    ...tally(news(items)),
    items.some((item) => has(item, "o")) && tag("outside"),
    call.denied && tag("warn", "denied"),
    call.running && tag("warn", "still running"),
    call.id !== null && !call.complete && tag("warn", "events are missing"),
    !!call.exit && tag("bad", `exit ${call.exit}`),
  );
  return indented(folding("call", call.key, summary, open, () => callBody(turn, call, items, target)), call.depth);
}

/** What is to be said where a call's list of changes is empty, or may not be whole. @param {Turn} turn @param {Call} call */
function caveat(turn, { denied, running, complete, items }) {
  const isIdle = items.every(({ effect }) => effect === "read" || effect === "failed");
  if (denied) return "It did not run: the agent's permissions or a hook refused it.";
  if (running && recordings[turn.recording].live) return "It was still running when this page was made, and may change more.";
  if (running) return "A process of it outlived the recording. What that did afterwards is not known.";
  return isIdle && (complete ? "It changed no file." : "No change was recorded, but events are missing.");
}

/** @param {Turn} turn @param {Call} call @param {Item[]} items @param {Record<string, string>} target */
function callBody(turn, call, items, target) {
  const { key, id, command, cwd, started, ended, processes, deeds } = call;
  const shown = new Set(items.map(({ path }) => path));
  const diffs = call.diffs.filter(({ path, amount }) => amount !== "+0 -0" && (shown.has(path) || !isFiltered()));
  const own = (/** @type {boolean} */ failed) => items.filter((it) => !has(it, "g") && it.effect !== "read" && (it.effect === "failed") === failed);
  /** @param {string} name @param {Item[]} some @param {string} title */
  const aside = (name, some, title) => {
    const open = some.length <= 100 && (view.query !== "" || view.only.has(name));
    return some.length > 0 && folding("note", `${key} ${name}`, make("summary", "facts", title), open, () => fileTree(`${key} ${name}`, some));
  };
  const [generated, reads] = [items.filter((item) => has(item, "g")), items.filter(({ effect }) => effect === "read")];
  const hidden = call.items.length - items.length;
  const facts = [
    id,
    started !== null && clock(started),
    started !== null && (ended === null ? "did not end" : duration(ended - started)),
    cwd && `in ${cwd}`,
    hidden > 0 && `${count(hidden, "path")} hidden ${isFiltered() ? "by the filter" : "as noise"}`,
  ];
  const programs = make("summary", "facts", `${count(processes.length, "program")} run`);
  const warning = caveat(turn, call);
  return make(
    "div",
    "body",
    command && (command.length > 40 || command.includes("\n")) && make("pre", "", command),
    deeds.length > 0 && paged(`${key} deeds`, deeds, 20, (deed) => lineRow(deed)),
    ...[false, true].map((failed) => own(failed).length > 0 && fileTree(`${key} ${failed}`, own(failed))),
    warning && make("p", "dim", warning),
    diffs.length > 0 && paged(`${key} diffs`, diffs, 20, (file) => fileDiff(key, file, diffs.length <= 5)),
    aside("generated", generated, `${count(generated.length, "change")} to caches, build output and logs`),
    aside("read", reads, `${count(reads.length, "file")} read`),
    processes.length > 0 && folding("note processes", `${key} programs`, programs, false, () => paged(`${key} programs`, processes, 100, processRow)),
    make("p", "facts", `${facts.filter(Boolean).join(" · ")} `, link("jump", target, "Link")),
  );
}

/** @param {Process} process */
function processRow({ depth, pid, command, exit }) {
  const status = !!exit && tag("bad", `exit ${exit}`);
  return indented(make("div", "row process", make("code", "", command), pid !== null && make("span", "facts", `pid ${pid}`), status), depth);
}
