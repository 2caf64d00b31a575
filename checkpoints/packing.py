"""Store a checkpoint as its difference from its parent, since each holds the whole window and a step changes little.

LangGraph's saver still writes the row. It is given a stub that holds one zstd frame: the `whole` checkpoint, or a
`delta`, for which the parent's bytes are in the dictionary. A chain of deltas ends at a whole checkpoint.
"""

from base64 import b64encode
from typing import Any, Literal, NamedTuple, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint, CheckpointMetadata, CheckpointTuple

from retinue.checkpoints.database import Database
from retinue.checkpoints.dictionaries import CHECKPOINT, compress, decompress
from retinue.checkpoints.integrity import ChecksumSerializer

Form = Literal["whole", "delta"]
FORMS: tuple[Form, ...] = ("whole", "delta")

LONGEST_CHAIN = 32
"""A read decompresses the whole chain, and pruning must leave all of it."""
SMALL_BYTES = 4_000
"""A thread that packs into this begins each turn whole, so that its old turns can go at once."""
PACKER_KEY = "__retinue_packer"
"""Where a run puts its `Packer` in the config of `put`. Without one, the checkpoint is stored whole."""

_SERIALIZER = ChecksumSerializer()


class Base(NamedTuple):
    """A stored checkpoint that its child can be packed against."""

    id: str
    plain: bytes
    deltas: int
    """How many rows lie between it and the whole one, itself included."""
    whole_bytes: int


class Stub(dict[str, Any]):
    """What LangGraph's saver stores in place of a checkpoint. PostgreSQL's keeps it as JSON, hence base64."""

    def __init__(self, checkpoint: Checkpoint, form: Form, frame: bytes) -> None:
        super().__init__(v=checkpoint["v"], id=checkpoint["id"], channel_values={}, **{form: b64encode(frame).decode()})
        self.form, self.frame = form, frame


class Unpacked(CheckpointTuple):
    base: Base | None = None


class Packer:
    """Packs one run's checkpoints. The run holds the thread's lock, so a parent that it has seen is still stored."""

    def __init__(self, start: CheckpointTuple | None = None) -> None:
        base = start.base if isinstance(start, Unpacked) else None
        self._childless = {base.id: base} if base else {}

    def pack(self, config: RunnableConfig, checkpoint: Checkpoint, metadata: CheckpointMetadata) -> Checkpoint:
        _, plain = _SERIALIZER.dumps_typed(checkpoint)
        parent = self._childless.pop(config["configurable"].get("checkpoint_id", ""), None)
        if parent and parent.id != checkpoint["id"] and _may_extend(parent, metadata):
            stub = Stub(checkpoint, "delta", compress(plain, CHECKPOINT + parent.plain))
            base = Base(checkpoint["id"], plain, parent.deltas + 1, parent.whole_bytes)
        else:
            stub = Stub(checkpoint, "whole", compress(plain, CHECKPOINT))
            base = Base(checkpoint["id"], plain, 0, len(stub.frame))
        self._childless[base.id] = base
        return cast(Checkpoint, stub)


def unpack(database: Database, found: CheckpointTuple) -> CheckpointTuple | None:
    """With the checkpoint in place of its stub, if it has one. `None` where another worker has just pruned it."""
    if not isinstance(found.checkpoint, dict) or found.checkpoint.keys().isdisjoint(FORMS):
        return found
    where = found.config["configurable"]
    thread, namespace, own_id = str(where["thread_id"]), where.get("checkpoint_ns", ""), where["checkpoint_id"]
    if not (chain := database.statement(_chain_query(database), (thread, namespace, own_id, thread, namespace))):
        return None
    (is_delta, whole), *deltas = chain
    if is_delta:
        raise ValueError("an earlier checkpoint, which this one needs, is missing")
    plain = b""
    for _, frame in chain:
        plain = decompress(frame, CHECKPOINT + plain)
    unpacked = Unpacked(*found._replace(checkpoint=_SERIALIZER.loads_checked(plain)))
    # LangGraph's server deletes a run's checkpoints by its id, so no other run's may depend on them.
    if not (isinstance(found.metadata, dict) and found.metadata.get("run_id")):
        unpacked.base = Base(own_id, plain, len(deltas), len(whole))
    return unpacked


def _may_extend(parent: Base, metadata: CheckpointMetadata) -> bool:
    is_cheap_start = metadata.get("source") == "input" and parent.whole_bytes <= SMALL_BYTES
    return parent.deltas < LONGEST_CHAIN and not is_cheap_start


def _chain_query(database: Database) -> str:
    """One statement, so that it sees all of the chain or none. The bound ends a circle of damaged parents."""
    columns = f"parent_checkpoint_id, {database.is_delta}, {database.packed_frame}"
    return f"""
        WITH RECURSIVE chain (distance, parent, is_delta, frame) AS (
            SELECT 0, {columns} FROM checkpoints WHERE thread_id = ? AND checkpoint_ns = ? AND checkpoint_id = ?
            UNION ALL
            SELECT distance + 1, {columns} FROM chain JOIN checkpoints ON checkpoint_id = parent
            WHERE thread_id = ? AND checkpoint_ns = ? AND is_delta AND distance < 1000)
        SELECT is_delta, frame FROM chain ORDER BY distance DESC"""
