"""How much one user may ask for. The counts are in the thread store, so they hold over all workers."""

from retinue.checkpoints.counters import Counters
from retinue.graphs.support.desk import is_guest
from retinue.nodes.text.plain_json import digest
from retinue.web.errors import ApiError
from retinue.web.settings import WebSettings

MINUTE, HOUR, DAY = 60, 3_600, 86_400


class Quotas:
    def __init__(self, counters: Counters, settings: WebSettings, max_message_chars: int) -> None:
        self._counters, self._settings = counters, settings
        self.max_message_chars = min(settings.max_message_chars, max_message_chars)

    def check_size(self, text: str) -> None:
        if len(text) > self.max_message_chars:
            detail = f"The message has {len(text):,} characters, and the limit is {self.max_message_chars:,}."
            raise ApiError(413, "too_long", detail)

    def count_message(self, user_id: str) -> None:
        limit = self._settings.messages_per_minute
        self._count(digest("messages", user_id), limit, MINUTE, f"The limit is {limit:,} messages a minute.")

    def count_guest(self, address: str) -> None:
        limit = self._settings.guests_per_hour
        self._count(digest("guests", address), limit, HOUR, f"The limit is {limit:,} new guests an hour.")

    def check_tokens(self, user_id: str) -> None:
        for name, limit in self._budgets(user_id).items():
            if (count := self._counters.get(name)).total >= limit:
                detail = f"The limit of {limit:,} model tokens a day is used up."
                raise ApiError(429, "daily_limit", detail, count.seconds_left)

    def spend_tokens(self, user_id: str, tokens: int) -> None:
        for name in self._budgets(user_id) if tokens else ():
            self._counters.add(name, tokens, DAY)

    def delete_expired(self) -> None:
        self._counters.delete_expired()

    def _budgets(self, user_id: str) -> dict[str, int]:
        """A guest can always become a new one, so all guests share a budget too."""
        shared = {"guests' tokens": self._settings.guest_tokens_per_day} if is_guest(user_id) else {}
        return {digest("tokens", user_id): self._settings.tokens_per_day} | shared

    def _count(self, name: str, limit: int, seconds: int, detail: str) -> None:
        if (count := self._counters.add(name, 1, seconds)).total > limit:
            raise ApiError(429, "rate_limit", detail, count.seconds_left)
