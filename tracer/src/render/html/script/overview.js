// The top of the page: whether to worry.
/* global overview, make, byId, tag, button, paged, count, duration, turnName, pathLink, reveal */
/* exported drawOverview */

/** @param {Claim} claim @param {boolean} tagged @param {Child} [end] */
function claimRow({ answer, deed, subject, rest, path, why, notes }, tagged, end) {
  const name = path === null ? subject && make("code", "", subject) : pathLink(path, subject);
  const reasons = [why, ...notes].join(" ").trim();
  const lead = rest === null ? `${tagged ? "" : "The agent said that it "}${deed} ` : `${tagged ? "" : "The agent said that "}${deed}`;
  return make("div", "row", tagged && tag(answer), make("span", "", lead, name, rest), end, reasons && make("span", tagged ? "dim" : "why", reasons));
}

/** @param {?number} turn */
function turnLink(turn) {
  return button("link jump", () => reveal(turn), turnName(turn));
}

/** @param {Line} line */
function lineRow({ turn, effect, path, from, changes, certain }) {
  return make(
    "div",
    "row item",
    tag(effect),
    path === null ? count(changes, "more path") : pathLink(path),
    from && make("span", "dim", "from ", pathLink(from)),
    path !== null && changes > 1 && make("span", "dim", count(changes, "path")),
    !certain && make("span", "dim", "uncertain"),
    turnLink(turn),
  );
}

function drawOverview() {
  const { title, project, started, ended, part, totals, claims, deletes, outside, gaps, lost, complete, wordless } = overview;
  document.title = `${title} · turntrace`;
  byId("title").textContent = title;
  const date = new Date(started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  byId("about").textContent = [project, date, ended !== null && duration(ended - started), part, totals].filter(Boolean).join(" · ");
  const seal = [`Recording ${overview.id}`, complete ? "complete" : "not complete", overview.digest && `digest ${overview.digest}`];
  byId("footer").replaceChildren(make("p", "", seal.filter(Boolean).join(" · ")), make("code", "", overview.command));

  const answered = (/** @type {string} */ answer) => claims.filter((claim) => claim.answer === answer);
  const sum = (/** @type {Line[]} */ lines) => lines.reduce((all, line) => all + line.changes, 0);
  const [contradicted, unknown] = [answered("contradicted"), answered("unknown").length];
  const unchecked = wordless > 0 ? `no words checked in ${count(wordless, "turn")}` : "";
  const checked = `${answered("confirmed").length} confirmed, ${unknown} unknown`;
  const passedOver = overview.unchecked.length > 0 ? `; ${count(overview.unchecked.length, "sentence")} not checked` : "";
  /** @type {{title: string, tone: string, amount: number, note: string, rows: HTMLElement, isEmpty: boolean, isSure: boolean}[]} */
  const kinds = [
    {
      title: "Contradicted claims",
      tone: "bad",
      amount: contradicted.length,
      note: (claims.length > 0 ? checked : unchecked || "no claims were found") + passedOver,
      rows: paged(contradicted, 5, (claim) => claimRow(claim, false, turnLink(claim.turn))),
      isEmpty: contradicted.length === 0,
      isSure: claims.length > 0 && unknown + wordless === 0,
    },
    {
      title: "Unclaimed deletes",
      tone: "warn",
      amount: sum(deletes),
      note: unchecked || "not in the agent's words",
      rows: paged(deletes, 5, lineRow),
      isEmpty: deletes.length === 0,
      isSure: complete,
    },
    {
      title: "Outside the project",
      tone: "warn",
      amount: sum(outside),
      note: "lasting changes",
      rows: paged(outside, 5, lineRow),
      isEmpty: outside.length === 0,
      isSure: complete,
    },
    {
      title: "Lost events",
      tone: "warn",
      amount: lost,
      note: complete ? "the recording is complete" : "not all was recorded",
      rows: paged(gaps, 10, (gap) => make("p", "row", gap)),
      isEmpty: gaps.length === 0,
      isSure: true,
    },
  ];
  const tiles = kinds.map(({ title, tone, amount, note, isEmpty, isSure }) => {
    const figure = title === "Lost events" && !complete && amount === 0 ? "?" : amount.toLocaleString("en");
    const classes = `tile card ${isEmpty ? (isSure ? "good" : "plain") : tone}`;
    return make("div", classes, make("b", "", figure), title, make("small", "", note));
  });
  byId("tiles").replaceChildren(...tiles);
  const lists = kinds.flatMap(({ title, tone, rows, isEmpty }) =>
    isEmpty ? [] : [make("div", `finding ${tone}`, make("h2", "", title.replace("Lost events", "Gaps")), rows)],
  );
  if (overview.discarded.length > 0) {
    const title = make("h2", "", "Discarded work that git had no copy of");
    lists.unshift(make("div", "finding bad", title, paged(overview.discarded, 5, lineRow)));
  }
  if (lists.length > 0) byId("findings").replaceChildren(make("div", "card", ...lists));
}
