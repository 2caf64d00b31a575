"""Send the outbox to the shop's URL, signed as Standard Webhooks has it."""

import atexit
import logging
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook

from retinue.graphs.support import events, outbox
from retinue.graphs.support.shop import Shop
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.errors import BuildError

ANSWER_SECONDS = 15
CLAIM_SECONDS = 4 * ANSWER_SECONDS
POLL_SECONDS = 1

logger = logging.getLogger("retinue")


class Webhooks:
    def __init__(self, shop: Shop, url: str, secret: str | None) -> None:
        self._shop, self._url, self._signer = shop, url, _signer(secret)
        self.waiting_reviews: Callable[[], Sequence[Review]] = tuple
        """Reviews are in the thread store, where no transaction of the shop reaches. They are copied from there."""
        self._announced: set[str] = set()
        self._thread: threading.Thread | None = None
        self._starting, self._sending = threading.Lock(), threading.Lock()
        self._stopped = threading.Event()

    def start(self) -> None:
        """From now on the shop writes events, and this process sends them, a last time when it exits."""
        with self._starting:
            if self._stopped.is_set() or (self._thread and self._thread.is_alive()):
                return
            with self._shop.session(writes=True) as session:
                outbox.switch_on(session)
            # Held weakly, so that the thread ends with the graph.
            sender = weakref.ref(self)
            self._thread = threading.Thread(
                target=_keep_sending, args=(sender, self._stopped), name="retinue-webhooks", daemon=True
            )
            self._thread.start()
            atexit.register(_send_if_running, sender, self._stopped)

    def stop(self) -> None:
        """Let the attempt in progress end, and make no more. What is unsent stays in the outbox."""
        self._stopped.set()
        if self._thread:
            self._thread.join()

    def send(self, *, early: bool = False) -> int:
        """Try each event that is due, or with `early` each that is unsent. Returns how many arrived."""
        with self._sending:
            self.announce_reviews()
            by, number, arrived = float("inf") if early else time.time(), 0, 0
            with self._shop.session() as session:
                if not outbox.is_any_due(session, by):
                    return 0
            while True:
                with self._shop.session(writes=True) as session:
                    claimed = outbox.claim(session, by, CLAIM_SECONDS, number)
                if claimed is None:
                    return arrived
                number, event = claimed
                failure, is_reachable = self._post(event)
                with self._shop.session(writes=True) as session:
                    outbox.settle(session, number, failure)
                if failure:
                    logger.warning("The webhook %s will be sent again: %s", event.id, failure)
                if not is_reachable:
                    return arrived
                arrived += not failure

    def unsent(self) -> list[str]:
        """A line for each event that has not arrived."""
        with self._shop.session() as session:
            return [
                f"{row.id}  {row.type}  attempts: {row.attempts}  {row.failure or ''}".strip()
                for row in outbox.unsent(session)
            ]

    def announce_reviews(self) -> None:
        waiting = self.waiting_reviews()
        if new := [review for review in waiting if review.id not in self._announced]:
            with self._shop.session(writes=True) as session:
                outbox.take_turns(session)
                outbox.add(session, map(events.of_review, new))
        self._announced = {review.id for review in waiting}

    def _post(self, event: events.ShopEvent) -> tuple[str | None, bool]:
        """Why it did not arrive, and whether the server answered. The URL may hold a token, so it is never named."""
        now = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(event.id, now, event.body),
        }
        try:
            with httpx.stream("POST", self._url, content=event.body, headers=headers, timeout=ANSWER_SECONDS) as answer:
                return None if answer.is_success else f"HTTP {answer.status_code}", True
        except httpx.HTTPError as error:
            return type(error).__name__, False


def _signer(secret: str | None) -> Webhook:
    try:
        return Webhook(secret or "")
    except Exception:  # Its text may quote the secret.
        raise BuildError(
            "A desk with webhook.url needs RETINUE_WEBHOOK_SECRET, as whsec_ and a key in base64. Make one with: "
            "retinue desk secret"
        ) from None


def _keep_sending(sender: "weakref.ref[Webhooks]", stopped: threading.Event) -> None:
    while _send_if_running(sender, stopped):
        stopped.wait(POLL_SECONDS)


def _send_if_running(sender: "weakref.ref[Webhooks]", stopped: threading.Event) -> bool:
    if stopped.is_set() or (webhooks := sender()) is None:
        return False
    try:
        webhooks.send()
    except Exception:
        logger.warning("The outbox could not be sent. It will be tried again.", exc_info=True)
    return True
