// A call's changes as a tree, and the history of one path.
/* global overview, turns, view, make, byId, tag, button, folding, paged, clock, turnName, claimRow, reveal */
/* exported EFFECTS, tally, fileTree, pathLink */

const EFFECTS = ["deleted", "renamed", "created", "modified", "written", "metadata", "transient", "failed"];
/** A tree or a folder with no more items than this starts unfolded. */
const FEW = 12;

/** How many items have each effect, as tags. @param {Item[]} items */
function tally(items) {
  const counts = new Map(EFFECTS.map((effect) => [effect, 0]));
  for (const { effect } of items) counts.set(effect, (counts.get(effect) ?? 0) + 1);
  return [...counts].flatMap(([effect, amount]) => (amount ? [tag(effect, `${amount.toLocaleString("en")} ${effect}`)] : []));
}

/** @param {string} path @param {string} label */
function pathLink(path, label = path) {
  const link = button("link path", () => showHistory(path), label);
  link.title = `History of ${path}`;
  return link;
}

/** @param {Item} item @param {number} start where the name that is shown begins in its path */
function itemRow({ effect, path, from, notes, flags = "" }, start) {
  const name = path.slice(start) + (flags.includes("d") ? "/" : "");
  return make(
    "div",
    "row item",
    tag(effect),
    pathLink(path, name),
    from && make("span", "dim", "from ", pathLink(from)),
    start === 0 && flags.includes("o") && tag("outside", "outside the project"),
    notes && make("span", "dim", notes.join(", ")),
  );
}

/**
 * The items, whose paths agree before `start`. A folder that holds only one thing shares its row.
 * @param {Item[]} items @returns {HTMLElement}
 */
function fileTree(items, start = 0) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const slash = item.path.indexOf("/", start + 1);
    const isFolder = slash >= 0 || item.flags?.includes("d");
    const name = item.path.slice(start, slash < 0 ? undefined : slash);
    const key = isFolder ? `${name}/` : `${name}\0${item.seq}`;
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  const rank = (/** @type {string} */ key) => `${/^[/~]/.test(key) ? 2 : key.endsWith("/") ? 0 : 1}${key}`;
  const entries = [...groups].map(([key, group]) => ({ key, group, rank: rank(key) }));
  entries.sort((a, b) => (a.rank < b.rank ? -1 : 1));
  return paged(entries, 100, ({ key, group }) => {
    if (group.length === 1) return itemRow(group[0], start);
    const end = sharedFolder(group, start + key.length);
    const own = group.filter(({ path }) => path.length < end);
    const inside = group.filter(({ path }) => path.length >= end);
    if (inside.length === 0) return make("div", "", ...own.map((item) => itemRow(item, start)));
    const isOutside = start === 0 && group.some(({ flags }) => flags?.includes("o"));
    const name = make("code", "", inside[0].path.slice(start, end));
    const summary = make("summary", "row", name, ...tally(group), isOutside && tag("outside", "outside the project"));
    const open = group.length <= (view.printing ? 10 * FEW : FEW);
    return folding("folder", summary, open, () => {
      const tree = fileTree(inside, end);
      tree.prepend(...own.map((item) => itemRow(item, start)));
      return tree;
    });
  });
}

/** The end of the deepest folder that holds all the items. @param {Item[]} items @param {number} end */
function sharedFolder(items, end) {
  for (;;) {
    const folder = items[0].path.slice(0, items[0].path.indexOf("/", end) + 1);
    if (folder === "" || !items.every(({ path }) => path.startsWith(folder))) return end;
    end = folder.length;
  }
}

/**
 * What happened to a path and to what is in it, also under the names that renames gave or took.
 * @param {string} wanted
 */
function historyOf(wanted) {
  const steps = turns.flatMap((turn) => turn.calls.flatMap((call) => call.items.map((item) => ({ turn, call, item }))));
  steps.sort((a, b) => a.item.seq - b.item.seq);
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
function showHistory(shown) {
  const path = shown.replace(/(.)\/$/, "$1");
  const dialog = /** @type {HTMLDialogElement} */ (byId("history"));
  const steps = historyOf(path);
  const list = paged(steps, 50, ({ turn, call, item }) => {
    const go = () => {
      dialog.close();
      reveal(turn.number, call);
    };
    const command = make("code", "dim", (call.command ?? call.id ?? "by no call").split("\n")[0].slice(0, 160));
    const where = make("div", "row", make("span", "dim", clock(item.time)), button("link jump", go, turnName(turn.number)), command);
    return make("div", "step", itemRow(item, 0), where);
  });
  const claims = overview.claims.filter((claim) => claim.path === path).slice(0, 50);
  byId("history-path").textContent = shown;
  byId("history-steps").replaceChildren(
    steps.length > 0 ? list : make("p", "step dim", "No change to it is recorded here, nor an attempt at one."),
    ...claims.map((claim) => make("div", "step", claimRow(claim, true, make("span", "dim", turnName(claim.turn))))),
  );
  if (!dialog.open) dialog.showModal();
}
