// With --diffs: what changed in each file.
/* global overview, view, make, byId, folding, paged */
/* exported drawDiffs */

/** @type {Record<string, string>} */
const SIGNS = { "+": "created", "-": "deleted", "@": "modified" };

/** @param {FileDiff} file @param {boolean} open */
function fileDiff({ path, amount, lines }, open) {
  const summary = make("summary", "", make("span", "path", path), make("span", "dim", amount));
  const line = (/** @type {string} */ text) => make("code", `line ${SIGNS[text.charAt(0)] ?? ""}`, text);
  return folding("patch", summary, open, () => paged(lines, 500, line));
}

function drawDiffs() {
  if (overview.diffs === null) return;
  const { files, missing } = overview.diffs;
  const open = view.printing || files.length <= 10;
  const gap = (/** @type {string} */ path) => make("p", "patch dim", make("span", "path", path), ": the recording has no patch for it");
  const list = make("div", "card", paged(files, 50, (file) => fileDiff(file, open)), paged(missing, 10, gap));
  byId("diffs").replaceChildren(make("h2", "", "What changed in each file"), files.length + missing.length > 0 ? list : "No file differs.");
}
