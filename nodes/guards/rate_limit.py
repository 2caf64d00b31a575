"""A guard that bounds how often one user calls one tool."""

import threading
import time
from collections import Counter, deque
from collections.abc import Collection

from retinue.nodes.guards.base import CallRequest, Guard, GuardContext, Verdict
from retinue.nodes.spec.errors import BuildError


class RateLimit(Guard):
    """Allow `calls` in any `seconds`, for each user and tool, counted in this process.

    `tools` names the tools that it covers; the default is all. Calls with no `user_id` are counted by thread.
    It works in `guards=` and in `policy=`.
    """

    name = "rate limit"
    inline = True

    def __init__(self, calls: int, seconds: float, tools: Collection[str] | None = None) -> None:
        if calls < 1 or seconds <= 0:
            raise BuildError("RateLimit needs calls of at least 1 and seconds above 0.")
        self._calls, self._seconds = calls, seconds
        self._tools = {tools} if isinstance(tools, str) else tools
        self._lock = threading.Lock()
        self._recent: deque[tuple[float, tuple[str | None, ...]]] = deque()
        self._counts: Counter[tuple[str | None, ...]] = Counter()

    def before_call(self, call: CallRequest, context: GuardContext) -> Verdict:
        return self(call)

    def __call__(self, call: CallRequest) -> Verdict:
        if call.is_approved or (self._tools is not None and call.tool not in self._tools):  # It was counted when asked.
            return Verdict.allow()
        counted = (call.tool, call.user_id, None if call.user_id else call.thread_id)
        with self._lock:
            now = time.monotonic()
            while self._recent and self._recent[0][0] <= now - self._seconds:
                _, expired = self._recent.popleft()
                self._counts[expired] -= 1
                if not self._counts[expired]:
                    del self._counts[expired]
            if self._counts[counted] >= self._calls:
                return Verdict.deny(f"the rate limit is {self._calls} in {self._seconds:g} seconds. Try again later.")
            self._counts[counted] += 1
            self._recent.append((now, counted))
        return Verdict.allow()
