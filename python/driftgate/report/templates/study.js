"use strict";
// Only one page of rows is ever in the document, and all text goes in as text.
const PAGE = 25;
const WORDS = { A: "accept", R: "reject", "?": "abstained", "-": "not run" };
const RIGHT = { RED: "R", GREEN: "A" };

const data = JSON.parse(document.getElementById("data").textContent);
const items = data.rows.map(([id, family, label, primary, broken, lines, decisions, answers, diff]) =>
  ({ id, family, label, primary, broken, lines, decisions, answers, diff }));
const form = document.getElementById("filters");
const [previous, next] = ["previous", "next"].map((id) => document.getElementById(id));
let matching = items;
let first = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function outcomes(item, gate) {
  const decision = item.decisions[gate];
  if (decision === "-" || !RIGHT[item.label]) return [];
  return decision === RIGHT[item.label] ? ["right"] : decision === "?" ? ["abstained", "wrong"] : ["wrong"];
}

function decisionCell(item, gate) {
  const [outcome] = outcomes(item, gate);
  const word = WORDS[item.decisions[gate]];
  if (outcome === "wrong") return element("td", "bad", `\u2717 ${word}`);
  return element("td", outcome === "abstained" ? "warn" : "muted", word);
}

function diffView(diff) {
  const view = element("pre", "diff");
  let inHunk = false;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    inHunk = line.startsWith("@@") || (inHunk && !line.startsWith("diff "));
    const kind = !inHunk || line.startsWith("@@") ? "muted" : { "+": "added", "-": "removed" }[line[0]];
    view.append(element("span", kind, line));
  }
  return view;
}

function detail(item) {
  const facts = element("dl", "");
  const fact = (name, ...values) => facts.append(element("dt", "", name), element("dd", "", ...values));
  if (item.family) fact("Family", item.family);
  if (item.broken.length) fact("Breaks", ...item.broken.map((text) => element("div", "", text)));
  if (!item.primary) fact("Population", "Not in the primary population, so it decides no criterion.");
  data.gates.forEach((gate, index) => {
    const runs = item.answers[index].map(([summary, review]) => review
      ? element("details", "", element("summary", "", summary), element("pre", "", review))
      : element("div", "", summary));
    if (runs.length && data.bases[index]) runs.push(element("small", "", `Cost: ${data.bases[index]}`));
    fact(gate, ...(runs.length ? runs : [WORDS[item.decisions[index]]]));
  });
  const cell = element("td", "", element("div", "detail", item.diff === null ? "" : diffView(item.diff), facts));
  cell.colSpan = document.querySelectorAll("#rows th").length;
  return element("tr", "opened", cell);
}

function row(item) {
  const toggle = element("button", "", item.id);
  toggle.setAttribute("aria-expanded", "false");
  const made = element("tr", "item",
    element("td", "", toggle),
    element("td", "", item.label),
    element("td", "", item.family),
    ...(item.diff === null ? [] : [element("td", "number", item.lines ?? "")]),
    ...data.gates.map((_, gate) => decisionCell(item, gate)));
  made.addEventListener("click", () => {
    const open = toggle.getAttribute("aria-expanded") === "true";
    toggle.setAttribute("aria-expanded", String(!open));
    if (open) made.nextElementSibling.remove();
    else made.after(detail(item));
  });
  return made;
}

function showFrom(start) {
  first = start;
  const page = matching.slice(first, first + PAGE);
  const [from, to, total] = [first + 1, first + page.length, matching.length].map((n) => n.toLocaleString("en"));
  document.querySelector("#rows tbody").replaceChildren(...page.map(row));
  document.getElementById("count").textContent = page.length ? `${from} to ${to} of ${total}` : "No item matches.";
  previous.disabled = first === 0;
  next.disabled = first + PAGE >= matching.length;
}

function filter() {
  const { text, label, family, gate, answer } = Object.fromEntries(new FormData(form));
  const sought = text.trim().toLowerCase();
  const gates = gate ? [data.gates.indexOf(gate)] : [...data.gates.keys()];
  const searchable = (item) => item.text ??= [item.id, item.family, ...item.broken, item.diff].join("\n").toLowerCase();
  matching = items.filter((item) =>
    (!label || item.label === label) &&
    (!family || item.family === family) &&
    (!answer || gates.some((index) => outcomes(item, index).includes(answer))) &&
    (!sought || searchable(item).includes(sought)));
  showFrom(0);
}

const distinct = (key) => [...new Set(items.map((item) => item[key]))].filter(Boolean).sort();
for (const [name, values] of [["label", distinct("label")], ["family", distinct("family")], ["gate", data.gates]]) {
  for (const value of values) form.elements[name].add(new Option(value, value));
}
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
previous.addEventListener("click", () => showFrom(first - PAGE));
next.addEventListener("click", () => showFrom(first + PAGE));
filter();
