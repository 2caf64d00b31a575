import uuid

import pytest

from benchmarks import crashes
from retinue import transcript
from retinue.graphs.support.shop import Shop
from retinue.nodes.history import turn_start
from retinue.nodes.history.patch_tool_calls import Patched
from tests.kit.stores import fault_in, heard, said
from tests.kit.till import crash, ledger, till
from tests.kit.turns import decides, on, pending, reply, says


@pytest.mark.parametrize("place", ["input", "model", "look"])
def test_a_killed_turn_is_finished_by_invoking_with_nothing(database_url, store, run, place):
    crash(database_url, says("look_agent 17"), at=place)
    graph = till(store)
    assert reply(run(graph, None, on())) == "look is done"
    steps = [event.type for event in transcript(graph, "t")]
    assert steps == ["user", "model", "call", "model", "call", "result", "result", "reply"]


def test_a_finished_sub_agent_does_not_run_again(database_url, store, run):
    crash(database_url, says("look_agent 17 & book_agent 18"), at="book", after="look_agent")
    assert reply(run(till(store), None, on())) == "look is done\n\nbook is done"
    assert ledger().count("look 17") == 1


@pytest.mark.parametrize("wish", ["book 17", "book_agent 17"])
def test_a_keyed_action_runs_again_with_the_same_key(database_url, store, run, wish):
    crash(database_url, says(wish), at="book")
    graph = till(store)
    assert "book is done" in reply(run(graph, None, on()))
    run(graph, says(wish), on())
    first, again, anew = ledger()
    assert first == again != anew


@pytest.mark.parametrize("wish", ["pay 17", "pay_agent 17"])
def test_an_unkeyed_action_never_runs_twice_and_its_outcome_is_unknown(database_url, store, run, wish):
    crash(database_url, says(wish), at="pay")
    assert "outcome of pay is unknown" in reply(run(till(store), None, on()))
    assert ledger() == ["pay 17"]


def test_asking_again_for_an_action_in_doubt_needs_approval_or_reuses_its_key(database_url, store):
    graph = till(store)
    crash(database_url, says("book 17"), at="book")
    graph.invoke(says("book 17"), on())
    crash(database_url, says("pay 17"), at="pay")
    assert "twice" in pending(graph.invoke(says("pay 17"), on()))[0]["description"]
    first, again, paid = ledger()
    assert (first, paid) == (again, "pay 17")


@pytest.mark.parametrize("place", ["input", "model", "pay", "model after a result"])
def test_a_new_message_over_a_killed_turn_loses_neither(database_url, store, run, place):
    graph = till(store)
    run(graph, says("hello"), on())
    crash(database_url, says("pay 17"), at=place)
    state = run(graph, says("anyone there?"), on())
    assert reply(state) == "Heard: anyone there?"
    assert said(state["messages"]) == heard(graph) == ["hello", "pay 17", "anyone there?"]
    assert state["messages"][-3].type != "tool"
    assert len(ledger()) == (place not in ("input", "model"))


def test_a_repair_keeps_a_finished_siblings_result_and_tells_of_a_started_action(database_url, store, run):
    crash(database_url, says("look_agent 17 & pay_agent 18"), at="pay", after="look_agent")
    messages = run(till(store), says("hello"), on())["messages"]
    looked, paid = (message.text for message in messages if message.type == "tool")
    assert "look is done" in looked
    assert "outcome of pay is unknown" in paid
    assert fault_in(messages) is None


def test_a_decision_sent_again_after_a_kill_does_not_repeat_the_action(database_url, store, run):
    graph = till(store)
    run(graph, says("refund_agent 17"), on())
    crash(database_url, decides("approve"), at="refund")
    assert "outcome of refund is unknown" in reply(run(graph, decides("approve"), on()))
    assert ledger() == ["refund 17"]


@pytest.fixture(scope="module")
def on_sqlite():
    return crashes.CrashTest(crashes.on_sqlite)


def faults(trials):
    return [trial for trial in trials if trial.faults]


def test_the_refund_conversation_survives_a_few_kills(on_sqlite):
    around_the_commit = [on_sqlite.trial(on_sqlite.whole.last_in_refund + after, False) for after in (0, 1)]
    assert [trial.in_refund for trial in around_the_commit] == [True, False]
    assert faults([*around_the_commit, *on_sqlite.run(kills=2)]) == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_the_refund_conversation_survives_200_kills(kind, request):
    cluster = kind == "postgres" and request.getfixturevalue("postgres")
    test = crashes.CrashTest(lambda: crashes.on_postgres(cluster) if cluster else crashes.on_sqlite())
    trials = [test.trial(point, by_message=index % 3 == 2) for index, point in enumerate(test.points(200, seed=1))]
    assert faults(trials) == []
    assert any(trial.in_refund for trial in trials)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_decision_on_a_review_survives_kills(kind, request):
    cluster = kind == "postgres" and request.getfixturevalue("postgres")
    trials = crashes.ReviewCrashTest(lambda: crashes.on_postgres(cluster) if cluster else crashes.on_sqlite()).run(20)
    assert faults(trials) == []
    assert any(trial.in_refund for trial in trials)


@pytest.mark.slow
class TestTheCrashTestNotices:
    def test_a_shop_that_forgets_its_keys(self, on_sqlite, monkeypatch):
        change = Shop.change
        monkeypatch.setattr(Shop, "change", lambda shop, user, key, rule: change(shop, user, uuid.uuid4().hex, rule))
        assert "differs" in on_sqlite.trial(on_sqlite.whole.last_in_refund + 1, False).faults[0]

    def test_a_double_refund(self, on_sqlite, monkeypatch):
        def twice(shop, user, key, rule, change=Shop.change):
            def doubled(account):
                answer, payments = rule(account), account.order("9527").payment_history
                payments.append(payments[-1])
                return answer

            return change(shop, user, key, doubled)

        monkeypatch.setattr(Shop, "change", twice)
        assert "2 refunds" in on_sqlite.trial(on_sqlite.whole.last_in_refund, False).faults

    def test_a_history_left_unrepaired(self, on_sqlite, monkeypatch):
        async def as_it_is(step, state):
            return Patched(list(state["messages"]))

        monkeypatch.setattr(turn_start, "patch_tool_calls", as_it_is)
        assert "rejected history" in on_sqlite.trial(on_sqlite.whole.last_in_refund, True).faults[0]

    def test_a_lost_turn(self, on_sqlite, monkeypatch):
        def emptied(url, opened=crashes.open_checkpointer, **options):
            store = opened(url, **options)
            store.delete_thread(crashes.THREAD)
            return store

        monkeypatch.setattr(crashes, "open_checkpointer", emptied)
        assert "lost turn" in on_sqlite.trial(on_sqlite.whole.last_in_refund, True).faults[0]
