"""The chat, the widget and the console in Chromium. The desk runs on the embedded model, the till on a scripted one."""

import re
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse, PlainTextResponse
from langgraph.checkpoint.memory import InMemorySaver
from playwright.sync_api import expect

from retinue.graphs.support.shop import Shop
from tests.kit import node, web_app
from tests.kit.browser import chromium
from tests.kit.desk import desk_folder
from tests.kit.web import Served, eventually, running, serving, token
from tests.kit.web_app import ledger

pytestmark = pytest.mark.slow

PATIENCE_MS = 90_000
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script> [x](javascript:alert(1))"


@pytest.fixture
def visit():
    """Each page is another person's. A script's error, a breach of the policy or a call to another host fails."""
    faults = []
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:

        def visit(url, viewport=DESKTOP, locale="en-US", **options):
            page = browser.new_page(viewport=viewport, locale=locale, **options)
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
            is_clean = re.compile(r"http://(127\.0\.0\.1|localhost):\d+/(?!.*eyJ)").match
            page.on("request", lambda request: is_clean(request.url.partition("#")[0]) or faults.append(request.url))
            page.goto(url)
            return page

        yield visit
    assert faults == []


@pytest.fixture
def till():
    with serving(web_app.till(InMemorySaver())) as server:
        yield server


def chat(server, user):
    return f"{server.url}/#token={token(user)}"


def console(server, name):
    return f"{server.url}/staff#token={token(name, staff=True)}"


def write(page, text):
    page.locator("textarea").fill(text)
    page.locator("textarea").press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def shows(page, text):
    expect(page.get_by_role("log")).to_contain_text(text)


def test_a_refund_goes_from_the_customer_to_staff_and_back_across_a_restart(visit, tmp_path, home):
    folder = desk_folder(tmp_path, 'name = "Willow Goods"\nrefunds.review_above = 50')
    with Served(RETINUE_DESK=str(folder)) as server:
        customer, sam = visit(chat(server, "demo"), PHONE), visit(console(server, "Sam"))
        expect(sam.get_by_text("Nothing is waiting")).to_be_visible()
        write(customer, "I want a refund for order 9527, it arrived and it is the wrong size")
        card = customer.get_by_role("group", name="Please confirm")
        expect(card).to_contain_text("$89.90")
        assert "token" not in customer.url + sam.url

        server.stop(signal.SIGKILL)
        press(customer, "Confirm")
        expect(customer.get_by_text("Reconnecting")).to_be_visible()
        server.start()
        expect(customer.get_by_text("Waiting for our staff")).to_be_visible()

        sam.get_by_role("link", name="Refund $89.90").click()
        expect(sam.get_by_label("Customer and orders").last).to_contain_text("Running Shoes")
        press(sam, "Edit")
        sam.get_by_label("amount").fill("60")
        press(sam, "Approve as edited")
        shows(customer, "$60.00 goes back")

        write(customer, "我要转人工")
        shows(customer, "T1001")
        write(sam, "您好，我是 Sam。")
        shows(customer, "您好，我是 Sam。")
        write(customer, "Thank you, Sam")
        shows(sam, "Thank you, Sam")
        press(sam, "Give back")
        press(sam, "Close T1001")
        expect(sam.get_by_text("Nothing is waiting")).to_be_visible()

        customer.reload()
        for text in ("wrong size", "Approved with changes", "您好，我是 Sam。", "The assistant is answering again"):
            shows(customer, text)
        sam.get_by_role("link", name="Overview").click()
        expect(sam.locator(".figure", has_text="Refunds")).to_contain_text("$60.00")
        sam.get_by_role("link", name="Conversations").click()
        sam.get_by_role("searchbox").fill("9527")
        sam.get_by_role("link", name="Thank you, Sam").click()
        press(sam, "Trace")
        expect(sam.frame_locator("dialog iframe").locator("body")).to_contain_text("request_refund")
    payments = Shop(home / "shop.db").export().orders["9527"].payment_history
    assert [each.amount for each in payments if each.transaction_type == "refund"] == [60]


def test_the_demo_prints_two_links_that_work(visit, home):
    with Served("--demo") as server:
        links = re.findall(r"http://\S+", server.log)
        customer, staff = (visit(link, locale="zh-CN") for link in links)
        press(customer, "我的订单到哪里了？")
        shows(customer, "9527")
        staff.get_by_role("link", name="会话").click()
        expect(staff.get_by_role("link", name="我的订单到哪里了")).to_be_visible()
        assert server.client("Sam", staff=True).get("/api/inbox").status_code == 401
        assert server.stop(signal.SIGINT) == 0
    assert not list(home.glob("*.db"))


def test_a_reload_in_mid_turn_picks_the_turn_up(visit, till):
    page = visit(chat(till, "ann"))
    write(page, "wait gate")
    expect(page.get_by_text("Working on it")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Working on it")).to_be_visible()
    Path("gate").touch()
    shows(page, "Come in.")
    expect(page.locator(".bubble")).to_have_count(2)
    assert ledger() == ["at gate"]


def test_choices_are_buttons_and_a_typed_yes_approves(visit, till):
    page = visit(chat(till, "ann"))
    write(page, "pick red,blue")
    press(page, "blue")
    shows(page, "Heard: 2")
    write(page, "pay 5")
    expect(page.get_by_role("group", name="Please confirm")).to_be_visible()
    write(page, "Yes")
    shows(page, "Paid $5.")
    assert ledger() == ["paid 5"]


def test_enter_in_an_input_method_does_not_send(visit, till):
    page = visit(chat(till, "ann"), PHONE, "zh-CN")
    page.locator("textarea").focus()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "ni hao", "selectionStart": 6, "selectionEnd": 6})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "你好"})
    page.keyboard.press("Enter")
    shows(page, "Heard: 你好")
    expect(page.locator(".bubble")).to_have_text(["你好", "Heard: 你好"])


def test_the_second_to_decide_is_told_who_did(visit, till):
    till.client("ann").says("wire 5")
    sam, kim = visit(console(till, "Sam")), visit(console(till, "Kim"))
    for page in (sam, kim):
        page.get_by_role("link", name="Pay $5.").click()
    press(kim, "Reject")
    kim.get_by_label("Reason").fill("Too much")
    held = []
    kim.route("**/api/reviews/*", lambda route: held.append(route))
    press(kim, "Reject and tell the customer")
    press(sam, "Approve")
    shows(sam, "Approved by Sam")
    eventually(lambda: kim.wait_for_timeout(1) or held)[0].continue_()
    expect(kim.locator(".toast")).to_contain_text("Someone was quicker. Approved by Sam.")
    assert ledger() == ["wired 5"]


def test_a_click_can_decide_only_the_review_that_was_chosen(visit, till):
    for amount in (5, 6, 7):
        till.client("ann").says(f"wire {amount}")
    sam = visit(console(till, "Sam"))
    sam.get_by_role("link", name="Pay $6.").click()
    press(sam, "Approve")
    shows(sam, "Wired $6.")
    expect(sam.get_by_role("button", name="Approve")).to_have_count(0)
    sam.get_by_role("button", name="Pay $7.").click()
    press(sam, "Approve")
    shows(sam, "Wired $7.")
    assert ledger() == ["wired 6", "wired 7"]


def test_a_customer_who_started_anew_hears_of_staffs_reply(visit, till):
    till.client("ann").says("first")
    page = visit(chat(till, "ann"))
    with page.expect_response("**/api/me"):
        press(page, "New conversation")
    write(page, "second")
    shows(page, "Heard: second")
    till.client("Sam", staff=True).post("/api/conversations/t/replies", json={"text": "About the first."})
    press(page, "Open it")
    shows(page, "About the first.")


def test_everyones_text_stays_text(visit, till):
    customer = visit(chat(till, "<b>ann</b>"))
    for tool in ("echo", "wire"):
        write(customer, f"{tool} {MARKUP}")
    sam = visit(console(till, "<i>Sam</i>"))
    sam.get_by_role("link", name="<b>ann</b>").click()
    write(sam, MARKUP)
    for page in (customer, sam):
        expect(page.locator(".message.staff .bubble")).to_have_text(MARKUP)
        expect(page.locator(".message.assistant .bubble").first).to_have_text(MARKUP)
    press(sam, "Trace")
    trace = sam.frame_locator("dialog iframe")
    expect(trace.locator("body")).to_contain_text(MARKUP)
    for page in (customer, sam, trace):
        expect(page.locator("body img, body script, a[href^=javascript]")).to_have_count(0)


@contextmanager
def shop_site(pages):
    """Another site, with loud styles. `pages` may be filled in later."""
    site = FastAPI()
    site.get("/token", response_class=PlainTextResponse)(lambda: token("ann"))
    style = "<style>button, iframe, div { color: red !important; font-size: 40px; display: none }</style>"

    @site.get("/{name}")
    def page(name: str):
        return HTMLResponse(f"<!doctype html><html lang=en>{style}<h1>Our shop</h1>{pages.get(name, '')}")

    with running(site) as address:
        yield f"http://localhost:{address.port}"


@pytest.mark.parametrize(
    "attribute",
    ["", 'data-token-url="/token"', f'data-token="{token("ann", seconds=10**8)}"'],
    ids=["guest", "url", "token"],
)
def test_the_widget_works_on_another_origin_and_leaves_its_styles_alone(visit, attribute):
    pages = {}
    with shop_site(pages) as site, serving(web_app.till(InMemorySaver()), allowed_origins=[site]) as server:
        pages["shop"] = f'<script src="{server.url}/widget.js" {attribute} async></script>'
        styles = (
            "() => [document.styleSheets.length, JSON.stringify({...getComputedStyle(document.querySelector('h1'))})]"
        )
        page = visit(f"{site}/plain")
        before = page.evaluate(styles)
        page.goto(f"{site}/shop")
        press(page, "Open the chat")
        frame = page.frame_locator("iframe")
        write(frame, "hello")
        shows(frame, "Heard: hello")
        assert page.evaluate(styles) == before
        page.reload()
        shows(frame, "Heard: hello")
        frame.locator("textarea").press("Escape")
        expect(page.get_by_role("button", name="Open the chat")).to_be_focused()
        (listed,) = server.client("sam", staff=True).reads("conversations")["items"]
        assert listed["user_id"].partition(":")[0] == ("ann" if attribute else "guest")


def test_a_site_that_is_not_allowed_can_frame_neither_page(till):
    frames, refused = f'<iframe src="{till.url}/"></iframe><iframe src="{till.url}/staff"></iframe>', []
    with shop_site({"shop": frames}) as site, chromium() as browser:
        page = browser.new_page()
        page.on("requestfailed", lambda request: refused.append(request.failure))
        page.goto(f"{site}/shop")
        eventually(lambda: page.wait_for_timeout(1) or len(refused) == 2)
    assert refused == ["net::ERR_BLOCKED_BY_RESPONSE"] * 2


def test_a_refund_is_confirmed_and_reviewed_by_keyboard_alone(visit, till):
    def tab_to(page, locator):
        expect(locator).to_be_visible()
        for _ in range(25):
            if locator.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        pytest.fail("Tab never reached it.")

    customer = visit(chat(till, "ann"))
    expect(customer.locator("textarea")).to_be_focused()
    customer.keyboard.type("pay 5\n")
    tab_to(customer, customer.get_by_role("button", name="Confirm"))
    shows(customer, "Paid $5.")
    customer.keyboard.type("wire 6\n")
    sam = visit(console(till, "Sam"))
    tab_to(sam, sam.get_by_role("link", name="Pay $6."))
    tab_to(sam, sam.get_by_role("button", name="Approve"))
    shows(customer, "Wired $6.")


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("viewport", "locale", "scheme"),
    [(PHONE, "zh-CN", "light"), (DESKTOP, "en-US", "light"), (DESKTOP, "en-US", "dark")],
)
def test_every_view_passes_axe_and_fits_its_window(desk, visit, viewport, locale, scheme):
    axe = (node.package("axe-core") / "axe.min.js").read_text(encoding="utf-8")
    customer = desk.client("demo")
    customer.decides(customer.says("A refund of 9527, it came broken")["approvals"][0])
    customer.says("Get me a person")
    customer.says("A refund of 9526, it came broken")

    looks = {"color_scheme": scheme, "reduced_motion": "reduce"}  # Text that is fading in has too little contrast.

    def check(page, ready):
        expect(page.locator(ready).first).to_be_visible()
        page.evaluate(axe)
        found = page.evaluate("axe.run({preload: false})")["violations"]
        assert [(each["id"], [part["html"] for part in each["nodes"]]) for each in found] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]

    check(visit(chat(desk, "demo"), viewport, locale, **looks), ".card.asked")
    staff = visit(console(desk, "Sam"), viewport, locale, **looks)
    for view, ready in (
        ("inbox", ".row"),
        ("inbox/t", ".card.review"),
        ("conversations", ".row"),
        ("overview", "table"),
    ):
        staff.goto(f"{desk.url}/staff#{view}")
        check(staff, ready)
