"""A page in headless Chromium, which reaches nothing but what a test gives it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

_FLAGS = [
    # Without the rest, Chromium calls its maker's hosts at every start.
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        yield browser


@contextmanager
def page_of(path: Path | str) -> Iterator[Page]:
    """The browser is offline, so a page that needs the network shows it. `page.requests()` has what it asked for."""
    with chromium() as browser:
        page = browser.new_page(offline=True, viewport={"width": 1100, "height": 800})
        page.goto(Path(path).resolve().as_uri())
        yield page
