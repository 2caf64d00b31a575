"""The order of a thread's checkpoints, by when the database received them.

LangGraph's savers sort by checkpoint id, and ids come from the writer's clock. A worker whose clock is behind would
write its turn into the past, where the next turn would not find it. So the store never compares ids.
"""

from langchain_core.runnables import RunnableConfig

from retinue.checkpoints.database import Database


def newest_first(
    database: Database, config: RunnableConfig, before: str | None = None, limit: int | None = None
) -> list[RunnableConfig]:
    """The addresses of the checkpoints that match the config's thread, and its namespace and id where it has them."""
    wanted = config["configurable"]
    thread = wanted["thread_id"]
    columns = [name for name in ("thread_id", "checkpoint_ns", "checkpoint_id") if wanted.get(name) is not None]
    conditions, values = [f"{name} = ?" for name in columns], [wanted[name] for name in columns]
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
    """Delete all that was stored before the input of the oldest turn to keep, in sub-agents' namespaces too."""
    turn_inputs = f"checkpoint_ns = '' AND {database.checkpoint_source} = 'input' {_newest(database)}"
    old = f"thread_id = ? AND {_earlier_than(database, f'{turn_inputs} LIMIT 1 OFFSET ?')}"
    values = (thread, thread, keep_turns - 1)
    with database.writing(thread) as execute:
        old_ids = f"SELECT checkpoint_id FROM checkpoints WHERE {old}"
        execute(
            f"DELETE FROM {database.writes_table} WHERE thread_id = ? AND checkpoint_id IN ({old_ids})",
            (thread, *values),
        )
        execute(f"DELETE FROM checkpoints WHERE {old}", values)
        database.delete_unused_values(execute, thread)


def _newest(database: Database) -> str:
    return f"ORDER BY {', '.join(f'{column} DESC' for column in database.write_order)}"


def _earlier_than(database: Database, condition: str) -> str:
    """SQL that holds for a checkpoint stored before the one which `condition` picks. It takes the thread's id first."""
    position = ", ".join(database.write_order)
    return f"({position}) < (SELECT {position} FROM checkpoints WHERE thread_id = ? AND {condition})"
