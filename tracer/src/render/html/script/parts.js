// Small pieces of the page. Strings become text nodes, and never markup.
/* global view */
/* exported byId, tag, button, folding, paged, count, clock, duration, turnName, indented */

/** @typedef {Node | string | false | null | undefined} Child */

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

/** @template {HTMLElement} E @param {E} element @param {number} depth */
function indented(element, depth) {
  element.style.setProperty("--depth", String(Math.min(depth, 12)));
  return element;
}

/**
 * Something that is drawn when it is first unfolded.
 * @param {string} classes @param {HTMLElement} summary @param {boolean} open @param {() => Node} draw
 */
function folding(classes, summary, open, draw) {
  const details = make("details", classes, summary);
  const fill = () => details.open && details.children.length === 1 && details.append(draw());
  details.addEventListener("toggle", fill);
  details.open = open;
  fill();
  return details;
}

/**
 * A list that is drawn a page at a time, at first up to the item at `through`.
 * @template T
 * @param {T[]} items @param {number} page @param {(item: T) => HTMLElement} draw
 */
function paged(items, page, draw, through = 0) {
  const list = make("div", "");
  let drawn = 0;
  /** @param {number} amount */
  const extend = (amount) => {
    const added = items.slice(drawn, (drawn += amount)).map(draw);
    for (const element of added) list.append(element);
    if (drawn < items.length) {
      const next = () => {
        more.remove();
        const first = extend(Math.max(page, 100))[0];
        first.tabIndex = -1;
        first.focus();
      };
      const more = button("link more", next, `${(items.length - drawn).toLocaleString("en")} more…`);
      list.append(more);
    }
    return added;
  };
  extend(Math.max(view.printing ? page * 10 : page, through + 1));
  return list;
}

/** @param {number} amount @param {string} noun */
function count(amount, noun) {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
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

/** @param {?number} number */
function turnName(number) {
  return number === null ? "Outside every turn" : `Turn ${number}`;
}
