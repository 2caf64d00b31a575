"""Make docs/images/web.png: `python -m benchmarks.web_picture`. It needs the `dev` extra and Chromium.

It is `retinue serve --demo`, on the embedded model.
"""

import base64
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Page

from tests.kit.browser import chromium
from tests.kit.web import Client, Served

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "web.png"
HEIGHT = 700
_STYLE = (
    "body { display: flex; gap: 24px; margin: 0; padding: 24px; background: #e9ecf6 }"
    f"img {{ height: {HEIGHT}px; border-radius: 14px; box-shadow: 0 4px 18px #1418282e }}"
)


def window(browser: Browser, link: str, width: int) -> Page:
    page = browser.new_page(viewport={"width": width, "height": HEIGHT}, locale="en-US", reduced_motion="reduce")
    page.set_default_timeout(240_000)
    page.goto(link)
    return page


def main() -> None:
    with Served("--demo") as server, chromium() as browser:
        chat, console = re.findall(r"http://\S+", server.log)
        Client(server.url, server.client().post("/api/guests").json()["token"]).says("我要转人工")
        customer, staff = window(browser, chat, 370), window(browser, console, 1240)
        for text in ("Has order 9528 shipped?", "I want a refund for order 9527, it arrived and it is the wrong size"):
            customer.locator("textarea").fill(text)
            customer.keyboard.press("Enter")
        customer.get_by_role("button", name="Confirm").wait_for()
        shots = [customer.screenshot()]
        customer.get_by_role("button", name="Confirm").click()
        staff.get_by_role("link", name="Refund").click()
        staff.get_by_role("button", name="Approve").wait_for()
        staff.get_by_text("This request waits").wait_for()
        shots.append(staff.screenshot())
        both = browser.new_page(viewport={"width": 370 + 1240 + 72, "height": HEIGHT + 48})
        images = "".join(f'<img src="data:image/png;base64,{base64.b64encode(each).decode()}">' for each in shots)
        both.set_content(f"<!doctype html><style>{_STYLE}</style>{images}")
        both.screenshot(path=PICTURE)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
