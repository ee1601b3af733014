// One item's row, and what it opens to. All text goes in as text.
const WORDS = { A: "accept", R: "reject", "?": "abstained" };
const RIGHT = { RED: "R", GREEN: "A" };
const wordings = new Map(data.rules);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** A contender's answer on an item. `threshold` replays the cascade at another one, and `run` picks one run. */
function answerOf(item, gate, { threshold, run } = {}) {
  const own = item.answers[data.gates.indexOf(gate)] ?? {};
  if (gate === "cascade" && data.cascade && own.decision) {
    const [fast, slow, registered] = data.cascade;
    const escalated = !(answerOf(item, fast).confidence >= Number(threshold ?? registered));
    const by = escalated ? slow : fast;
    return { decision: answerOf(item, by).decision, escalated, by };
  }
  return run && own.runs ? { ...own, decision: own.runs[run - 1] } : own;
}

const isMistaken = (item, { decision }) => item.label in RIGHT && "AR".includes(decision) && decision !== RIGHT[item.label];
const spelled = (answer) => WORDS[answer.decision] ?? answer.pending;

function decisionCell(item, answer) {
  if (isMistaken(item, answer)) return element("td", "bad", `\u2717 ${spelled(answer)}`);
  return element("td", answer.decision === "?" ? "warn" : "muted", spelled(answer));
}

/** Each line of the diff, with its kind, its old and new numbers, and its place as a violation names it. */
function* diffLines({ diff, files = [] }) {
  let [file, old, now, oldLeft, newLeft] = [-1, 0, 0, 0, 0];
  for (const text of diff.replace(/\n$/, "").split("\n")) {
    if ((oldLeft > 0 || newLeft > 0) && /^([ +-]|$)/.test(text)) {
      const [isOld, isNew] = [text[0] !== "+", text[0] !== "-"];
      const kind = isOld && isNew ? "" : isNew ? "added" : "removed";
      yield { text, kind, old: isOld ? old : "", now: isNew ? now : "", place: isNew && `${files[file]}#L${now}` };
      [old, oldLeft, now, newLeft] = [old + isOld, oldLeft - isOld, now + isNew, newLeft - isNew];
      continue;
    }
    const hunk = text.match(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/);
    if (hunk) [old, oldLeft, now, newLeft] = hunk.slice(1).map((number) => Number(number ?? 1));
    yield { text, kind: "muted", old: "", now: "", place: text.startsWith("+++ ") && files[++file] };
  }
}

function diffView(item, lines) {
  const view = element("div", "diff");
  view.tabIndex = 0;
  for (const line of lines) {
    const rules = (item.broken ?? []).filter(([, places]) => places.includes(line.place)).map(([rule]) => rule);
    const row = element("div", `line ${line.kind} ${rules.length ? "offending" : ""}`, line.text);
    Object.assign(row.dataset, { old: line.old, new: line.now });
    view.append(row, ...(rules.length ? [element("div", "finding", `Breaks ${rules.join(", ")}`)] : []));
  }
  return view;
}

function brokenRule([rule, places], shown) {
  const located = places.map((place) => place.replace(/#L(\d+)$/, ", line $1") + (shown.has(place) ? "" : " (outside the diff)"));
  return element("div", "rule",
    element("b", "", rule),
    wordings.has(rule) ? `: ${wordings.get(rule)}` : "",
    ...located.map((text) => element("small", "", text)));
}

function answerView(item, gate, filters) {
  const answer = answerOf(item, gate, { threshold: filters.threshold });
  const calls = (answer.calls ?? []).map(([summary, review]) => review
    ? element("details", "", element("summary", "", summary), element("pre", "", review))
    : element("div", "", summary));
  const basis = calls.length && data.bases[data.gates.indexOf(gate)];
  const isOneCall = calls.length === 1 && answer.decision;
  const overall = spelled(answer) + (answer.by ? `, as ${answer.by} did` : calls.length && !answer.decision ? " made, so no decision yet" : "");
  return [isOneCall ? "" : element("div", "", overall), ...calls, basis ? element("small", "", `Cost: ${basis}`) : ""];
}

function detail(item, filters) {
  const lines = item.diff ? [...diffLines(item)] : [];
  const shown = new Set(lines.map((line) => line.place));
  const facts = (entries) => element("dl", "", ...entries.flatMap(([name, values]) =>
    values?.length ? [element("dt", "", name), element("dd", "", ...values)] : []));
  const about = facts([
    ["Breaks", item.broken?.map((each) => brokenRule(each, shown))],
    ["Family", item.family && [item.family]],
    ["Population", item.outside && ["Not in the primary population, so it decides no criterion."]],
  ]);
  const answers = facts(data.gates.map((gate) => [gate, answerView(item, gate, filters)]));
  return element("div", "detail", about, lines.length ? diffView(item, lines) : "", answers);
}

function itemRow(item, gates, filters) {
  const toggle = element("button", "", item.id);
  toggle.setAttribute("aria-expanded", "false");
  const row = element("tr", "item",
    element("td", "", toggle),
    element("td", "", item.label, item.outside && item.label in RIGHT ? element("span", "pill warn", "disputed") : ""),
    element("td", "", item.family ?? ""),
    ...(item.diff === undefined ? [] : [element("td", "number", item.size?.[0] ?? "")]),
    ...gates.map((gate) => decisionCell(item, answerOf(item, gate, gate === filters.gate ? filters : {}))));
  row.addEventListener("click", () => {
    const wasOpen = toggle.getAttribute("aria-expanded") === "true";
    toggle.setAttribute("aria-expanded", String(!wasOpen));
    if (wasOpen) return row.nextElementSibling.remove();
    const cell = element("td", "", detail(item, filters));
    cell.colSpan = row.cells.length;
    row.after(element("tr", "opened", cell));
    const offending = cell.querySelector(".offending");
    if (offending) offending.parentElement.scrollTop = offending.offsetTop - offending.parentElement.clientHeight / 2;
  });
  return row;
}
