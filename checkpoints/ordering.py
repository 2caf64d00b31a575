"""The order of a thread's checkpoints, by when the database received them.

LangGraph's savers sort by checkpoint id, and ids come from the writer's clock. A worker whose clock is behind would
write its turn into the past, where the next turn would not find it. So the store never compares ids.
"""

from langchain_core.runnables import RunnableConfig

from retinue.checkpoints.database import Database

_FIRST_KEPT = "first kept checkpoint"
"""The note of where a thread's history begins. An older row is still there only because a later delta needs it."""
_IS_FIRST_KEPT = (
    "checkpoint_ns = '' AND checkpoint_id = "
    f"(SELECT trim(value, '\"') FROM retinue_notes WHERE thread_id = ? AND name = '{_FIRST_KEPT}')"
)


def newest_first(
    database: Database, config: RunnableConfig, before: str | None = None, limit: int | None = None
) -> list[RunnableConfig]:
    """The addresses of the checkpoints that match the config's thread, and its namespace and id where it has them."""
    wanted = config["configurable"]
    thread = wanted["thread_id"]
    columns = [name for name in ("thread_id", "checkpoint_ns", "checkpoint_id") if wanted.get(name) is not None]
    # The root's namespace is spelled out, so that the partial index on it is used.
    conditions = [f"{name} = ?" if wanted[name] else f"{name} = ''" for name in columns]
    values = [wanted[name] for name in columns if wanted[name]]
    conditions.append(f"NOT COALESCE({_earlier_than(database, _IS_FIRST_KEPT)}, FALSE)")
    values += [thread, thread]
    if before:
        conditions.append(f"COALESCE({_earlier_than(database, 'checkpoint_id = ? LIMIT 1')}, checkpoint_id < ?)")
        values += [thread, before, before]  # Only the id is known of a checkpoint that is no longer stored.
    query = f"SELECT checkpoint_ns, checkpoint_id FROM checkpoints WHERE {' AND '.join(conditions)} {_newest(database)}"
    rows = database.statement(query if limit is None else f"{query} LIMIT {int(limit)}", values)
    return [
        {"configurable": {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint}}
        for namespace, checkpoint in rows
    ]


def prune(database: Database, thread: str, keep_turns: int) -> None:
    """Delete all that was stored before the input of the oldest turn to keep, unless a later delta needs it."""
    turn_inputs = f"checkpoint_ns = '' AND {database.checkpoint_source} = 'input' {_newest(database)}"
    first_kept = f"{turn_inputs} LIMIT 1 OFFSET {keep_turns - 1:d}"
    is_old = _earlier_than(database, first_kept)
    needed = f"""
        WITH RECURSIVE needed (namespace, id) AS (
            SELECT checkpoint_ns, parent_checkpoint_id FROM checkpoints
            WHERE thread_id = ? AND NOT {is_old} AND {database.is_delta}
            UNION
            SELECT checkpoint_ns, parent_checkpoint_id FROM needed JOIN checkpoints
            ON thread_id = ? AND checkpoint_ns = namespace AND checkpoint_id = id WHERE {database.is_delta})
        SELECT id FROM needed"""
    old = f"FROM checkpoints WHERE thread_id = ? AND {is_old}"
    statements = (
        f"DELETE FROM {database.writes_table} WHERE thread_id = ? AND checkpoint_id IN (SELECT checkpoint_id {old})",
        f"DELETE {old} AND checkpoint_id NOT IN ({needed})",
        f"""INSERT INTO retinue_notes SELECT thread_id, '{_FIRST_KEPT}', '"' || checkpoint_id || '"' """
        f"FROM checkpoints WHERE thread_id = ? AND {first_kept} "
        "ON CONFLICT (thread_id, name) DO UPDATE SET value = excluded.value",
    )
    with database.writing(thread) as execute:
        for statement in statements:
            execute(statement, [thread] * statement.count("?"))
        database.delete_unused_values(execute, thread)


def _newest(database: Database) -> str:
    return f"ORDER BY {', '.join(f'{column} DESC' for column in database.write_order)}"


def _earlier_than(database: Database, condition: str) -> str:
    """SQL that holds for a checkpoint stored before the one which `condition` picks. It takes the thread's id first."""
    position = ", ".join(database.write_order)
    return f"({position}) < (SELECT {position} FROM checkpoints WHERE thread_id = ? AND {condition})"
