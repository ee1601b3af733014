"""Pages in a real Chromium."""

from contextlib import contextmanager

from tests.support.peers import peer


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
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert not trouble
