// With --diffs: what changed in a file, with the changed part of each line and its syntax marked.
/* global make, folding, paged */
/* exported fileDiff */

/** @typedef {{sign: string, text: string, before: number, after: number, changed?: [number, number]}} DiffLine */

/** Most languages share enough for this. What it takes wrongly only has the wrong colour. */
const KEYWORDS =
  "as assert async await break case catch class const continue def defer del do elif else end enum except export extends false fi " +
  "finally fn for from func function if impl import in interface is lambda let match mod mut new nil none not null package pass " +
  "private pub public raise return self static struct switch then this throw trait true try type use var void while with yield";
const LITERALS = String.raw`("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(\b\d[\w.]*)|(\b(?:${KEYWORDS.replaceAll(" ", "|")}|True|False|None)\b)`;
const SYNTAXES = [
  { files: /\.(py|rb|sh|bash|zsh|pl|r|toml|ya?ml|tf|ex|exs|nix|ini|cfg|conf)$|(^|\/)(Makefile|Dockerfile|\.env.*)$/, comment: "#.*" },
  { files: /\.([cm]?[jt]sx?|c|cc|cpp|h|hpp|cs|css|dart|go|java|json|kt|php|rs|scala|swift|zig)$/, comment: String.raw`//.*|/\*.*?(?:\*/|$)` },
  { files: /\.(sql|lua|hs)$/, comment: "--.*" },
].map(({ files, comment }) => ({ files, tokens: new RegExp(`(${comment})|${LITERALS}`, "g") }));
const KINDS = ["comment", "string", "number", "keyword"];
/** A longer line is no source that people read. */
const LONGEST_LINE = 400;
/** @type {Record<string, string>} */
const SIGNS = { "+": "created", "-": "deleted", "@": "range" };

/** The lines of a patch with their numbers, less the headers that only name the file. @param {string[]} lines */
function numberLines(lines) {
  let [before, after, inHunk] = [0, 0, false];
  /** @type {DiffLine[]} */
  const all = lines.flatMap((line) => {
    const range = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (range) [before, after, inHunk] = [Number(range[1]), Number(range[2]), true];
    else if (line.startsWith("diff --git")) inHunk = false;
    if (!inHunk && /^(diff --git|---|\+\+\+|new file mode 100644|deleted file mode)/.test(line)) return [];
    if (range || !inHunk || line.startsWith("\\")) return [{ sign: "@", text: line, before: 0, after: 0 }];
    const sign = line.charAt(0);
    return [{ sign, text: line.slice(1), before: sign === "+" ? 0 : before++, after: sign === "-" ? 0 : after++ }];
  });
  for (let at = 0; at < all.length; ) {
    let [middle, end] = [at, at];
    while (all[middle]?.sign === "-") end = ++middle;
    while (all[end]?.sign === "+") end++;
    if (middle - at === end - middle) for (let pair = at; pair < middle; pair++) compare(all[pair], all[pair + middle - at]);
    at = Math.max(end, at + 1);
  }
  return all;
}

/** Finds the part in which a line differs from the one that it replaced. @param {DiffLine} old @param {DiffLine} next */
function compare(old, next) {
  const [a, b] = [old.text, next.text];
  const shortest = Math.min(a.length, b.length);
  let [start, tail] = [0, 0];
  while (start < shortest && a[start] === b[start]) start++;
  while (start + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  if (start + tail > 0) for (const line of [old, next]) line.changed = [start, line.text.length - tail];
}

/** @param {DiffLine} line @param {RegExp | undefined} tokens */
function highlighted({ text, changed: [from, to] = [0, 0] }, tokens) {
  const found = tokens && text.length <= LONGEST_LINE ? [...text.matchAll(tokens)] : [];
  const spans = found.map((it) => ({ start: it.index, end: it.index + it[0].length, kind: KINDS[it.slice(1).findIndex(Boolean)] }));
  const cuts = [...new Set([0, from, to, text.length, ...spans.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const kind = spans.find((it) => it.start <= start && end <= it.end)?.kind;
    const classes = [kind, from <= start && end <= to && "changed"].filter(Boolean).join(" ");
    return classes ? make("span", classes, text.slice(start, end)) : text.slice(start, end);
  });
}

/** @param {string} place what the fold is a part of @param {FileDiff} file @param {boolean} open */
function fileDiff(place, { path, amount, lines }, open) {
  const key = `${place} diff ${path}`;
  const tokens = SYNTAXES.find(({ files }) => files.test(path))?.tokens;
  /** @param {DiffLine} line */
  const row = (line) => {
    const numbers = [line.before, line.after].map((it) => make("span", "gutter", it > 0 && String(it)));
    const text = line.sign === "@" ? [line.text] : [line.sign, ...highlighted(line, tokens)];
    return make("div", `line ${SIGNS[line.sign] ?? ""}`, ...numbers, make("code", "", ...text));
  };
  const summary = make("summary", "row", make("code", "", path), make("span", "dim", amount));
  return folding("patch", key, summary, open, () => paged(key, numberLines(lines), 200, row));
}
