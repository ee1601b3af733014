// The list of items. Only one page of its rows is in the document, except while it is printed.
const PAGE = 25;
const MOST_PRINTED = 1000;
const TENTHS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
const rows = document.querySelector("#rows tbody");
const [count, leftOut, previous, next] = ["count", "left-out", "previous", "next"].map((id) => document.getElementById(id));
let list = { items: [], gates: [], filters: {}, first: 0 };

const ANSWERS = {
  wrong: (item, answer) => item.label in RIGHT && answer.decision && answer.decision !== RIGHT[item.label],
  mistaken: isMistaken,
  abstained: (item, answer) => answer.decision === "?",
  right: (item, answer) => answer.decision && answer.decision === RIGHT[item.label],
  escalated: (item, answer) => answer.escalated,
  inconsistent: (item, answer) => new Set(answer.runs).size > 1,
};
const POPULATIONS = {
  primary: (item) => !item.outside,
  sensitivity: (item) => item.label in RIGHT,
  disputed: (item) => item.outside && item.label in RIGHT,
  all: () => true,
};
const searchable = (item) => item.searchable ??= [
  item.id, item.family, item.diff,
  ...(item.broken ?? []).flatMap(([rule, places]) => [rule, wordings.get(rule), ...places]),
  ...item.answers.flatMap((answer) => answer.calls?.flat() ?? []),
].join("\n").toLowerCase();

// Each filter is a test of the item, or of a gate's answer on it.
const ITEM_FILTERS = {
  items: (item, ids) => ids.split(" ").includes(item.id),
  label: (item, label) => item.label === label,
  family: (item, family) => item.family === family,
  rule: (item, sought) => item.broken?.some(([rule]) => rule === sought),
  size: (item, size) => item.size?.[1] === size,
  where: (item, where) => Boolean(item.comment) === (where === "comment"),
  beside: (item, gate) => answerOf(item, gate).decision,
  text: (item, search) => holdsWords(searchable(item), search),
};
const ANSWER_FILTERS = {
  answer: (item, answer, kind) => ANSWERS[kind](item, answer),
  calls: (item, answer, mark) => answer.marks?.includes(mark),
  confidence: (item, answer, least) => answer.confidence >= Number(least),
  p: (item, { p }, range) => p !== undefined && TENTHS.filter((edge) => edge <= p).length === Math.round(parseFloat(range) * 10),
};

function matches(item, filters) {
  const passes = (tests, ...subjects) => Object.entries(tests).every(([name, test]) => !(name in filters) || test(...subjects, filters[name]));
  const gates = filters.gate ? [filters.gate] : data.gates;
  return passes(ITEM_FILTERS, item) && gates.some((gate) => passes(ANSWER_FILTERS, item, answerOf(item, gate, filters)));
}

function showItems(filters) {
  const found = data.items.filter((item) => matches(item, filters));
  // Asked about answers, the list agrees with the figures, which count the primary population.
  const items = found.filter(POPULATIONS[filters.population ?? (filters.answer ? "primary" : "all")]);
  const gates = data.gates.filter((gate) => !filters.gate || gate === filters.gate || gate === filters.beside);
  for (const header of document.querySelectorAll("#rows th[data-gate]")) header.hidden = !gates.includes(header.dataset.gate);
  leftOut.textContent = found.length > items.length ? `Show ${found.length - items.length} more outside this population` : "";
  leftOut.href = `#${new URLSearchParams({ ...filters, population: "all" })}`;
  list = { items, gates, filters };
  showPage(0);
}

const rowsOf = (first, end) => list.items.slice(first, end).map((item) => itemRow(item, list.gates, list.filters));

function showCount(first, most) {
  const { length } = list.items;
  const [from, to, total] = [first + 1, Math.min(first + most, length), length].map((n) => n.toLocaleString("en"));
  count.textContent = length ? `${from} to ${to} of ${total}` : "No item matches.";
}

function showPage(first) {
  list.first = first;
  rows.replaceChildren(...rowsOf(first, first + PAGE));
  showCount(first, PAGE);
  previous.disabled = first === 0;
  next.disabled = first + PAGE >= list.items.length;
}

for (const [button, step] of [[previous, -PAGE], [next, PAGE]]) {
  button.addEventListener("click", () => {
    showPage(list.first + step);
    rows.querySelector("button").focus({ preventScroll: true });
    rows.closest(".scroll").scrollIntoView();
  });
}
// The other pages' rows go around the present ones, so that an opened item stays open.
let rowsForPaper = [];
addEventListener("beforeprint", () => {
  const first = list.first - (list.first % MOST_PRINTED);
  const [before, after] = [rowsOf(first, list.first), rowsOf(list.first + PAGE, first + MOST_PRINTED)];
  rows.prepend(...before);
  rows.append(...after);
  rowsForPaper = [...before, ...after];
  showCount(first, MOST_PRINTED);
  if (list.items.length > MOST_PRINTED) count.append(". Filter the list to print the others, or see items.csv.");
});
addEventListener("afterprint", () => {
  for (const row of rowsForPaper) row.remove();
  showCount(list.first, PAGE);
});
followFilters(showItems);
