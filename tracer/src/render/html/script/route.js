// The address says what is shown, so that a link survives a reload and Back goes back.
// `turn`, `call`, `file` and `show` name a place; `q`, `only` and `noise` are the filters.
/* global turns, view, byId, stops, drawTimeline, drawHistory, drawFilters */
/* exported remember, startRouting */

const dialog = /** @type {HTMLDialogElement} */ (byId("history"));
/** The address of what lies under a file's history. */
let beneath = "";

function filters() {
  const all = { q: view.query, only: [...view.only].join(","), noise: view.noise ? "1" : "" };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== ""));
}

/** Puts the filters and a place in the address, without a step for Back. @param {Record<string, string>} [place] */
function remember(place) {
  history.replaceState(null, "", `#${new URLSearchParams({ ...filters(), ...place })}`);
  beneath = location.hash;
}

/** @param {HTMLElement | null | undefined} element */
function goTo(element) {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView();
  for (const earlier of document.querySelectorAll(".target")) earlier.classList.remove("target");
  element?.classList.add("target");
}

/** Draws what the address asks for. @param {boolean} isFirst */
function route(isFirst) {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const file = wanted.get("file");
  if (file !== null) {
    if (isFirst) draw();
    drawHistory(file);
    if (!dialog.open) dialog.showModal();
    return;
  }
  const wasOpen = dialog.open;
  dialog.close();
  if (wasOpen && location.hash === beneath) return;
  beneath = location.hash;

  view.query = (wanted.get("q") ?? "").toLowerCase();
  view.only = new Set(wanted.get("only")?.split(","));
  view.noise = wanted.has("noise");
  const turn = turns.find(({ key }) => key === wanted.get("turn"));
  const index = turn?.calls.findIndex(({ id }) => (id ?? "-") === wanted.get("call")) ?? -1;
  const call = turn?.calls[index];
  if (turn) view.folds.set(turn.key, true);
  if (turn && call) {
    view.folds.set(call.key, true);
    view.pages.set(turn.key, Math.max(index + 1, view.pages.get(turn.key) ?? 0));
    view.noise ||= call.id === null && call.deeds.every(({ label }) => label === "traffic") && call.items.every(({ flags }) => flags?.includes("n"));
  }
  draw();
  const show = wanted.get("show");
  if (show !== null) goTo(document.getElementById(show) ?? byId("claims"));
  else if (turn) goTo(stops.get((call ?? turn).key));
}

function draw() {
  /** @type {HTMLInputElement} */ (byId("search")).value = view.query;
  drawFilters();
  drawTimeline();
}

function startRouting() {
  addEventListener("hashchange", () => route(false));
  dialog.addEventListener("close", () => {
    if (!dialog.open && new URLSearchParams(location.hash.slice(1)).has("file")) history.pushState(null, "", beneath || "#");
  });
  dialog.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
  document.addEventListener("click", ({ target }) => {
    const clicked = target instanceof Element ? target.closest("a, summary") : null;
    if (clicked instanceof HTMLAnchorElement) {
      // The browser says nothing of a link to where it already is.
      if (clicked.hash === location.hash) route(false);
    } else if (clicked instanceof HTMLElement && clicked.dataset.turn !== undefined) {
      const { turn, call } = clicked.dataset;
      const isClosing = clicked.parentElement?.hasAttribute("open");
      remember(call === undefined || isClosing ? (isClosing && call === undefined ? {} : { turn }) : { turn, call });
    }
  });
  route(true);
}
