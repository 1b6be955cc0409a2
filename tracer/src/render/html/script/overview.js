// The top of the page: what was false, what needs a look, and what changed.
/* global overview, recordings, make, byId, link, paged, number, count, duration, lineRow */
/* exported drawOverview */

/**
 * @param {string} id @param {string} title @param {string} tone @param {Listing} listing @param {number} page
 * @param {Child[]} after
 */
function finding(id, title, tone, { lines, more }, page, ...after) {
  const rows = paged(id, lines, page, (line) => lineRow(line, { label: line.label !== id }));
  const rest = more > 0 && make("p", "row dim", `… and ${number(more)} more, which are under their calls`);
  const element = make("section", `finding ${tone}`, make("h2", "", title), make("div", "", rows, rest, ...after));
  return Object.assign(element, { id, tabIndex: -1 });
}

/** @param {Line[]} lines @returns {Listing} */
function whole(lines) {
  return { lines, count: lines.length, more: 0 };
}

/** A claim that is made again and again must bury no other. @param {Line[]} claims @returns {Listing} */
function repeatsLast(claims) {
  const seen = new Set();
  const firsts = new Set(claims.filter(({ text, remarks }) => seen.size < seen.add(JSON.stringify([text, remarks])).size));
  return whole([...firsts, ...claims.filter((claim) => !firsts.has(claim))]);
}

function drawHeading() {
  const [first, last] = [recordings[0], recordings[recordings.length - 1]];
  document.title = `${last.title} · turntrace`;
  byId("title").textContent = last.title;
  const date = new Date(first.started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const time = recordings.reduce((sum, { started, ended }) => sum + (ended ?? started) - started, 0);
  const about = [
    last.project,
    date,
    last.live ? "still recording" : duration(time),
    last.part,
    recordings.length > 1 && `one conversation in ${recordings.length} recordings`,
    overview.left_out > 0 && `without ${count(overview.left_out, "earlier recording")} of it`,
    overview.in_words[0],
  ];
  byId("about").textContent = about.filter(Boolean).join(" · ");
  const seal = (/** @type {Recording} */ { id, complete, digest, command }) => {
    const words = [`Recording ${id}`, complete ? "complete" : "not complete", digest && `digest ${digest}`];
    return make("p", "", words.filter(Boolean).join(" · "), make("br", ""), make("code", "", command));
  };
  byId("footer").replaceChildren(...recordings.map(seal));
}

function drawOverview() {
  drawHeading();
  const { totals, contradicted, unknown, concerns, files, generated, results } = overview;
  const [, claimsInWords, filesInWords] = overview.in_words;
  const claims = totals.confirmed + contradicted.length + unknown.length;
  const skipped = [totals.unchecked > 0 && count(totals.unchecked, "sentence"), totals.wordless > 0 && count(totals.wordless, "turn")].filter(Boolean);
  const isSure = claims > 0 && unknown.length + totals.wordless === 0;
  const nothing = contradicted.length > 0 ? "nothing else" : "nothing";
  const worst = concerns.some(({ tone }) => tone === "bad") ? "bad" : "warn";
  const looks = concerns.reduce((sum, concern) => sum + concern.count, 0);
  /** @param {string} show @param {number} amount @param {string} tone @param {string} title @param {string} note */
  const tile = (show, amount, tone, title, note) => link(`tile card ${tone}`, { show }, make("b", "", number(amount)), title, make("small", "", note));
  byId("tiles").replaceChildren(
    tile("contradicted", contradicted.length, contradicted.length > 0 ? "bad" : isSure ? "good" : "plain", "Contradicted", claims > 0 ? `${count(totals.confirmed, "claim")} confirmed` : "no claim was checked"),
    tile("unknown", unknown.length, unknown.length > 0 ? "warn" : "plain", "Unknown", skipped.length > 0 ? `${skipped.join(" and ")} not checked` : "claims that cannot be told"),
    tile("look", looks, looks > 0 ? worst : "good", looks === 1 ? "Needs a look" : "Need a look", looks > 0 ? `of ${count(concerns.length, "kind")}` : `${nothing} stands out`),
    tile("files", files.count, "plain", files.count === 1 ? "File changed" : "Files changed", /\+[\d,]+ -[\d,]+/.exec(filesInWords)?.[0] ?? "in the project"),
  );

  /** @param {string} id @param {Child[]} sections */
  const card = (id, ...sections) => Object.assign(make("div", "card", ...sections), { id, tabIndex: -1 });
  const none = (/** @type {string} */ text) => make("p", "row dim", text.charAt(0).toUpperCase() + text.slice(1));
  const hasClaims = contradicted.length + unknown.length > 0;
  byId("findings").replaceChildren(
    card(
      "claims",
      contradicted.length > 0 && finding("contradicted", "Contradicted claims", "bad", repeatsLast(contradicted), 5),
      unknown.length > 0 && finding("unknown", "Claims that cannot be told", "warn", repeatsLast(unknown), 3),
      !hasClaims && finding("no-claims", "Claims", isSure ? "good" : "plain", whole([]), 0, none(`${claimsInWords}.`)),
    ),
    card(
      "look",
      ...concerns.map((concern) => finding(`look-${concern.topic}`, concern.title, concern.tone, concern, 4)),
      concerns.length === 0 && finding("no-look", "Needs a look", "good", whole([]), 0, none(`${nothing}.`)),
    ),
    card(
      "changes",
      finding("files", "The project's files", "plain", files, 24, generated && lineRow(generated), none(`${filesInWords}.`)),
      results.length > 0 && finding("results", "Last checks, commits and pushes", "plain", whole(results), 5),
    ),
  );
}
