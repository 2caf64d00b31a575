"""`retinue serve` in real processes, which are stopped and killed. The model is scripted."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.kit.desk import desk_folder
from tests.kit.web import Served, eventually, token
from tests.kit.web_app import ledger
from tests.kit.webhooks import SECRET, receiving

pytestmark = pytest.mark.slow

TILL, DESK = ("--app", "tests.kit.web_app:till"), ("--app", "tests.kit.web_app:desk")
OPENED = [("user", "wait gate"), ("assistant", "The gate is open. Come in.")]


def refuses_connections(server):
    try:
        server.client().get("/healthz", timeout=1)
    except httpx.TransportError:
        return True


@pytest.mark.parametrize("workers", ["1", "2"])
def test_on_sigterm_running_turns_finish(workers):
    with Served(*TILL, "--workers", workers) as server, ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.client("ann").says, "wait gate")
        with server.client("bob").streams("wait gate", "left"):
            eventually(lambda: len(ledger()) == 2)
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: refuses_connections(server))
        Path("gate").touch()
        assert (waiting.result()["reply"], server.process.wait(60)) == (OPENED[1][1], 0)
        server.start()
        assert (server.client("bob").history("left"), len(ledger())) == (OPENED, 2)
        assert token("ann")[:30] not in server.log and "Traceback" not in server.log


def test_another_server_finishes_the_turn_of_one_that_was_killed(database_url):
    shared = {"RETINUE_DATABASE_URL": database_url}
    with Served(*TILL, **shared) as doomed, Served(*TILL, **shared) as other:
        (approval,) = doomed.client("ann").says("pay 5", "paying")["approvals"]
        with suppress(httpx.TransportError), doomed.client("ann").streams("wait gate"):
            eventually(ledger)
            doomed.stop(signal.SIGKILL)
        Path("gate").touch()
        ann = other.client("ann")
        eventually(lambda: ann.history() == OPENED)
        assert ann.decides(approval, thread="paying").json()["reply"] == "Paid $5."
        assert ledger().count("paid 5") == 1


def test_two_servers_share_staffs_replies_and_send_each_webhook_once(database_url, tmp_path):
    with receiving() as receiver:
        folder = desk_folder(tmp_path, f'refunds.review_above = 50\nwebhook.url = "{receiver.url}"')
        shared = {"RETINUE_DATABASE_URL": database_url, "RETINUE_DESK": str(folder), "RETINUE_WEBHOOK_SECRET": SECRET}
        with Served(*DESK, **shared) as one, Served(*DESK, **shared) as other:
            for order in ("9526", "9527"):
                (approval,) = one.client("demo").says(f"A refund of {order}, it came broken", order)["approvals"]
                other.client("demo").decides(approval, thread=order).raise_for_status()
            other.client("Sam", staff=True).post("/api/conversations/9527/replies", json={"text": "One moment."})
            assert one.client("demo").history("9527")[-1] == ("staff", "One moment.")
            assert (one.stop(), other.stop()) == (0, 0)
        kinds = [receiver.next()[1] for _ in range(receiver.received.qsize())]
    assert sorted(kinds) == ["order.refunded", "review.requested"]
