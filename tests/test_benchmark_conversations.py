"""The benchmark's support conversations: what they hold, how they are billed and paced, and what does not count."""

import json
from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest

from benchmarks.peers import billing, figures, heat, shop, support, tables, workloads
from benchmarks.peers.contenders import CONTENDERS
from benchmarks.peers.conversations import (
    BY_ID,
    BY_ITEM,
    CONVERSATIONS,
    FOLLOW_UP,
    INTENTS,
    KINDS,
    QUESTION,
    REFUND,
    THANKS,
    WELCOME,
    conversation,
    one_of_each,
)
from benchmarks.peers.plan import Sizes, circumstances
from benchmarks.peers.server import Model
from benchmarks.peers.traffic import traffic

LETTERS = SimpleNamespace(encode=list, decode="".join)
"""A tokenizer that needs no vocabulary."""
ALL = [conversation(number) for number in range(CONVERSATIONS)]


def request_with(*texts, **more):
    return {"messages": [{"role": "user", "content": text} for text in texts], **more}


def test_each_conversation_has_a_look_up_a_question_a_refund_and_a_follow_up_in_4_to_12_turns():
    assert (min(map(len, ALL)), max(map(len, ALL))) == (4, 12)
    for turns in ALL:
        assert turns[0].kind in (BY_ID, BY_ITEM)
        assert {turn.kind for turn in turns} >= {QUESTION, REFUND, FOLLOW_UP}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("retinue", {BY_ID: 1, BY_ITEM: 3, QUESTION: 2, REFUND: 2}),
        ("langchain-tuned", {BY_ID: 1, BY_ITEM: 3, QUESTION: 2, REFUND: 2}),
        ("langchain", {BY_ID: 4, BY_ITEM: 5, QUESTION: 4, REFUND: 4}),
        ("single-tuned", {BY_ID: 1, BY_ITEM: 2, QUESTION: 2, REFUND: 1}),
        ("retinue-alone", {BY_ID: 1, BY_ITEM: 2, QUESTION: 2, REFUND: 1}),
    ],
)
def test_a_contender_answers_whole_conversations_with_these_model_calls(tmp_path, name, calls):
    lane = heat.Lane(replace(CONTENDERS[name], environment=None), "conversations", {"conversations": 4})
    lane.has_tokenizer = False
    (run,) = heat.run([lane], tmp_path)
    assert "failed" not in run, run
    assert {kind: run["calls_by_kind"][kind] for kind in calls} == calls


def test_a_contender_that_drops_earlier_turns_gets_no_bill():
    def requests(shown):
        return [{"opens_turn": True, "earlier_turns": min(n, shown), "tokens": None} for n in range(len(ALL[0]))]

    assert "failed" not in traffic(requests(shown=12), "conversations", {"conversations": 1})
    assert "failed" in traffic(requests(shown=2), "conversations", {"conversations": 1})


@pytest.mark.parametrize(
    ("first", "second", "cached", "repeated"),
    [
        ("a" * 1_300, "a" * 1_300 + "b", 1_280, 1_280),
        ("a" * 1_300, "a" * 1_100 + "b" * 200, 1_024, 1_024),
        ("a" * 1_000, "a" * 1_300, 0, 896),
        ("a" * 1_300, "b" + "a" * 1_300, 0, 0),
    ],
    ids=["in whole steps", "up to a change", "not below the minimum", "only from the start"],
)
def test_the_cache_serves_the_start_of_an_earlier_prompt(first, second, cached, repeated):
    cache, written = billing.PromptCache(), {"role": "assistant", "content": "Hi"}
    bills = [billing.billed(request_with(text), written, cache, list) for text in (first, second)]
    assert [(bill["cached"], bill["repeated"]) for bill in bills] == [(0, 0), (cached, repeated)]


def test_a_tools_schema_is_billed_with_its_descriptions():
    def tokens(description):
        parameters = {"type": "object", "properties": {"id": {"type": "string", "description": description}}}
        tools = [{"function": {"name": "track", "parameters": parameters}}]
        return len(billing.prompt_tokens(request_with("Hi", tools=tools), list))

    assert tokens("x" * 50) - tokens("x" * 10) == 40


def test_tokens_are_priced_as_the_page_says():
    price = billing.dollars({"input": 3_000, "cached": 2_000, "output": 100})
    assert price == pytest.approx((1_000 * 0.75 + 2_000 * 0.075 + 100 * 4.5) / 1e6)


def test_a_stream_and_a_whole_reply_end_at_the_same_pace():
    def seconds(**more):
        body = json.dumps(request_with(KINDS[THANKS][0].words, **more)).encode()
        return [due for due, _ in Model(0.5, True, 50, LETTERS).reply(body)[1]]

    streamed = seconds(stream=True)
    assert streamed[:-1] == pytest.approx([0.5 + count / 50 for count in range(len(WELCOME))])
    assert seconds() == [streamed[-1]] and streamed[-1] > streamed[-2]


def test_the_mean_wait_weighs_a_message_as_the_conversations_do():
    waits = {turn.intent.words: [10.0 if turn.kind == REFUND else 0.0] for turn in one_of_each(0)}
    assert len(waits) == len(INTENTS)
    assert figures.WAIT.of({"waits": waits}) == pytest.approx([10 * CONVERSATIONS / sum(map(len, ALL))])


def test_streamed_words_count_only_if_they_are_the_reply():
    def play(shown):
        desk = SimpleNamespace(say=lambda thread, text: desk.show(shown) or turn.reply)
        workloads.take_turn(desk, "thread", turn, streamed=True)

    turn = ALL[0][0]
    play(turn.reply)
    with pytest.raises(workloads.WrongAnswer):
        play("One moment, please.")


def test_a_look_up_that_pays_a_refund_does_not_count(monkeypatch):
    monkeypatch.setattr(shop, "refunds_paid", [])
    turn = ALL[0][0]
    desk = SimpleNamespace(say=lambda thread, text: support.request_refund(turn.order, "") and turn.reply)
    with pytest.raises(workloads.WrongAnswer, match="were paid"):
        workloads.take_turn(desk, "thread", turn)


def test_the_tables_name_whoever_waits_less_than_retinue():
    seconds = {"retinue": 2.0, "langchain": 5.0, "langchain-tuned": 1.6, "single-tuned": 1.0}
    runs = {name: [{"waits": {each.words: [wait] for each in INTENTS}}] for name, wait in seconds.items()}
    sittings = [circumstances(["retinue"]) | {"what": "first-words"}]
    sections = tables.sections({"sizes": asdict(Sizes()), "sittings": sittings, "workloads": {"first-words": runs}})
    assert "| First words: Mean turn | 1 of 2 | LangChain, tuned | 1.25× |" in sections["ahead"]
    assert "| First words: Mean turn | 1 of 1 | Single agent, tuned | 2× |" in sections["single"]
    assert "| 0.4× | ≤ 0.5×: met | below every tuned peer: **missed** |" in sections["targets"]
