"""Who may call what."""

from collections.abc import Awaitable, Callable

from retinue.nodes.guards.base import CallRequest, Verdict

Policy = Callable[[CallRequest], Verdict | Awaitable[Verdict]]
