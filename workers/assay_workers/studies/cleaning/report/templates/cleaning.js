"use strict";
// The list of changed rows. Users' text reaches the page only as text nodes.

const PAGE = 25;
const byId = (id) => document.getElementById(id);
const arms = JSON.parse(byId("changed-rows").textContent).map(({ columns, rows, total }) => ({
  total,
  rows: rows.map((values) => Object.fromEntries(columns.map((name, at) => [name, values[at]]))),
}));
let shown = PAGE;

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function facts(row) {
  return [
    row.reason.replaceAll("_", " "),
    row.new_label === null ? row.old_label : `${row.old_label} → ${row.new_label}`,
    row.row ? `row ${row.row}` : "",
    row.duplicate_of && row.duplicate_of !== row.row ? `repeats row ${row.duplicate_of}` : "",
    row.id ? `id ${row.id}` : "",
    row.defect ? `injected: ${row.defect.replaceAll("_", " ")}` : "",
    row.confidence === null ? "" : `confidence ${Math.round(100 * row.confidence)}%`,
  ].filter(Boolean);
}

function item(row) {
  const heading = element("p", "facts", "");
  heading.append(element("b", row.action, row.action), ...facts(row).map((fact) => element("bdi", "", fact)));
  const entry = element("li", "", "");
  entry.append(heading);
  if (row.text?.trim()) entry.append(Object.assign(element("p", "text", row.text.replace(/\s*\n\s*/g, "\n")), { dir: "auto" }));
  return entry;
}

function render() {
  const { rows, total } = arms[byId("arm").selectedIndex];
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = rows.filter((row) => {
    row.searched ??= [row.action, row.reason, ...facts(row), row.text].join(" ").toLowerCase();
    return words.every((word) => row.searched.includes(word));
  });
  const [matching, listed, all] = [found.length, rows.length, total].map((n) => n.toLocaleString("en"));
  const sampled = rows.length < total ? `, an even sample of all ${all}` : "";
  byId("found").textContent = `${matching} of ${listed} changed rows${sampled}.`;
  byId("listed").replaceChildren(...found.slice(0, shown).map(item));
  byId("more").hidden = found.length <= shown;
}

function show(count) {
  shown = count;
  render();
}

byId("arm").addEventListener("change", () => show(PAGE));
byId("search").addEventListener("input", () => show(PAGE));
byId("more").addEventListener("click", () => show(shown + 4 * PAGE));
render();
