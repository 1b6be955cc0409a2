// Small pieces of the page. Strings become text nodes, and never markup.
/* global view, turnAt */
/* exported EFFECTS, byId, button, folding, paged, count, duration, indented, lineRow */

/** @typedef {Node | string | false | null | undefined} Child */

const EFFECTS = ["deleted", "renamed", "created", "modified", "written", "metadata", "transient", "failed", "read"];

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} name @param {string} classes @param {Child[]} children
 */
function make(name, classes, ...children) {
  const element = document.createElement(name);
  if (classes) element.className = classes;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tone @param {string} text */
function tag(tone, text = tone) {
  return make("span", `tag ${tone}`, text);
}

/** @param {string} classes @param {() => void} action @param {Child[]} children */
function button(classes, action, ...children) {
  const element = make("button", classes, ...children);
  element.type = "button";
  element.addEventListener("click", action);
  return element;
}

/** A link within the page, which route.js follows. @param {string} classes @param {Record<string, string>} target @param {Child[]} children */
function link(classes, target, ...children) {
  const element = make("a", classes, ...children);
  element.href = `#${new URLSearchParams(target)}`;
  return element;
}

/** @param {string} path @param {string} label */
function pathLink(path, label = path) {
  const element = link("path", { file: path }, label);
  element.title = `History of ${path}`;
  return element;
}

/** @param {Turn} turn @param {?string} [call] its ID */
function placeLink(turn, call) {
  const found = call ? turn.calls.find(({ id }) => id === call) : undefined;
  const element = link("jump", call ? { turn: turn.key, call } : { turn: turn.key }, turn.name, found && ` · ${found.tool ?? "call"}`);
  element.title = (found?.command ?? turn.prompt ?? "").slice(0, 300);
  return element;
}

/** @template {HTMLElement} E @param {E} element @param {number} depth */
function indented(element, depth) {
  element.style.setProperty("--depth", String(Math.min(depth, 12)));
  return element;
}

/**
 * Something that is drawn when it is first unfolded. What the reader does to it is kept under `key`.
 * @param {string} classes @param {string} key @param {HTMLElement} summary @param {boolean} open @param {() => Node} draw
 */
function folding(classes, key, summary, open, draw) {
  const details = make("details", classes, summary);
  const fill = () => details.children.length === 1 && details.append(draw());
  summary.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")) return;
    view.folds.set(key, !details.open);
    fill();
  });
  // The browser's own search unfolds without a click.
  details.addEventListener("toggle", () => details.open && fill());
  details.open = view.printing ? open : (view.folds.get(key) ?? open);
  if (details.open) fill();
  return details;
}

/**
 * A list that is drawn a page at a time. How far the reader has come is kept under `key`.
 * @template T
 * @param {string} key @param {T[]} items @param {number} page @param {(item: T) => HTMLElement} draw
 */
function paged(key, items, page, draw) {
  const list = make("div", "");
  let drawn = 0;
  /** @param {number} amount */
  const extend = (amount) => {
    // One more item takes no more room than the button.
    const added = items.slice(drawn, (drawn += amount + Number(items.length === drawn + amount + 1))).map(draw);
    for (const element of added) list.append(element);
    if (drawn < items.length) {
      const next = () => {
        more.remove();
        const first = extend(Math.max(page, 100))[0];
        view.pages.set(key, drawn);
        const stop = first.querySelector("summary") ?? Object.assign(first, { tabIndex: -1 });
        stop.focus();
      };
      const more = button("more", next, `${number(items.length - drawn)} more…`);
      list.append(more);
    }
    return added;
  };
  extend(Math.max(view.printing ? page * 10 : page, view.pages.get(key) ?? 0));
  return list;
}

const NUMBER = new Intl.NumberFormat("en");

/** @param {number} amount */
function number(amount) {
  return amount < 1000 ? String(amount) : NUMBER.format(amount);
}

/** @param {number} amount @param {string} noun */
function count(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {number} time */
function clock(time) {
  return CLOCK.format(time);
}

/** @param {number} milliseconds */
function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds < 1) return `${milliseconds} ms`;
  if (seconds < 100) return `${seconds.toFixed(1)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {?[number, number] | undefined} lines */
function signed(lines) {
  const [added, removed] = lines ?? [0, 0];
  const signs = [added > 0 && make("span", "created", `+${number(added)}`), removed > 0 && make("span", "deleted", `−${number(removed)}`)];
  return added + removed > 0 && make("span", "signed", ...signs);
}

/** @param {Piece} piece @returns {Child} */
function drawPiece({ words, code, note, path, clock: time }) {
  if (path) return pathLink(path.path, path.text);
  if (code !== undefined) return make("code", "", code);
  if (note !== undefined) return make("span", "", ...note.split("`").map((part, index) => (index % 2 ? make("code", "", part) : part)));
  return time === undefined ? words : clock(time);
}

/** @param {Line} line @param {{label?: boolean, place?: boolean}} [shows] */
function lineRow({ label, tone, text, remarks, lines, place }, shows = {}) {
  const turn = shows.place === false ? undefined : turnAt(place);
  const why = remarks.flatMap((piece, index) => [index > 0 && " · ", drawPiece(piece)]);
  const start = label !== "" && shows.label !== false && tag(EFFECTS.includes(label) ? label : tone, label);
  const middle = make("span", "grow", make("span", "", ...text.map(drawPiece)), signed(lines), why.length > 0 && make("span", "dim", ...why));
  return make("div", "row item", start, middle, turn && placeLink(turn, place.call));
}
