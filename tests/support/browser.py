"""Pages in a real Chromium."""

from contextlib import contextmanager

from tests.support.peers import peer

FOLLOW_EVERY_LINK = """async () => {
  const seen = [];
  for (const link of document.querySelectorAll("a[data-matches]")) {
    const fragment = link.getAttribute("href");
    if (seen.some(([earlier]) => earlier === fragment)) continue;
    link.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    await new Promise((resolve) => setTimeout(resolve));
    seen.push([fragment, Number(link.dataset.matches), document.getElementById("count").textContent]);
  }
  return seen;
}"""
"""Gives each link from a count, with that count and what the list then says that it holds."""


@contextmanager
def chromium():
    executable = peer("chromium") / "chromium"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-quic", "--disable-gpu"])


@contextmanager
def opened(browser, file, width=1280, **options):
    """Fails if the page logs an error, opens a dialog or asks for anything but itself."""
    page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
    trouble = []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on(
        "request", lambda request: request.url.partition("#")[0] == file.as_uri() or trouble.append(request)
    )
    page.goto(file.as_uri())
    yield page
    page.close()
    assert not trouble


def lost_row_names(page):
    """Scrolls every wide table to its far end, and gives the first cells that are then out of view."""
    lost, scrolled = page.evaluate("""() => {
      document.querySelectorAll("details").forEach((each) => { each.open = true; });
      document.querySelectorAll(".scroll").forEach((each) => { each.scrollLeft = each.scrollWidth; });
      const tables = [...document.querySelectorAll(".scroll")].filter((each) => each.scrollLeft);
      const left = (element) => element.getBoundingClientRect().left;
      const isLost = (cell) => left(cell) < left(cell.closest(".scroll"));
      const names = tables.flatMap((each) => [...each.querySelectorAll("tr:not(.opened) > :first-child")]);
      return [names.filter(isLost).map((cell) => cell.textContent), tables.length];
    }""")
    assert scrolled
    return lost
