"use strict";
// Only what is chosen gets elements, so that a run with a million decisions stays quick.
// All text from the program goes in as text nodes.

const ROWS_AT_ONCE = 100;
const LINES_AROUND = 1000;
const CONCERNS = { aggressive: "AggressiveInlining refused", budget: "budget ran out" };
const OUTCOMES = { "tail-call-refused": "no tail call" };

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function readRows(rows, stringFields, numberFields) {
  return rows.map((row) => {
    const item = {};
    stringFields.forEach((field, index) => (item[field] = data.strings[row[index]]));
    numberFields.forEach((field, index) => (item[field] = row[stringFields.length + index]));
    return item;
  });
}

const versions = readRows(data.versions, ["name", "tier", "note", "file"], ["line"]);
const decisions = readRows(
  data.decisions,
  ["caller", "callee", "outcome", "reason", "explanation", "attention", "file"],
  ["line", "size", "version", "depth"],
);
const sources = new Map(data.sources);
const callsByFile = new Map();
let chosenVersion = null;
let matchingStrings = null;

function listAt(map, key) {
  return map.get(key) ?? map.set(key, []).get(key);
}

for (const version of versions) Object.assign(version, { calls: [], concerns: 0 });
for (const call of decisions) {
  call.version = versions[call.version];
  call.version.calls.push(call);
  call.version.concerns += call.attention ? 1 : 0;
  if (call.outcome !== "tail-call-refused") listAt(callsByFile, call.file).push(call);
}
versions.sort((a, b) => b.concerns - a.concerns || b.calls.length - a.calls.length);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function button(className, action, ...children) {
  const node = element("button", className, ...children);
  node.addEventListener("click", action);
  return node;
}

function choose(container, node) {
  container.querySelector(".chosen")?.classList.remove("chosen");
  node?.classList.add("chosen");
}

function appendRows(container, items, makeRow, start, count) {
  const end = start + count;
  for (const item of items.slice(start, end)) container.append(makeRow(item));
  if (end >= items.length) return;
  const showMore = () => {
    more.remove();
    appendRows(container, items, makeRow, end, ROWS_AT_ONCE);
  };
  const more = button("more", showMore, `Show more (${items.length - end} left)`);
  container.append(more);
}

const shortName = (name) => name.replace(/\(.*/, "").split(".").filter(Boolean).pop();
const baseName = (path) => path.split(/[\\/]/).pop();
const callMatches = (call) => matchingStrings.has(call.callee) || matchingStrings.has(call.reason);

// One mark for each callee and outcome on a line, which leads into the chosen method if it can.
function marksOf(calls) {
  const marks = new Map();
  for (const call of calls) {
    const key = `${call.outcome} ${call.callee}`;
    if (!marks.has(key) || call.version === chosenVersion) marks.set(key, call);
  }
  return [...marks.values()].map((call) => {
    const open = () => showVersion(call.version, call);
    const mark = button(`mark ${call.outcome}`, open, shortName(call.callee));
    mark.title = [call.callee, call.reason, call.explanation].filter(Boolean).join("\n");
    return mark;
  });
}

function showSource(file, line) {
  const pane = byId("source");
  const lines = sources.get(file) ?? [];
  byId("file").textContent = file ?? "No source";
  pane.replaceChildren();
  if (lines.length === 0) {
    const why = file ? "This file was not found when the page was written." : "It has no PDB.";
    pane.append(element("p", "note", why));
    return;
  }
  const callsByLine = new Map();
  for (const call of callsByFile.get(file) ?? []) listAt(callsByLine, call.line).push(call);
  const first = Math.max(1, line - LINES_AROUND);
  const last = Math.min(lines.length, line + LINES_AROUND);
  if (first > 1) pane.append(button("more", () => showSource(file, first), "Earlier lines"));
  for (let number = first; number <= last; number++) {
    const code = element("span", "", lines[number - 1], ...marksOf(callsByLine.get(number) ?? []));
    const row = element("div", "line", element("span", "number", String(number)), code);
    pane.append(row);
    if (number === line) choose(pane, row);
  }
  if (last < lines.length) pane.append(button("more", () => showSource(file, last), "Later lines"));
  pane.querySelector(".chosen")?.scrollIntoView({ block: "center" });
}

function callRow(call) {
  const position = call.line && `${baseName(call.file)}:${call.line}`;
  const facts = [position, call.size && `${call.size} B IL`];
  const open = () => {
    choose(byId("tree"), row);
    showSource(call.file, call.line);
  };
  const row = button(
    "call",
    open,
    element("span", `mark ${call.outcome}`, OUTCOMES[call.outcome] ?? call.outcome),
    element("span", "name", call.callee),
    element("span", "detail", [...facts, call.reason].filter(Boolean).join(" \u00b7 ")),
  );
  if (call.attention) row.append(element("span", "detail attention", CONCERNS[call.attention]));
  if (call.explanation) row.append(element("span", "detail", call.explanation));
  row.classList.toggle("match", matchingStrings !== null && callMatches(call));
  row.style.setProperty("--depth", call.depth);
  return row;
}

function showVersion(version, call) {
  const pane = byId("tree");
  chosenVersion = version;
  byId("root").textContent = `${version.name}, ${version.tier}`;
  pane.replaceChildren();
  pane.scrollTop = 0;
  const position = version.calls.indexOf(call);
  appendRows(pane, version.calls, callRow, 0, position + 1 + ROWS_AT_ONCE);
  if (version.calls.length === 0)
    pane.append(element("p", "note", version.note ?? "The JIT weighed no call in it."));
  choose(pane, pane.children[position]);
  pane.children[position]?.scrollIntoView({ block: "nearest" });
  const place = call?.file ? call : version;
  showSource(place.file, place.line);
}

function methodRow(version) {
  const open = () => {
    choose(byId("methods"), row);
    const isWanted = (call) => (matchingStrings ? callMatches(call) : call.attention);
    showVersion(version, version.calls.find(isWanted));
  };
  const inlined = version.calls.filter((call) => call.outcome === "inlined").length;
  const refused = version.calls.filter((call) => call.outcome === "refused").length;
  const row = button(
    "method",
    open,
    element("span", "name", version.name),
    element("span", "detail", `${version.tier}: ${inlined} inlined, ${refused} refused`),
  );
  if (version.concerns)
    row.append(element("span", "detail attention", `${version.concerns} to look at`));
  return row;
}

function search() {
  const words = byId("search").value.trim().toLowerCase();
  const hasWords = (string) => string?.toLowerCase().includes(words);
  matchingStrings = words ? new Set(data.strings.filter(hasWords)) : null;
  let found = versions.filter((version) => version.concerns || !byId("only-attention").checked);
  if (matchingStrings) {
    const isNamed = (version) => matchingStrings.has(version.name);
    const callers = found.filter((version) => !isNamed(version) && version.calls.some(callMatches));
    found = [...found.filter(isNamed), ...callers];
  }
  byId("found").textContent = `${found.length} of ${versions.length} compiled methods`;
  byId("methods").replaceChildren();
  appendRows(byId("methods"), found, methodRow, 0, ROWS_AT_ONCE);
  byId("methods").firstChild?.click();
}

byId("summary").textContent = data.summary;
byId("search").addEventListener("input", search);
byId("only-attention").addEventListener("change", search);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
search();
