// Narrows the cases, and within each its questions.
const cases = [...document.querySelectorAll(".case")].map((card) => ({ card, text: card.textContent.toLowerCase() }));
const ANSWERS = {
  valid: (status) => status === "match" || status === "no match",
  "not valid": (status) => !ANSWERS.valid(status),
};

followFilters(({ text = "", configuration, answer, ...filters }) => {
  // Each other filter names a data attribute of a case or of a question.
  const fits = ({ dataset }) => Object.entries(filters).every(([name, value]) => (dataset[name] ?? value) === value);
  const isSought = ({ dataset }) => ANSWERS[answer]?.(dataset.status) ?? dataset.status === answer;
  let [shownCases, shownQuestions] = [0, 0];
  for (const { card, text: caseText } of cases) {
    for (const cell of card.querySelectorAll("[data-configuration]")) {
      cell.hidden = Boolean(configuration) && cell.dataset.configuration !== configuration;
    }
    const questions = [...card.querySelectorAll("tbody tr")];
    for (const row of questions) {
      const answers = [...row.querySelectorAll("[data-configuration]:not([hidden])")];
      row.hidden = !fits(row) || Boolean(answer && !answers.some(isSought));
    }
    const shown = questions.filter((row) => !row.hidden).length;
    card.hidden = !shown || !fits(card) || !holdsWords(caseText, text);
    if (!card.hidden) [shownCases, shownQuestions] = [shownCases + 1, shownQuestions + shown];
  }
  const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  document.getElementById("count").textContent = shownCases
    ? `${counted(shownQuestions, "question")} in ${counted(shownCases, "case")}`
    : "No case matches.";
});
