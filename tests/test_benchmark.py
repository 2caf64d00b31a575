"""The benchmark's counts, which depend on no clock, and its refusal of wrong answers. The model is scripted."""

import re
from dataclasses import asdict, replace
from itertools import pairwise
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from benchmarks.peers import chart, heat, shop, tables, workloads
from benchmarks.peers.__main__ import PAGE, failures
from benchmarks.peers.contenders import CONTENDERS
from benchmarks.peers.plan import Sizes, circumstances
from benchmarks.peers.team import order_in

TURNS = Sizes().turns
FEW_TURNS = 4


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Through `ChatOpenAI` to the benchmark's server. LangChain's pattern runs in this environment, not in its own."""
    lengths = {"retinue": TURNS, "retinue-no-shortcut": FEW_TURNS, "langchain": FEW_TURNS}
    lanes = [
        heat.Lane(replace(CONTENDERS[name], environment=None), "thread", {"turns": n}) for name, n in lengths.items()
    ]
    measured = heat.run(lanes, tmp_path_factory.mktemp("benchmark"))
    assert not [run["failed"] for run in measured if "failed" in run]
    return dict(zip(lengths, measured, strict=True))


def results_of(**runs):
    sittings = [circumstances(["retinue"]) | {"what": "thread"}]
    threads = {name: [run] for name, run in runs.items()}
    return {"sizes": asdict(Sizes()), "sittings": sittings, "workloads": {"thread": threads}}


def play(workload, say, approve=None, **sizes):
    job = SimpleNamespace(sizes=sizes, team=shop.PARALLEL_TEAM, stored_bytes=lambda: 0)
    list(workload(SimpleNamespace(say=say, approve=approve), job))


def right_reply(thread, text):
    return shop.look_up_order(order_in(text))


@pytest.mark.slow
def test_a_look_up_takes_one_model_call_where_langchain_takes_four(runs):
    assert [run["calls"] for run in runs.values()] == [1, 2, 4]


@pytest.mark.slow
def test_a_long_thread_sends_a_fifth_of_langchains_request_bytes_at_most(runs):
    """LangChain's turns each add the same bytes, so its first few give the whole thread's sum."""
    sent = runs["langchain"]["sent"]
    (growth,) = {later - earlier for earlier, later in pairwise(sent)}
    assert sum(runs["retinue"]["sent"]) <= 0.2 * sum(sent[0] + growth * turn for turn in range(TURNS))


@pytest.mark.slow
def test_the_bytes_are_not_saved_by_hiding_the_history_or_breaking_the_prefix(runs):
    assert runs["retinue"]["earlier_turns"] >= 15
    assert runs["retinue"]["repeated"] >= 0.85


@pytest.mark.slow
def test_a_long_thread_stores_4_mb_at_most(runs):
    assert 0 < runs["retinue"]["stored_bytes"] <= 4e6


@pytest.mark.parametrize(
    "wrong",
    [
        lambda right: None,
        lambda right: "",
        lambda right: right.replace("89.90", "98.90"),
        lambda right: right[:-10],
        lambda right: f"{right} Anything else?",
        lambda right: shop.look_up_order(shop.order_id(0)),
    ],
    ids=["none", "empty", "another figure", "cut short", "with more", "the first turn's again"],
)
def test_a_wrong_reply_does_not_count(wrong):
    play(workloads.thread, right_reply, turns=2)
    with pytest.raises(workloads.WrongAnswer):
        play(workloads.thread, lambda thread, text: wrong(right_reply(thread, text)), turns=2)


def test_one_answer_to_four_questions_does_not_count():
    with pytest.raises(workloads.WrongAnswer):
        play(workloads.parallel, right_reply, pairs=1)


@pytest.mark.parametrize(("before", "after"), [(1, 0), (0, 0), (0, 2)], ids=["unapproved", "unpaid", "twice"])
def test_a_refund_counts_only_if_it_is_paid_once_and_after_its_approval(monkeypatch, before, after):
    def refund(before, after):
        paid = []
        monkeypatch.setattr(shop, "refunds_paid", paid)
        play(
            workloads.refund,
            lambda order, text: paid.extend([order] * before),
            lambda order: paid.extend([order] * after) or shop.receipt(order),
            refunds=1,
        )

    refund(0, 1)
    with pytest.raises(workloads.WrongAnswer, match="were paid"):
        refund(before, after)


@pytest.mark.slow
def test_a_contender_that_fails_gets_no_figure_and_fails_the_run(runs, tmp_path):
    (failed,) = heat.run([heat.Lane(replace(CONTENDERS["retinue"], module="absent"), "thread", {"turns": 1})], tmp_path)
    results = results_of(retinue=failed, langchain=runs["langchain"])
    sections = tables.sections(results)
    assert "| Retinue | failed |" in sections["cost"] and ": met" not in sections["targets"]
    assert re.fullmatch(r"retinue failed at thread: ModuleNotFoundError.*", *failures(results))


@pytest.mark.slow
def test_writing_replaces_every_table_of_the_page_and_leaves_its_prose(runs):
    def prose(page):
        return re.sub(r"(?s)<!-- (?!end).*?<!-- end -->", "", page)

    results, page = results_of(retinue=runs["retinue"]), PAGE.read_text(encoding="utf-8")
    written = tables.rewritten(page, results)
    assert prose(written) == prose(page)
    assert set(re.findall(r"<!-- (?!end)(\S+) -->", page)) == set(tables.sections(results))
    assert "| Retinue | 1 |" in written and "| LangChain | 4 |" not in written
    assert len(ElementTree.fromstring(chart.svg(results)).findall("{*}polyline")) == 2
