// The controls, none of which loses the reader's place.
/* global turns, view, ANSWERS, has, EFFECTS, make, byId, button, number, stops, drawTimeline, drawOverview, remember, startRouting */
/* exported drawFilters */

const search = /** @type {HTMLInputElement} */ (byId("search"));
/** The key of the turn or call that last had the focus. */
let current = "";
/** Where the reader was before a filter hid that, and how far the page was scrolled then. @type {?{key: string, top: number, scroll: number}} */
let hiddenPlace = null;

function drawFilters() {
  /** @type {Record<string, number>} */
  const counts = {};
  const add = (/** @type {string} */ name) => (counts[name] = (counts[name] ?? 0) + 1);
  for (const turn of turns) {
    for (const { label } of turn.claims) add(label);
    for (const call of turn.calls) {
      if (call.denied) add("denied");
      for (const item of call.items) {
        if (has(item, "n")) add("noise");
        if (view.noise || !(has(item, "n") || has(item, "g"))) add(item.effect);
        if (has(item, "o")) add("outside");
      }
    }
  }
  /** @param {string} name @param {boolean} pressed @param {() => void} flip */
  const chip = (name, pressed, flip, label = name) => {
    const press = () => {
      redraw(flip);
      (document.getElementById(`filter-${name}`) ?? search).focus({ preventScroll: true });
    };
    const element = button(name, press, make("b", "", number(counts[name] ?? 0)), ` ${label}`);
    element.id = `filter-${name}`;
    element.setAttribute("aria-pressed", String(pressed));
    return counts[name] > 0 || pressed ? [element] : [];
  };
  const flip = (/** @type {string} */ name) => () => view.only.delete(name) || view.only.add(name);
  const chips = [...ANSWERS, ...EFFECTS, "outside", "denied"].flatMap((name) => chip(name, view.only.has(name), flip(name)));
  const noise = chip("noise", view.noise, () => (view.noise = !view.noise), view.noise ? "shown as well" : "hidden as noise");
  for (const it of noise) it.title = "Temporary files, routine failures, and the files that git and the agent keep for themselves";
  byId("filters").replaceChildren(...chips, ...noise);
  // What is scrolled to must not end up under the controls.
  document.documentElement.style.scrollPaddingTop = `${byId("tools").offsetHeight + 6}px`;
}

/** Each call's heading, and that of each turn which shows no call. */
function steps() {
  const all = byId("timeline").querySelectorAll(".turn > summary, .turn[open] .call > summary, .turn[open] .calls > div > .more");
  return /** @type {HTMLElement[]} */ ([...all]).filter((it) => !it.matches(".turn[open] > summary") || !it.parentElement?.querySelector(".call"));
}

/** Where the part of the window begins that the controls do not cover. */
function ceiling() {
  return Math.max(0, Math.min(byId("tools").getBoundingClientRect().bottom, innerHeight / 3));
}

/** The heading that had the focus, if what it heads is in the window. */
function held() {
  const element = stops.get(current);
  const box = element?.checkVisibility() ? element.parentElement?.getBoundingClientRect() : undefined;
  return box && box.bottom > ceiling() && box.top < innerHeight ? element : undefined;
}

function firstInWindow() {
  const top = ceiling();
  return steps().find((it) => (it.parentElement ?? it).getBoundingClientRect().bottom > top);
}

/** Changes what is shown, and keeps what the reader was looking at where it is. @param {() => void} change */
function redraw(change) {
  const isInTimeline = byId("timeline").getBoundingClientRect().top < ceiling();
  const element = held() ?? (isInTimeline ? firstInWindow() : undefined);
  const seen = element && { key: element.dataset.key ?? "", top: element.getBoundingClientRect().top };
  const place = hiddenPlace && Math.abs(hiddenPlace.scroll - scrollY) < innerHeight / 2 ? hiddenPlace : seen;
  change();
  drawFilters();
  drawTimeline();
  remember();
  const found = place && stops.get(place.key);
  hiddenPlace = null;
  if (place && found) scrollBy(0, found.getBoundingClientRect().top - place.top);
  else if (isInTimeline || view.query !== "") scrollBy(0, byId("status").getBoundingClientRect().top - byId("tools").offsetHeight);
  if (place && !found) hiddenPlace = { ...place, scroll: scrollY };
}

/** Moves the focus to the next call or the one before. @param {number} step */
function moveFocus(step) {
  const from = held();
  const [all, side] = [steps(), step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING];
  const next = from ? (step > 0 ? all : all.reverse()).find((it) => from.compareDocumentPosition(it) & side) : firstInWindow();
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

byId("timeline").addEventListener("focusin", ({ target }) => {
  hiddenPlace = null;
  const box = target instanceof Element ? target.closest(".call, .turn") : null;
  const isMore = target instanceof Element && target.matches(".calls > div > .more");
  if (box?.firstElementChild instanceof HTMLElement && !isMore) current = box.firstElementChild.dataset.key ?? "";
});

let typing = 0;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => redraw(() => (view.query = search.value.trim().toLowerCase())), 80);
});

byId("unfold").addEventListener("click", () =>
  redraw(() => {
    view.unfolded = !view.unfolded;
    view.folds.clear();
    byId("unfold").textContent = view.unfolded ? "Fold all" : "Unfold all";
  }),
);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("history").hasAttribute("open")) return;
  if (event.target === search) {
    if (event.key !== "Escape" && event.key !== "Enter") return;
    search.blur();
    if (event.key === "Enter") moveFocus(1);
  } else if (event.key === "/") search.focus({ preventScroll: byId("tools").getBoundingClientRect().top === 0 });
  else if (event.key === "j") moveFocus(1);
  else if (event.key === "k") moveFocus(-1);
  else if (event.key === "t") byId("tiles").querySelector("a")?.focus();
  else return;
  event.preventDefault();
});

// Paper cannot be unfolded, so it gets a timeline of its own.
const onScreen = make("div", "");
addEventListener("beforeprint", () => {
  onScreen.replaceChildren(...byId("timeline").children);
  view.printing = true;
  drawOverview();
  drawTimeline();
});
addEventListener("afterprint", () => {
  view.printing = false;
  drawOverview();
  byId("timeline").replaceChildren(...onScreen.children);
});

drawOverview();
startRouting();
