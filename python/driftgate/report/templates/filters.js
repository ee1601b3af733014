// Keeps the filter form, the address and the list in step. A fragment such as #gate=jev&label=RED holds filters.
const form = document.getElementById("filters");
const active = document.getElementById("active");
const fields = [...form.elements];

const currentFilters = () => new URLSearchParams(fields.filter((field) => field.value).map((field) => [field.name, field.value]));

/** Whether the text holds every word of the search, in any order and letter case. */
const holdsWords = (lowerText, search) => search.toLowerCase().split(/\s+/).every((word) => lowerText.includes(word));

function describeFilters() {
  const phrases = fields.filter((field) => field.value).map((field) => {
    const name = field.closest("label")?.firstChild.textContent.toLowerCase() ?? field.name;
    return `${name}: ${field.selectedOptions?.[0].text ?? field.value}`;
  });
  active.firstElementChild.textContent = `Filtered by ${phrases.join("; ")}.`;
  active.hidden = !phrases.length;
}

/** Calls `show` with the filters, now and whenever the form, a link or the browser's history changes them. */
function followFilters(show) {
  function apply(address) {
    const filters = currentFilters();
    describeFilters();
    show(Object.fromEntries(filters));
    history.replaceState(String(filters), "", address);
  }

  function edited() {
    const filters = String(currentFilters());
    apply(filters ? `#${filters}` : location.pathname + location.search);
  }

  function navigated() {
    const fragment = location.hash.slice(1);
    const isFilter = fragment.includes("=");
    // An entry that was visited before remembers its filters. A jump to a section keeps the present ones.
    const isNew = history.state === null;
    const wanted = new URLSearchParams(isFilter ? fragment : history.state ?? currentFilters());
    for (const field of fields) field.value = wanted.get(field.name) ?? "";
    apply(location.href);
    if (isFilter && isNew) reveal();
  }

  function reveal() {
    const section = form.closest("section");
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  }

  form.addEventListener("input", edited);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("clear").addEventListener("click", () => {
    for (const field of fields) field.value = "";
    edited();
    fields[0].focus();
  });
  // A link to the present address causes no navigation.
  document.addEventListener("click", (event) => {
    if (location.hash.includes("=") && event.target.closest("a")?.getAttribute("href") === location.hash) reveal();
  });
  addEventListener("popstate", navigated);
  // Once the browser has jumped to a section, the address holds the filters again, so that a copy of it does.
  addEventListener("hashchange", () => {
    if (history.state) history.replaceState(history.state, "", `#${history.state}`);
  });
  navigated();
}
