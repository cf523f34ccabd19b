import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_BROWSERS = "chromium", "chromium-browser", "google-chrome"
_CLOSED = "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-quic", "--disable-gpu"


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("ASPECTSUM_BROWSER") or next(filter(shutil.which, _BROWSERS), None)
    if not path:
        pytest.skip("install Chromium or Chrome, or name one in ASPECTSUM_BROWSER, to test the page in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(path) or path, args=_CLOSED)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file. It must ask for nothing else, and report no error, a breach of its policy included."""
    tab, path, events = browser.new_page(viewport={"width": 1200, "height": 700}), tmp_path / "page.html", []
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda message: events.append(message))
    tab.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))

    def open_page(text):
        path.write_text(text, "utf-8")
        tab.goto(path.as_uri())
        return tab

    yield open_page
    tab.close()
    assert events == []
