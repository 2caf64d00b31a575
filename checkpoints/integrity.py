"""Notice a damaged checkpoint when it is read. Unnoticed, it would fail later and elsewhere, or change an amount."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.constants import START
from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from retinue.nodes.spec.errors import StoreError

# msgpack never uses the first of these bytes, and neither does UTF-8.
_MARK = b"\xc1crc"
_TRAILER_BYTES = len(_MARK) + 4


class ChecksumSerializer(JsonPlusSerializer):
    """Appends a checksum to each msgpack value. One without it, as format 1 wrote them, is read unchecked."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        return kind, data + _trailer(data) if kind == "msgpack" else data

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, stored = data
        if kind == "msgpack" and (trailer := stored[-_TRAILER_BYTES:]).startswith(_MARK):
            stored = stored[:-_TRAILER_BYTES]
            if trailer != _trailer(stored):
                raise ValueError("a stored value does not match its checksum")
        return super().loads_typed((kind, stored))

    def loads_checked(self, stored: bytes) -> Any:
        """For msgpack that was never written without a checksum."""
        if not stored[-_TRAILER_BYTES:].startswith(_MARK):
            raise ValueError("a stored value lacks its checksum")
        return self.loads_typed(("msgpack", stored))


class _Checkpoint(TypedDict):
    v: int
    id: str
    ts: str
    channel_values: dict[str, Any]
    channel_versions: dict[str, str | int | float]
    versions_seen: dict[str, dict[str, str | int | float]]


_CHECKPOINT = TypeAdapter(_Checkpoint)


@contextmanager
def decoding(database_errors: tuple[type[Exception], ...]) -> Iterator[None]:
    """Any damage that a read of checkpoints meets in this block is a `ValueError`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, (*database_errors, StoreError, ValueError)):
            raise
        raise ValueError(f"a checkpoint cannot be decoded ({type(error).__name__})") from error


def _trailer(data: bytes) -> bytes:
    return _MARK + zlib.crc32(data).to_bytes(4)


def checked(found: CheckpointTuple) -> CheckpointTuple:
    try:
        _CHECKPOINT.validate_python(found.checkpoint)
    except ValidationError:  # Its text would quote the conversation.
        raise ValueError("a checkpoint lacks one of its parts") from None
    if not isinstance(found.metadata, Mapping):
        raise ValueError("a checkpoint's metadata is no object")
    is_from_a_graph = START in found.checkpoint["channel_versions"]
    if is_from_a_graph and not isinstance(found.metadata.get("step"), int):
        raise ValueError("a checkpoint lacks its step")
    return found
