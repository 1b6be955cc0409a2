// The controls.
/* global turns, view, make, byId, button, EFFECTS, drawTimeline, drawOverview, drawDiffs */
/* exported reveal */

const search = /** @type {HTMLInputElement} */ (byId("search"));

function drawFilters() {
  const items = turns.flatMap((turn) => turn.calls.flatMap((call) => call.items));
  const counted = view.noise ? items : items.filter(({ flags }) => !flags?.includes("n"));
  /** @param {string} name @param {number} amount @param {boolean} pressed @param {() => void} flip */
  const chip = (name, amount, pressed, flip, label = name) => {
    const press = () => {
      flip();
      drawFilters();
      drawTimeline();
      (document.getElementById(`filter-${name}`) ?? search).focus();
    };
    const element = button(name, press, make("b", "", amount.toLocaleString("en")), ` ${label}`);
    element.id = `filter-${name}`;
    element.setAttribute("aria-pressed", String(pressed));
    return amount > 0 || pressed ? [element] : [];
  };
  const effects = EFFECTS.flatMap((effect) => {
    const flip = () => view.effects.delete(effect) || view.effects.add(effect);
    return chip(effect, counted.filter((item) => item.effect === effect).length, view.effects.has(effect), flip);
  });
  const flagged = (/** @type {Item[]} */ all, /** @type {string} */ flag) => all.filter(({ flags }) => flags?.includes(flag)).length;
  const outside = chip("outside", flagged(counted, "o"), view.outside, () => (view.outside = !view.outside), "outside the project");
  const noise = chip("noise", flagged(items, "n"), view.noise, () => (view.noise = !view.noise), view.noise ? "shown as well" : "hidden as noise");
  for (const it of noise) it.title = "Temporary files, routine failures, sandboxes' own files, and the upkeep of git and the agent";
  byId("filters").replaceChildren(...effects, ...outside, ...noise);
}

/** Drops the filters, and goes to a turn or to one of its calls. @param {?number} turn @param {Call} [call] */
function reveal(turn, call) {
  search.value = view.query = "";
  view.effects.clear();
  view.outside = false;
  view.noise ||= call?.id === null && call.items.every(({ flags }) => flags?.includes("n"));
  drawFilters();
  const element = drawTimeline({ turn, call });
  element?.focus({ preventScroll: true });
  element?.scrollIntoView();
}

/** Moves the focus to the next call or the one before. @param {number} step */
function moveFocus(step) {
  const calls = [...byId("timeline").querySelectorAll(".call")];
  const at = calls.findIndex((call) => call.contains(document.activeElement));
  calls[at < 0 ? 0 : at + step]?.querySelector("summary")?.focus();
}

let typing = 0;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    view.query = search.value.trim().toLowerCase();
    drawTimeline();
  }, 80);
});

byId("unfold").addEventListener("click", () => {
  view.unfolded = !view.unfolded;
  byId("unfold").textContent = view.unfolded ? "Fold all" : "Unfold all";
  drawTimeline();
});

byId("history").addEventListener("click", ({ target, clientX: x, clientY: y }) => {
  if (!(target instanceof HTMLDialogElement)) return;
  const { left, right, top, bottom } = target.getBoundingClientRect();
  if (x < left || x > right || y < top || y > bottom) target.close();
});

document.addEventListener("keydown", (event) => {
  if (event.target === search || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") search.focus();
  else if (event.key === "j") moveFocus(1);
  else if (event.key === "k") moveFocus(-1);
  else return;
  event.preventDefault();
});

// Paper cannot be unfolded, so it gets a timeline of its own.
const onScreen = make("div", "");
addEventListener("beforeprint", () => {
  onScreen.replaceChildren(...byId("timeline").children);
  view.printing = true;
  drawOverviewAndTimeline();
});
addEventListener("afterprint", () => {
  view.printing = false;
  drawOverview();
  byId("timeline").replaceChildren(...onScreen.children);
});

function drawOverviewAndTimeline() {
  drawOverview();
  drawTimeline();
  drawDiffs();
}

drawFilters();
drawOverviewAndTimeline();
