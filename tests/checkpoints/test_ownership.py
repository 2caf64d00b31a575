import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from retinue import ThreadOwnerError
from tests.kit.stores import contents, desk, heard, said
from tests.kit.till import ledger, till
from tests.kit.turns import decides, on, reply, says

ODD_TEXTS = [
    *("", " ", "a", "A", "a\0b", "a\0c", "ab", "\ud800", "\ud801", "?", "%s", "会话 🧵", "setup"),
    *("../../outside", "'; DROP TABLE checkpoints; --", "a|b:c", "x" * 9000, "x" * 9000 + "y"),
]


def test_another_user_is_refused_before_anything_is_written(database_url, open_store, run):
    run(till(open_store()), says("refund_agent 17"), on(user="ann"))
    graph, before = till(open_store()), contents(database_url)
    for user in ("bob", "ANN", None):
        for given in (says("hello"), decides("approve"), None):
            with pytest.raises(ThreadOwnerError) as refusal:
                run(graph, given, on(user=user))
            assert "ann" not in str(refusal.value)
    assert (contents(database_url), ledger()) == (before, [])
    assert reply(run(graph, decides("approve"), on(user="ann"))) == "refund is done"


@pytest.mark.parametrize(
    "look",
    [
        lambda graph, config: graph.get_state(config),
        lambda graph, config: graph.with_config(config).get_state(on()),
        lambda graph, config: next(graph.get_state_history(config)),
        lambda graph, config: next(graph.stream(None, config, stream_mode="values")),
        lambda graph, config: graph.update_state(config, says("planted")),
        lambda graph, config: asyncio.run(graph.aget_state(config)),
        lambda graph, config: asyncio.run(graph.aupdate_state(config, says("planted"))),
    ],
)
def test_another_user_sees_and_changes_nothing(store, look):
    graph = desk(store)
    graph.invoke(says("a secret"), on(user="ann"))
    with pytest.raises(ThreadOwnerError):
        look(graph, on(user="bob"))
    assert look(graph, on(user="ann"))


def test_of_users_who_race_for_a_new_thread_one_gets_it(store):
    graph, users = desk(store), ["ann", "bob", "cy", "di"]
    with ThreadPoolExecutor() as pool:
        turns = [pool.submit(graph.invoke, says(user), on(user=user)) for user in users]
    assert sum(isinstance(turn.exception(), ThreadOwnerError) for turn in turns) == 3
    assert heard(graph) == [store.threads()[0].owner]


def test_the_first_user_gets_a_thread_that_began_with_none_or_with_an_update(store):
    graph = desk(store)
    graph.invoke(says("hello"), on("anonymous"))
    graph.invoke(says("it is me"), on("anonymous", "ann"))
    graph.update_state(on("seeded", "ann"), says("a secret"))
    for thread in ("anonymous", "seeded"):
        with pytest.raises(ThreadOwnerError):
            graph.invoke(says("hello"), on(thread, "bob"))


def test_any_text_is_a_thread_id_and_a_user_id(store, tmp_path):
    graph = desk(store)
    for round in ("one", "two"):
        for number, text in enumerate(ODD_TEXTS):
            graph.invoke(says(f"{round} {number}"), on(text, text))
    for number, text in enumerate(ODD_TEXTS):
        messages = graph.get_state(on(text, text)).values["messages"]
        assert said(messages) == heard(graph, text) == [f"one {number}", f"two {number}"]
        store.delete_thread(text)
    assert store.threads() == []
    assert {path.name for path in tmp_path.rglob("*") if not path.name.startswith("database.db")} <= {"setup"}


def test_any_text_is_a_message(store):
    graph = desk(store)
    assert reply(graph.invoke(says("a\0b 🧵 \ud800"), on())) == "Heard: a\0b 🧵 ?"
    assert heard(graph) == ["a\0b 🧵 ?"]
