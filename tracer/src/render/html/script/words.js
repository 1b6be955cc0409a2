// The agent's words, with each claim's verdict in its place.
/* global make, tag, folding, paged, count, lineRow */
/* exported saidBox */

/** The only elements that a message can have. @type {(keyof HTMLElementTagNameMap)[]} */
const ELEMENTS = ["p", "h4", "blockquote", "pre", "ul", "ol", "li", "table", "tr", "td", "em", "strong", "del", "code", "small", "hr"];
/** @type {Record<string, string>} */
const TICKS = { confirmed: "✓", contradicted: "✗", unknown: "?" };

/** @param {Token[]} tokens @param {Line[]} claims */
function message(tokens, claims) {
  /** @type {HTMLElement[]} */
  const open = [make("div", "message")];
  for (const token of tokens) {
    const parent = open[open.length - 1];
    if (token === "close") {
      if (open.length > 1) open.pop();
    } else if (token.open) {
      open.push(parent.appendChild(make(ELEMENTS.find((name) => name === token.open) ?? "span", "")));
    } else if (token.start !== undefined) {
      parent.setAttribute("start", String(token.start));
    } else if (token.claim) {
      parent.append(make("mark", claims[token.claim[0]].label, token.claim[1]));
    } else if (token.verdict !== undefined) {
      const { label, remarks } = claims[token.verdict];
      const verdict = tag(`verdict ${label}`, `${TICKS[label]} ${label}`);
      verdict.title = remarks.map((piece) => piece.words ?? piece.note).join(" · ");
      parent.append(verdict);
    } else {
      parent.append(token.unchecked === undefined ? (token.text ?? "") : unchecked(token.unchecked));
    }
  }
  return open[0];
}

/** @param {string} text */
function unchecked(text) {
  return Object.assign(make("span", "unchecked", text), { title: "Not checked" });
}

/** @param {Turn} turn */
function saidBox({ key, said, before, claims, unchecked: sentences, cut }) {
  if (said === null) return null;
  const placed = new Set(said.map((token) => (token === "close" ? undefined : token.verdict)));
  // A plain confirmation has said all in its place.
  const told = claims.filter(({ label, remarks }, index) => label !== "confirmed" || remarks.length > 0 || !placed.has(index));
  const counts = make("span", "", `${count(claims.length, "claim")} checked`, sentences.length > 0 && ", ");
  if (sentences.length > 0) counts.append(unchecked(`${count(sentences.length, "sentence")} not checked`));
  const list = () => paged(`${key} unchecked`, sentences, 20, (text) => make("p", "row dim", text));
  return make(
    "div",
    "said",
    ...before.flatMap((tokens) => [make("h3", "", "The agent said, and was sent back"), message(tokens, [])]),
    make("h3", "", "The agent said"),
    message(said, claims),
    cut && make("p", "dim", "Only the start of these words was stored. The rest is not checked."),
    told.length > 0 && paged(`${key} claims`, told, 20, (claim) => lineRow(claim, { place: false })),
    sentences.length > 0 ? folding("note", `${key} unchecked`, make("summary", "facts", counts), false, list) : make("p", "facts", counts),
  );
}
