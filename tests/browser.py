"""Headless Chromium for the page tests."""

import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def open_page(path):
    """Yield a Playwright page for `path`. A console error or any other request fails the test."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("chromium is not on PATH")
    sync_api = pytest.importorskip("playwright.sync_api", reason="install the browser extra")
    errors, requests = [], []
    with sync_api.sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable) as browser:
        page = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True).new_page()
        page.set_default_timeout(20_000)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert errors == []
        yield page
    assert errors == []
    assert {url.partition("#")[0] for url in requests} == {path.as_uri()}
