import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import ThreadOwnerError
from tests.kit.sign_in import enter
from tests.kit.stores import contents, desk, heard
from tests.kit.turns import decides, on, reply, says


def test_after_a_sign_in_another_user_cannot_run_the_thread(database_url, open_store, run):
    run(desk(open_store(), enter), says("enter ann"), on())
    graph, before = desk(open_store(), enter), contents(database_url)
    for given in (says("hello"), decides("approve"), None):
        with pytest.raises(ThreadOwnerError) as refusal:
            run(graph, given, on(user="bob"))
        assert "ann" not in str(refusal.value)
    assert contents(database_url) == before


@pytest.mark.parametrize("name", ["ann", "陈静", "a'\"%s?"])
def test_the_client_that_signed_in_goes_on_and_so_may_that_user(store, run, name):
    graph = desk(store, enter)
    run(graph, says(f"enter {name}"), on())
    assert graph.get_state(on(user=name)).values
    assert reply(run(graph, says("still here"), on())) == "Heard: still here"
    assert reply(run(graph, says("at home"), on(user=name))) == "Heard: at home"
    assert heard(graph) == [f"enter {name}", "still here", "at home"]


@pytest.mark.parametrize("user", [None, "ann"])
def test_a_thread_is_signed_in_to_as_one_user(store, user):
    graph = desk(store, enter)
    replies = [reply(graph.invoke(says(f"enter {name}"), on(user=user))) for name in ("ann", "bob", "ann")]
    assert ["Welcome." in each for each in replies] == [True, False, True]
    with pytest.raises(ThreadOwnerError):
        graph.invoke(says("hello"), on(user="bob"))


def test_a_sign_in_holds_with_another_checkpointer(run):
    graph = desk(InMemorySaver(), enter)
    run(graph, says("enter ann"), on())
    with pytest.raises(ThreadOwnerError):
        run(graph, says("hello"), on(user="bob"))
    assert [reply(run(graph, says("hello"), on(user=user))) for user in (None, "ann")] == ["Heard: hello"] * 2
