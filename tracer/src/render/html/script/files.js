// A call's changes as a tree, and the history of one path.
/* global recordings, turns, view, has, EFFECTS, make, byId, tag, pathLink, placeLink, folding, paged, number, clock, signed,
   lineRow, fileDiff */
/* exported tally, fileTree, drawHistory */

/** A tree or a folder with no more items than this starts unfolded. */
const FEW = 12;

/** How many items have each effect, as tags. @param {Item[]} items */
function tally(items) {
  const counts = new Map(EFFECTS.map((effect) => [effect, 0]));
  for (const { effect } of items) counts.set(effect, (counts.get(effect) ?? 0) + 1);
  return [...counts].flatMap(([effect, amount]) => (amount ? [tag(effect, `${number(amount)} ${effect}`)] : []));
}

/** @param {Item} item @param {number} start where the name that is shown begins in its path */
function itemRow(item, start) {
  const { effect, path, from, notes, lines } = item;
  const details = make(
    "span",
    "grow",
    pathLink(path, path.slice(start) + (has(item, "d") ? "/" : "")),
    from && make("span", "dim", "from ", pathLink(from)),
    signed(lines),
    start === 0 && has(item, "o") && tag("outside", "outside the project"),
    notes && make("span", "dim", notes.join("; ")),
  );
  return make("div", "row item", tag(effect), details);
}

/**
 * The items, whose paths agree before `start`. A folder that holds only one thing shares its row.
 * @param {string} place what the tree is a part of @param {Item[]} items @returns {HTMLElement}
 */
function fileTree(place, items, start = 0) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const slash = item.path.indexOf("/", start + 1);
    const name = item.path.slice(start, slash < 0 ? undefined : slash);
    const key = slash >= 0 || has(item, "d") ? `${name}/` : `${name}\0${item.seq}`;
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  const rank = (/** @type {string} */ key) => `${/^[/~]/.test(key) ? 2 : key.endsWith("/") ? 0 : 1}${key}`;
  const entries = [...groups].map(([key, group]) => ({ key, group, rank: rank(key) }));
  entries.sort((a, b) => (a.rank < b.rank ? -1 : 1));
  return paged(`${place} in ${items[0].path.slice(0, start)}`, entries, 100, ({ key, group }) => {
    if (group.length === 1) return itemRow(group[0], start);
    const end = sharedFolder(group, start + key.length);
    const own = group.filter(({ path }) => path.length < end);
    const inside = group.filter(({ path }) => path.length >= end);
    if (inside.length === 0) return make("div", "", ...own.map((item) => itemRow(item, start)));
    const summary = make(
      "summary",
      "row",
      make("code", "", inside[0].path.slice(start, end)),
      ...own.map(({ effect, from }) => tag(effect, `folder ${effect}${from ? ` from ${from}` : ""}`)),
      ...tally(inside),
      start === 0 && group.some((item) => has(item, "o")) && tag("outside", "outside the project"),
    );
    const open = group.length <= (view.printing ? 10 * FEW : FEW);
    return folding("folder", `${place} ${inside[0].path.slice(0, end)}`, summary, open, () => fileTree(place, inside, end));
  });
}

/** The end of the deepest folder that holds all the items, or is one of them. @param {Item[]} items @param {number} end */
function sharedFolder(items, end) {
  for (;;) {
    const first = `${items[0].path}${has(items[0], "d") ? "/" : ""}`;
    const folder = first.slice(0, first.indexOf("/", end) + 1);
    if (folder === "" || !items.every(({ path }) => path.startsWith(folder) || `${path}/` === folder)) return end;
    end = folder.length;
  }
}

/**
 * What happened to a path and to what is in it, also under the names that renames gave or took.
 * @param {string} wanted
 */
function historyOf(wanted) {
  const steps = turns.flatMap((turn) => turn.calls.flatMap((call) => call.items.map((item) => ({ turn, call, item }))));
  steps.sort((a, b) => a.turn.recording - b.turn.recording || a.item.seq - b.item.seq);
  const renames = steps.filter(({ item }) => item.effect === "renamed");
  const names = new Set([wanted]);
  const moves = new Set();
  /** @param {Item} item @param {string} old @param {string} next */
  const follow = (item, old, next) => {
    for (const name of [...names].filter((it) => it === old || it.startsWith(`${old}/`))) {
      if (names.size < 100) names.add(next + name.slice(old.length));
      moves.add(item);
    }
  };
  for (const { item } of renames) follow(item, item.from ?? "", item.path);
  for (const { item } of renames.reverse()) follow(item, item.path, item.from ?? "");
  const inside = wanted === "/" ? "/" : `${wanted}/`;
  const isOurs = (/** @type {string | undefined} */ path) => path !== undefined && (names.has(path) || path.startsWith(inside));
  return steps.filter(({ item }) => moves.has(item) || isOurs(item.path) || isOurs(item.from));
}

/** @param {string} shown */
function drawHistory(shown) {
  const path = shown.replace(/(.)\/$/, "$1");
  const steps = historyOf(path);
  const list = paged(`history ${path}`, steps, 50, ({ turn, call, item }) => {
    const command = make("code", "dim grow", (call.command ?? call.id ?? "by no call").split("\n")[0].slice(0, 160));
    return make("div", "step", itemRow(item, 0), make("div", "row", make("span", "dim", clock(item.time)), command, placeLink(turn, call.id ?? "-")));
  });
  const claims = turns.flatMap((turn) => {
    const named = turn.claims.filter(({ text }) => text.some((piece) => piece.path?.path === path));
    return named.map((claim) => ({ ...claim, place: { ...claim.place, recording: turn.recording } }));
  });
  const diffs = recordings.flatMap(/** @returns {HTMLElement[]} */ ({ id, diffs }) => {
    const patch = diffs?.files.find((file) => file.path === path);
    if (patch) return [fileDiff(id, patch, true)];
    return diffs?.missing.includes(path) ? [make("p", "step dim", "The recording has no patch for it.")] : [];
  });
  const canDiff = steps.length > 0 && recordings.some(({ contents, diffs }) => contents && diffs === null);
  byId("history-path").textContent = shown;
  byId("history-steps").replaceChildren(
    steps.length > 0 ? list : make("p", "step dim", "No change to it is recorded here, nor an attempt at one."),
    paged(`claims ${path}`, claims, 20, (claim) => make("div", "step", lineRow(claim))),
    ...(canDiff ? [make("p", "step dim", "To see its lines, make the page with ", make("code", "", "--diffs"), ".")] : diffs),
  );
}
