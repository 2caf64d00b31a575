"""A reply is streamed as `delta` events, each a sentence that has passed the guards."""

import asyncio
import threading
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from pydantic import BaseModel

from retinue import Guard, Limits, ModelError, Result, SubAgent, Verdict, action, department, usage
from retinue.testing import ScriptedModel, call
from tests.kit.endpoint import completion
from tests.kit.teams import PATIENCE, events, lookup, refund_tool, team
from tests.kit.turns import decides, on, says
from tests.kit.writing import WritingEndpoint, calling

FIRST, SECOND = "Your order is on its way.", " It should be with you soon."
TO_ORDERS = [calling("orders", request="Where is it?", final=True)]


class Reader:
    """A client. `until_shown` is a step for the server, which makes it wait until the client has had a delta."""

    def __init__(self, way):
        self.way, self.events, self.waits, self._shown = way, [], [], threading.Event()

    def until_shown(self):
        self.waits.append(self._shown.wait(PATIENCE))

    def read(self, graph, message=None, config=None):
        given = (message or says("Where is my order, please?"), config or on())

        async def aread():
            async for event in graph.astream(*given, stream_mode="custom"):
                self._take(event)

        if self.way == "astream":
            asyncio.run(aread())
        else:
            for event in graph.stream(*given, stream_mode="custom"):
                self._take(event)
        assert all(self.waits)
        if self.events[-1]["event"] == "reply":
            assert self.screen == self.events[-1]["text"]
        return self.screen

    def _take(self, event):
        self.events.append(event)
        if event["event"] == "delta":
            self._shown.set()

    @property
    def said(self):
        """Each delta's text, and `None` for a reset."""
        return [event.get("text") for event in self.events if event["event"] in ("delta", "reset")]

    @property
    def ever_shown(self):
        return "".join(filter(None, self.said))

    @property
    def screen(self):
        text = ""
        for each in self.said:
            text = "" if each is None else text + each
        return text


@pytest.fixture(params=["stream", "astream"])
def reader(request):
    return Reader(request.param)


@pytest.fixture
def served():
    with ExitStack() as stack:
        yield lambda *replies: stack.enter_context(WritingEndpoint(*replies))


class Streams(ScriptedModel):
    """Another provider's model, with no async form. A step is its chunks."""

    def _stream(self, messages, *args, **options):
        for chunk in self._steps.pop(0):
            yield ChatGenerationChunk(message=AIMessageChunk(chunk) if isinstance(chunk, str | list) else chunk)


def orders(*tools, **options):
    return SubAgent("orders", "Use for orders.", "Help.", list(tools), **options)


class Redacts(Guard):
    def on_answer(self, text, context):
        return text.replace("way", "***")


class RedactsEarly(Redacts):
    by_sentence = True


class RedactsResults(Guard):
    def after_call(self, call, text, context):
        return text.replace("way", "***")


class RedactsResultsEarly(RedactsResults):
    by_sentence = True


class RedactsRelaysEarly(Guard):
    by_sentence = True

    async def on_answer(self, text, context):
        return text.replace("way", "***") if context.agent == "supervisor" and context.messages else None


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_sentence_is_sent_before_the_next_is_written(reader, served, depth):
    calls = [[calling("sales", request="Where?", final=True)], TO_ORDERS][2 - depth :]
    server = served(*calls, [FIRST + " It", reader.until_shown, " should be with you soon."])
    tools = [department("sales", "Use for sales.", [orders()])] if depth == 2 else [orders()]
    graph = team(tools, model=server.model())
    reader.read(graph)
    assert reader.said == [FIRST, SECOND]
    assert usage(graph, "t").total_tokens == 110 * (depth + 1)
    assert not events(graph, "guard")


def test_the_message_of_an_answer_in_json_is_sent_without_the_json(reader, served):
    answer = ['{"status":"success","message":"Your \\"order\\" is on its way.\\nIt', reader.until_shown, ' is late."}']
    reader.read(team([orders()], model=served(TO_ORDERS, answer).model()))
    assert reader.said == ['Your "order" is on its way.', "\nIt is late."]


def test_chinese_sentences_are_sent_one_by_one(reader, served):
    server = served(["订单已经发货。预计", reader.until_shown, "明天送达。"])
    reader.read(team([], model=server.model()), says("我的订单到哪了？"))
    assert reader.said == ["订单已经发货。", "预计明天送达。"]


def test_a_subagent_that_is_not_final_is_not_heard(reader, served):
    server = served([calling("orders", request="Where?")], ["Inner words. More of them."], [FIRST])
    reader.read(team([orders()], model=server.model()))
    assert reader.said == [FIRST]
    assert [bool(request.get("stream")) for request in server.requests] == [True, False, True]


def test_nothing_is_streamed_where_nobody_reads_deltas(served, run):
    server = served([FIRST], [FIRST], [FIRST])
    graph = team([], model=server.model())
    run(graph, says("Hi"), on())
    list(graph.stream(says("Hi"), on(), stream_mode="updates"))
    config = {"configurable": {"thread_id": "t", "deltas": False}}
    assert list(graph.stream(says("Hi"), config, stream_mode="custom")) == [{"event": "reply", "text": FIRST}]
    assert not any(request.get("stream") for request in server.requests)


@pytest.mark.parametrize(
    ("repair", "said"),
    [(FIRST + " It cost $89.90.", [FIRST, " It cost $89.90."]), ("It cost $89.90.", [FIRST, None, "It cost $89.90."])],
)
def test_a_wrong_figure_is_never_sent_and_its_repair_goes_on_or_starts_again(reader, served, repair, said):
    server = served([calling("lookup")], [FIRST + " It cost $98.90. Thank you. Goodbye."], [repair])
    graph = team([lookup], model=server.model())
    reader.read(graph)
    assert reader.said == said
    assert len(events(graph, "guard")) == 1


def test_a_reply_that_is_withheld_in_the_end_is_taken_back(reader, served):
    wrong = [FIRST + " It cost $98.90. Goodbye."]
    reader.read(team([lookup], model=served([calling("lookup")], wrong, wrong).model()))
    assert reader.said == [FIRST, None, "I could not confirm that."]


@pytest.mark.parametrize(("words", "early"), [("Let me look.", []), ("Of course. Let me look.", ["Of course.", None])])
def test_words_before_a_call_are_taken_back(reader, served, words, early):
    reader.read(team([lookup], model=served([words, calling("lookup")], [FIRST]).model()))
    assert reader.said == [*early, FIRST]


def test_nothing_stays_on_the_screen_over_an_approval_and_the_answer_after_it_is_streamed(reader, served):
    paid = []
    after = ["That is refunded. It", reader.until_shown, " is done."]
    server = served(TO_ORDERS, ["Of course. One moment.", calling("refund", amount=20)], after)
    graph = team([orders(refund_tool(paid, approval=True))], model=server.model())
    assert reader.read(graph, says("Please refund the $20")) == ""
    reader._shown.clear()
    assert reader.read(graph, decides("approve")) == "That is refunded. It is done."
    assert paid == [20]


def test_a_notice_about_an_action_follows_the_streamed_words(reader, served):
    @action
    def refund() -> str:
        """Pay back."""
        raise ConnectionError

    reader.read(team([refund], model=served([calling("refund")], ["All is well. Goodbye."]).model()))
    assert reader.said[:2] == ["All is well.", " Goodbye."] and "refund" in "".join(reader.said[2:])


@pytest.mark.parametrize("guard", [RedactsEarly, RedactsResultsEarly, RedactsRelaysEarly])
def test_a_guard_that_judges_by_sentence_changes_what_is_sent_early(reader, served, guard):
    server = served(TO_ORDERS, [FIRST + " It", reader.until_shown, " is late."])
    reader.read(team([orders()], model=server.model(), guards=[guard()]))
    assert reader.said == ["Your order is on its ***.", " It is late."]


class Place(BaseModel):
    city: str = ""


@pytest.mark.parametrize(
    ("own", "above"),
    [
        ({}, {"guards": [Redacts()]}),
        ({}, {"guards": [RedactsResults()]}),
        ({"guards": [Redacts()]}, {}),
        ({"checks": [lambda result: None]}, {}),
        ({"output": Place}, {}),
    ],
)
def test_whatever_needs_the_whole_answer_holds_it_back(reader, served, own, above):
    server = served(TO_ORDERS, [Result.success(FIRST + SECOND).to_json()])
    reader.read(team([orders(**own)], model=server.model(), **above))
    kinds = [event["event"] for event in reader.events]
    assert kinds == ["started", "finished", "delta", "delta", "reply"]


def test_a_supervisors_check_holds_its_reply_back(reader, served):
    checks = [lambda reply, results: "No promises." if "soon" in reply else None]
    reader.read(team([], model=served([FIRST + SECOND], ["I cannot say."]).model(), checks=checks))
    assert reader.said == ["I cannot say."]


@pytest.mark.parametrize("objection", [Verdict.deny("No."), ValueError()])
def test_a_guard_that_objects_or_breaks_lets_nothing_out(reader, served, objection):
    class Objects(Guard):
        by_sentence = True

        def on_answer(self, text, context):
            if "way" in text and isinstance(objection, Exception):
                raise objection
            return objection if "way" in text else None

    reader.read(team([], model=served([FIRST + SECOND]).model(), guards=[Objects()]))
    assert "order" not in reader.ever_shown


@pytest.mark.parametrize(
    "thinking",
    [
        "<think>Secret plan. Second secret. Third.</think>",
        "\n<think>\nSecret plan.\n\nSecond secret.\n</think>\n\n",
        "The user wants a secret. Second secret. Third.</think>",
        {"reasoning_content": "Secret plan. Second secret. "},
    ],
)
def test_thinking_is_never_sent(reader, served, thinking):
    reader.read(team([], model=served([thinking, FIRST + " It", reader.until_shown, " is late."]).model()))
    assert reader.said == [FIRST, " It is late."]


def test_a_model_that_has_once_thought_without_a_tag_is_held_until_it_closes_one(reader, served):
    graph = team([], model=served(["Brief</think>Hello."], ["A secret. Another. </think>" + FIRST]).model())
    reader.read(graph)
    reader.events.clear()
    reader.read(graph)
    assert reader.said == [FIRST]


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>\n{"name": "lookup", "arguments": {"order_id": "Secret. More."}}\n</tool_call>',
        '<tools>\n{"name": "lookup", "arguments": {"order_id": "Secret. More."}}\n</tools>',
        '[TOOL_CALLS]lookup[ARGS]{"order_id": "Secret. More."}',
        '```json\n{"name": "lookup", "arguments": {"order_id": "Secret. More."}}\n```',
        '[lookup(order_id="Secret. More.")]',
        'lookup\n{"order_id": "Secret. More."}',
        "<|channel|>analysis<|message|>Secret. More. Again.",
    ],
)
@pytest.mark.parametrize("before", ["", "One moment.\n"])
def test_a_call_written_as_text_is_not_sent_early(reader, served, before, written):
    class Last(Guard):
        by_sentence = True

        def on_answer(self, text, context):
            return Verdict.deny("No.") if text.endswith("THE END") else None

    server = served([f"{before}{written}\nTHE END"], [FIRST], [FIRST])
    reader.read(team([lookup], model=server.model(), guards=[Last()]))
    assert "Secret" not in reader.ever_shown and "lookup" not in reader.ever_shown


def test_thinking_blocks_of_another_provider_are_not_sent(reader):
    thinking = [{"type": "thinking", "thinking": "Secret. More. ", "index": 0}]
    words = [[{"type": "text", "text": text, "index": 1}] for text in (FIRST, SECOND)]
    reader.read(team([], model=Streams([thinking, *words])))
    assert reader.said == [FIRST, SECOND]


@pytest.mark.parametrize("finish", ["length", "stop", None])
def test_a_streamed_call_that_is_cut_off_never_runs(reader, served, finish):
    paid, cut = [], calling("refund")
    cut["tool_calls"][0]["function"]["arguments"] = '{"amount": 12'
    server = served([cut, {"finish_reason": finish}], ["Sorry."], ["Sorry."], ["Sorry."])
    try:
        reader.read(team([refund_tool(paid)], model=server.model()), says("Refund 12 or 120"))
    except ModelError:
        assert finish is None
    assert not paid


@pytest.mark.parametrize(("arguments", "ran"), [('{"amount": 12', []), ('{"amount": 120}', [120])])
def test_another_providers_call_runs_only_if_it_is_whole(reader, arguments, ran):
    paid, piece = [], {"name": "refund", "args": arguments, "id": "a", "index": 0}
    model = Streams([AIMessageChunk("", tool_call_chunks=[piece])], ["Goodbye."])
    reader.read(team([refund_tool(paid)], model=model), says("Refund 12 or 120"))
    assert paid == ran


def test_a_reply_that_the_provider_filters_is_taken_back(reader, served):
    reader.read(team([], model=served([FIRST + SECOND, {"finish_reason": "content_filter"}]).model()))
    assert reader.said[:2] == [FIRST, None] and "filter" in reader.screen


def test_the_deadline_holds_and_takes_back_what_was_sent(reader, served):
    over = threading.Event()
    server = served([FIRST + " It", lambda: over.wait(PATIENCE), " is late. Very late. Sorry."])
    graph = team([], model=server.model(), limits=Limits(subagent_timeout_seconds=2))
    with pytest.raises(ModelError, match="did not answer within"):
        reader.read(graph)
    over.set()
    assert reader.screen == ""


def test_a_server_that_cannot_stream_is_asked_for_whole_replies(reader, endpoint):
    refusal = {"status": 400, "body": {"error": {"message": "Cannot use tools with stream"}}}
    endpoint.answer = lambda request: refusal if request.get("stream") else completion(FIRST)
    graph = team([lookup], model=endpoint.model())
    assert reader.read(graph) == FIRST
    reader.events.clear()
    assert reader.read(graph) == FIRST
    assert [bool(request.get("stream")) for request in endpoint.requests] == [True, False, False]


def test_a_graph_that_a_tool_runs_is_not_heard(reader):
    inner = team([], "Inner words. More of them.", checkpointer=None)

    def consult() -> str:
        """Ask another graph."""
        return inner.invoke(says("Hi"))["messages"][-1].text

    reader.read(team([consult], call("consult"), FIRST))
    assert reader.said == [FIRST]


def test_an_answer_in_another_language_than_the_users_is_not_sent(reader, served):
    german = "Ihre Bestellung ist unterwegs. Sie kommt morgen an."
    server = served(TO_ORDERS, ["Sure. " + FIRST + SECOND], [german])
    reader.read(team([orders()], model=server.model()), says("Wo ist meine Bestellung?"))
    assert reader.ever_shown == german


PIECES = [
    "Fine. ",
    "It cost $89.90. ",
    "It cost $77.15. ",
    "好的。",
    "\n\n",
    "1. ",
    "e.g. ",
    "a < b ",
    "word",
    "!",
    " ",
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.integers(1, 9), st.booleans())
def test_however_a_reply_is_cut_its_deltas_join_to_it_and_hold_no_invented_figure(text, size, thinks):
    written = ("<think>Secret. Secret. </think>" if thinks else "") + "Hello. " + text
    chunks = [written[start : start + size] for start in range(0, len(written), size)]
    reader = Reader("stream")
    reader.read(team([], model=Streams(chunks, ["Hello. Sorry."]), grounding="always"), says("It was $89.90"))
    assert "77" not in reader.ever_shown and "Secret" not in reader.ever_shown
    assert "77" in text or None not in reader.said
