"""Who a tool or a guard works for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from retinue.nodes.runtime.records import Event, Records
from retinue.nodes.spec.application import is_temporary
from retinue.nodes.spec.errors import InputError, ThreadOwnerError
from retinue.nodes.text.language import Language
from retinue.nodes.text.plain_json import digest

_SHARED = "shared notes"


class Notes:
    """Small JSON values that tools keep in the thread store, where no model sees them. An unset name gives `None`."""

    def __init__(self, records: Records, thread: str, application: str = "") -> None:
        self._records, self._thread = records, thread
        # Under a temporary name each worker would count alone, and a limit on guesses would not hold.
        self._application = [application] if application and not is_temporary(application) else []

    def get(self, name: str) -> Any:
        return self._records.note(self._thread, digest("tool", name))

    def set(self, name: str, value: Any) -> None:
        """Kept for as long as the thread."""
        self._records.write(self._thread, [], {digest("tool", name): value})

    def get_shared(self, name: str) -> Any:
        key = digest(*self._application, name)
        return self._records.cached(_SHARED, [key]).get(key)

    def set_shared(self, name: str, value: Any, seconds: float) -> None:
        """Seen from all the application's threads for `seconds`. It shares the cache's bound, so it may go sooner."""
        self._records.cache(_SHARED, digest(*self._application, name), value, "", seconds)

    def conversation(self, last: int | None) -> list[Event]:
        """The storage behind `Caller.conversation`."""
        events = self._records.events(self._thread, types=("user", "approval", "reply"), last=last)
        return [event for event in events if not event.data.get("withheld")]

    def hold_for(self, user_id: str) -> bool:
        """The storage behind `Caller.sign_in`. `False` where the thread is another user's."""
        return self._records.sign_in(self._thread, user_id) == user_id


@dataclass(frozen=True)
class Caller:
    """Who a tool works for. A parameter of this type is hidden from the model and filled by the engine."""

    user_id: str | None
    thread_id: str
    language: Language
    """The language of the user's last words."""
    notes: Notes = field(repr=False, compare=False)
    arguments: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """Those of the sub-agent that the tool belongs to, as JSON, with defaults left out."""
    approved: str | None = field(default=None, repr=False, compare=False)
    """In an action: the preview that a person approved. See `PreviewChangedError`."""
    was_approved: bool = field(default=False, repr=False, compare=False)
    """In an action or its preview: a person has approved or edited this call."""

    def conversation(self, last: int | None = None) -> list[Event]:
        """The thread's `user`, `approval` and `reply` events, oldest first. With `last`, only so many of the newest."""
        return self.notes.conversation(last)

    def sign_in(self, user_id: str) -> None:
        """Say who a person with no `user_id` has turned out to be. From then on, any other `user_id` is refused.

        Their client goes on with no `user_id`. Raises `ThreadOwnerError` if the thread is already another user's.
        """
        if user_id is None or user_id == "":
            raise InputError("sign_in needs the id of a user, and got an empty one.")
        if self.user_id not in (None, str(user_id)) or not self.notes.hold_for(str(user_id)):
            raise ThreadOwnerError("This thread belongs to another user. To sign in, start a new thread.")
