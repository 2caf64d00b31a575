"""A small desk whose model follows the user's words, and ways to look into a thread store."""

import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
from langchain_core.messages import ToolMessage, convert_to_openai_messages

from retinue import Result, SubAgent, supervisor, transcript
from retinue.testing import ScriptedModel, call
from tests.kit.endpoint import history_fault


def fault_in(messages):
    return history_fault(convert_to_openai_messages(messages))


def obey(request):
    """`look 7 & pay 7` calls those tools or sub-agents. A sub-agent calls its first tool. All else is echoed."""
    assert fault_in(request.messages) is None
    if isinstance(request.messages[-1], ToolMessage):
        return f"Done: {request.last}"
    offered = {tool["function"]["name"]: tool["function"]["parameters"] for tool in request.tools}
    if "You are a sub-agent" in request.messages[0].text:
        return call(next(iter(offered)), order=request.last)
    wishes = [wish.partition(" ") for wish in request.last.split(" & ")]
    calls = [
        call(name, request=words, final=True)
        if "final" in offered[name]["properties"]
        else call(name, **dict.fromkeys(offered[name]["properties"], words))
        for name, _, words in wishes
        if name in offered
    ]
    return calls or f"Heard: {request.last}"


def desk(store, *tools, model=None, **options):
    model = model or ScriptedModel(obey, repeat=True)
    return supervisor(tools, model=model, instructions="Serve.", checkpointer=store, **options)


def agent(name, tool, **options):
    return SubAgent(name=name, description="Use for orders.", instructions="Call your tool.", tools=[tool], **options)


def look_up(order: str) -> Result:
    """Give an order's state."""
    return Result.success(
        f"Order {order} (Running Shoes, blue, size 42) has shipped with Swift Post and was last seen at the Hangzhou "
        "sorting centre. It is due on 2026-03-14. The total is 89.90.",
        {"order_id": order, "status": "shipped"},
    )


def heard(graph, thread="t"):
    return [event.message for event in transcript(graph, thread) if event.type == "user"]


def said(messages):
    return [message.text for message in messages if message.type == "human"]


def is_sqlite(url):
    return url.startswith("sqlite")


def file_of(url):
    return Path(url.removeprefix("sqlite:///"))


def sql(url, statement):
    with closing(sqlite3.connect(file_of(url)) if is_sqlite(url) else psycopg.connect(url)) as connection:
        cursor = connection.execute(statement)
        rows = cursor.fetchall() if cursor.description else []
        connection.commit()
        return rows


def tables(url):
    if is_sqlite(url):
        return [name for (name,) in sql(url, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    return [name for (name,) in sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]


def contents(url):
    return {table: sorted(map(repr, sql(url, f"SELECT * FROM {table}"))) for table in tables(url)}


def stored_bytes(url):
    """With SQLite's side files. On PostgreSQL, with indexes, and once dead rows are gone."""
    if is_sqlite(url):
        return sum(path.stat().st_size for path in file_of(url).parent.glob(f"{file_of(url).name}*"))
    with psycopg.connect(url, autocommit=True) as connection:
        for table in tables(url):
            connection.execute(f"VACUUM FULL {table}")
    return table_bytes(url)


def table_bytes(url):
    return sum(sql(url, f"SELECT pg_total_relation_size('{table}')")[0][0] for table in tables(url))
