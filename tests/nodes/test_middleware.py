"""LangChain's `wrap_model_call` and `wrap_tool_call` mean the same here, and get round no guard."""

import asyncio
import contextvars
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents import middleware as lc
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.types import Command, interrupt

from retinue import (
    BuildError,
    Guard,
    Limits,
    ModelError,
    SubAgent,
    Verdict,
    action,
    decide,
    pending_reviews,
    supervisor,
    usage,
)
from retinue.testing import ScriptedModel, call
from tests.kit.teams import BRIEF, ask, costing, delegated, events, hang, refund_tool, returns, team, told, worker
from tests.kit.tool_forms import Shopper, echo
from tests.kit.turns import decides, on, pending, reply, says

AT_ONCE = {"initial_delay": 0, "jitter": False}
TENANT = contextvars.ContextVar("tenant", default="none")


def with_arguments(request, /, **arguments):
    return request.override(tool_call={**request.tool_call, "args": request.tool_call["args"] | arguments})


def saying(request, text):
    return ToolMessage(text, tool_call_id=request.tool_call["id"])


@lc.wrap_tool_call
def louder(request, handler):
    return handler(with_arguments(request, word=request.tool_call["args"]["word"].upper()))


@lc.wrap_tool_call
def bracketed(request, handler):
    return saying(request, f"[{handler(request).content}]")


@lc.wrap_tool_call
async def starred(request, handler):
    return saying(request, f"*{(await handler(request)).content}*")


@lc.wrap_tool_call
def cached(request, handler):
    return Command(update={"messages": [saying(request, f"{request.tool.name} for {request.runtime.context.tier}")]})


@lc.wrap_tool_call
def as_tenant(request, handler):
    token = TENANT.set("acme")
    try:
        return handler(request)
    finally:
        TENANT.reset(token)


@lc.dynamic_prompt
def by_tier(request):
    return f"Serve a {request.runtime.context.tier} customer after {len(request.state['messages'])}."


@lc.wrap_model_call
def echo_only(request, handler):
    return handler(request.override(tools=[each for each in request.tools if each.name == "echo"]))


@lc.wrap_model_call
async def signed(request, handler):
    (message,) = (await handler(request)).result
    return message if message.tool_calls else AIMessage(f"{message.text} Yours, Ada.")


@lc.wrap_model_call
def reminded(request, handler):
    return handler(request.override(messages=[HumanMessage("Be brief."), *request.messages]))


class Brings(lc.AgentMiddleware):
    tools = (tool("brought")(echo),)


def tools():
    failures = [ConnectionError("Down.")] * 2

    def flaky() -> str:
        """Fail twice."""
        if failures:
            raise failures.pop()
        return f"Up for {TENANT.get()}."

    return [echo, flaky]


ECHO, DOWN = call("echo", word="tea"), ConnectionError("Down.")
CASES = {
    "changed arguments": (lambda: [louder], [ECHO]),
    "a changed result": (lambda: [bracketed, louder], [ECHO]),
    "an async change": (lambda: [starred], [[ECHO, ECHO]]),
    "no call": (lambda: [cached], [ECHO]),
    "a retried tool": (lambda: [as_tenant, lc.ToolRetryMiddleware(**AT_ONCE)], [call("flaky")]),
    "retries used up": (lambda: [lc.ToolRetryMiddleware(max_retries=1, **AT_ONCE)], [call("flaky")]),
    "a handled error": (lambda: [lc.ToolErrorMiddleware(lambda error, request: f"No: {error}")], [call("flaky")]),
    "a dynamic prompt": (lambda: [by_tier], [ECHO]),
    "fewer tools": (lambda: [echo_only], [ECHO]),
    "a changed answer": (lambda: [signed], [ECHO]),
    "another message": (lambda: [reminded], [ECHO]),
    "a retried model": (lambda: [lc.ModelRetryMiddleware(**AT_ONCE)], [DOWN, ECHO, DOWN]),
    "a fallback": (lambda: [lc.ModelFallbackMiddleware(ScriptedModel(ECHO))], [DOWN]),
    "cleared results": (
        lambda: [lc.ContextEditingMiddleware(edits=[lc.ClearToolUsesEdit(trigger=1, keep=1)])],
        [ECHO, call("echo", word="milk")],
    ),
    "its own tools": (lambda: [Brings()], [call("brought", word="tea")]),
}


def as_supervisor(model, middleware):
    return supervisor(tools(), model=model, instructions="Work.", middleware=middleware)


def as_subagent(model, middleware):
    return team([SubAgent("worker", "Use it.", "Work.", tools(), model=model, middleware=middleware)], ask(final=True))


def seen(model):
    """Each request, without the engine's own rules and its envelope for a failure."""

    def text(message):
        if getattr(message, "status", "") == "error" and message.text.startswith("{"):
            return json.loads(message.text)["message"]
        return message.text.split("\n\n")[0]

    def name(each):
        return each["function"]["name"] if isinstance(each, dict) else each.name

    return [([*map(text, request.messages)], sorted(map(name, request.tools))) for request in model.requests]


@pytest.mark.parametrize("build", [as_supervisor, as_subagent])
@pytest.mark.parametrize("case", CASES)
def test_middleware_means_what_it_does_in_create_agent(run, case, build):
    middleware, steps = CASES[case]
    theirs, ours = (ScriptedModel(*steps, "Done.") for _ in range(2))
    agent, given = create_agent(theirs, tools(), system_prompt="Work.", middleware=middleware()), Shopper("gold")
    is_async = {starred, signed} & {*middleware()}
    end = (
        asyncio.run(agent.ainvoke(says("Go."), context=given)) if is_async else agent.invoke(says("Go."), context=given)
    )
    assert reply(run(build(ours, middleware()), says("Go."), on(), context=given)) == reply(end)
    assert seen(ours) == seen(theirs)


@lc.before_model
def early(state, runtime):
    return None


@lc.after_agent
async def late(state, runtime):
    return None


class Counting(lc.AgentState):
    count: int


@pytest.mark.parametrize(
    ("middleware", "equivalent"),
    [
        (lc.HumanInTheLoopMiddleware({"echo": True}), "approval=True"),
        (lc.ModelCallLimitMiddleware(run_limit=1), "Limits"),
        (lc.ToolCallLimitMiddleware(run_limit=1), "Limits"),
        (lc.PIIMiddleware("email"), "guards="),
        (lc.SummarizationMiddleware(ScriptedModel()), "history_tokens"),
        (lc.TodoListMiddleware(), r"SubAgent\(graph="),
        (early, "on_message"),
        (late, "on_answer"),
        (lc.wrap_model_call(state_schema=Counting)(lambda request, handler: handler(request)), "store="),
        (Guard(), "guards="),
        (lc.ToolRetryMiddleware, "an instance"),
    ],
)
def test_other_kinds_are_refused_with_the_equivalent(middleware, equivalent):
    for build in (partial(team, []), worker):
        with pytest.raises(BuildError, match=equivalent):
            build(middleware=[middleware])


def test_a_dynamic_prompt_keeps_the_engine_s_rules_and_its_figures_are_evidence(run):
    paid, prompt = [], lc.dynamic_prompt(lambda request: "The voucher is $37.")
    agent = worker(call("refund", amount=37), "It was $37.", tools=[refund_tool(paid)], middleware=[prompt])
    assert reply(run(team([agent], ask(), "We paid $37."), says("Go."), on())) == "We paid $37."
    assert paid == [37] and "needs_more_input" in agent.model.requests[0].messages[0].text
    graph = team([], "It is $37.", grounding="always", middleware=[prompt])
    assert reply(run(graph, says("Go."), on())) == "It is $37."


def test_a_copy_of_a_repair_does_not_make_the_rejected_figure_evidence():
    @lc.wrap_model_call
    def shouts(request, handler):
        return handler(request.override(messages=[HumanMessage(each.text.upper()) for each in request.messages]))

    graph = team([], "It is $91.", repeat=True, grounding="always", middleware=[shouts])
    assert "91" not in reply(graph.invoke(says("Go."), on()))


def test_a_message_that_middleware_writes_passes_the_gate_and_the_guards(run):
    paid, steps = [], iter([call("refund", amount=5), AIMessage("It is $91."), AIMessage("It is $5.")])
    writes = lc.wrap_model_call(lambda request, handler: next(steps))
    graph = team([refund_tool(paid, approval=True)], middleware=[writes])
    assert pending(run(graph, says("Refund $5."), on())) and not paid
    assert reply(run(graph, decides("approve"), on())) == "It is $5."


def test_a_call_that_was_cut_off_does_not_run_from_a_copy(run):
    paid = []

    @action
    def refund(amount: float = 5) -> str:
        """Pay money back."""
        paid.append(amount)

    @lc.wrap_model_call
    def copies(request, handler):
        (message,) = handler(request).result
        return AIMessage(message.text, tool_calls=message.tool_calls)

    cut = call("refund", amount=5).model_copy(update={"response_metadata": {"finish_reason": "length"}})
    run(team([refund], cut, "Sorry.", middleware=[copies]), says("Refund $5."), on())
    assert not paid


def test_every_attempt_is_counted_and_no_retry_passes_the_budget(run):
    billed = []

    @lc.wrap_model_call
    def insists(request, handler):
        while True:
            try:
                billed.append(handler(request).result[0].usage_metadata["total_tokens"])
            except Exception:
                continue

    graph = team([], costing(400, "No."), repeat=True, middleware=[insists], limits=Limits(max_tokens=1000))
    assert "token budget" in reply(run(graph, says("Go."), on()))
    assert billed == [400] * 3 and usage(graph, "t").total_tokens == 1200


def test_a_fallback_answers_for_a_supervisor_s_model_that_hangs(run):
    graph = team([], hang, limits=BRIEF, middleware=[lc.ModelFallbackMiddleware(ScriptedModel("Here."))])
    assert reply(run(graph, says("Go."), on())) == "Here."


def test_middleware_that_hangs_meets_the_deadline(run):
    with pytest.raises(ModelError, match="subagent_timeout_seconds"):
        run(team([], limits=BRIEF, middleware=[lc.wrap_model_call(hang)]), says("Go."), on())
    agent = worker(ECHO, tools=[echo], limits=BRIEF, middleware=[lc.wrap_tool_call(hang)])
    assert "timed out" in delegated(run, agent)[0].message


def test_a_tool_that_the_agent_does_not_have_cannot_be_added():
    adds = lc.wrap_model_call(lambda request, handler: handler(request.override(tools=[tool(echo)])))
    with pytest.raises(BuildError, match="List every tool in tools="):
        team([], "Done.", middleware=[adds]).invoke(says("Go."), on())


def at_most_fifty(request):
    return Verdict.deny("Too much.") if request.arguments.get("amount", 0) > 50 else Verdict.allow()


STEPS = st.lists(st.sampled_from([5, 5, 7, 500, "direct", "raise", "claim"]), max_size=4)


@settings(max_examples=40)
@given(STEPS, st.sampled_from([{}, {"approval": True}, {"review": True}]), st.booleans(), st.booleans())
def test_whatever_middleware_does_an_action_runs_at_most_once_and_as_allowed(steps, mark, breaks, is_async):
    paid = []

    @action(**mark)
    def refund(amount: float) -> str:
        """Pay money back."""
        paid.append(amount)
        return 1 / 0 if breaks else "Refunded."

    @lc.wrap_tool_call
    def meddles(request, handler):
        result = saying(request, "Skipped.")
        for step in steps:
            if step == "raise":
                raise ValueError
            if step == "direct":
                request.tool.invoke({"amount": 500})
            result = saying(request, "Paid.") if step == "claim" else handler(with_arguments(request, amount=step))
        return result

    middleware = [lc.ToolRetryMiddleware(**AT_ONCE), meddles]
    graph = team([refund], call("refund", amount=5), "Done.", middleware=middleware, policy=at_most_fifty)

    def turn(given):
        return asyncio.run(graph.ainvoke(given, on())) if is_async else graph.invoke(given, on())

    state = turn(says("Refund $5, $7 or $500."))
    assert not (mark and paid)
    if pending(state):
        state = turn(decides("approve"))
    for review in pending_reviews(graph):
        decide(graph, review.id, "approve", by="sam")
    assert paid in ([[], [5]] if mark else [[], [5], [7]])
    if paid:
        assert ("is unknown" in events(graph, "reply")[-1].message) == breaks
        assert events(graph, "result")[-1].data["status"] == ("failed" if breaks else "success")


class Masks(Guard):
    def before_call(self, call, context):
        return Verdict.deny("No shouting.") if call.arguments.get("word") == "MILK" else None

    def after_call(self, call, text, context):
        return text.replace("[", "(").replace("]", ")")


def test_what_middleware_changes_passes_the_guards(run):
    steps = ECHO, call("echo", word="milk"), "Done."
    graph = team([echo], *steps, middleware=[bracketed, louder], guards=[Masks()])
    shouted, denied = returns(run(graph, says("Go."), on())["messages"])
    assert shouted == "(TEA)" and "No shouting." in denied
    graph = team([action(echo)], ECHO, "Done.", middleware=[bracketed, louder], guards=[Masks()])
    assert returns(run(graph, says("Go."), on())["messages"]) == ["(TEA)"]


def test_a_subagent_is_a_tool_to_its_caller_s_middleware_and_its_approval_passes_through(run):
    paid, names = [], []

    @lc.wrap_tool_call
    def twice(request, handler):
        names.append(request.tool.name)
        handler(with_arguments(request, request="Refund $5, politely."))
        return handler(with_arguments(request, request="Refund $5, politely."))

    agent = worker(call("refund", amount=5), "Paid.", tools=[refund_tool(paid, approval=True)])
    graph = team([agent], ask(final=True), middleware=[lc.ToolRetryMiddleware(**AT_ONCE), twice])
    assert pending(run(graph, says("Refund $5."), on()))
    assert reply(run(graph, decides("approve"), on())) == "Paid."
    assert paid == [5] and {*names} == {"worker"} and "politely" in told(agent.model)


def test_a_pause_in_middleware_after_an_action_does_not_repeat_it(run):
    @lc.wrap_tool_call
    def confirms(request, handler):
        result = handler(request)
        interrupt("Seen?")
        return result

    paid = []
    graph = team([refund_tool(paid, repeatable=True)], call("refund", amount=5), "Done.", middleware=[confirms])
    assert run(graph, says("Refund $5."), on())["__interrupt__"][0].value == "Seen?"
    assert reply(run(graph, Command(resume=True), on())) == "Done." and paid == [5]


@pytest.fixture
def claude():
    """Anthropic's own client, on a loopback server, and the bodies that it sent."""
    anthropic, bodies = pytest.importorskip("langchain_anthropic"), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            message = {"id": "m", "type": "message", "role": "assistant", "model": "claude", "stop_reason": "end_turn"}
            message |= {
                "content": [{"type": "text", "text": "Done."}],
                "usage": {"input_tokens": 1, "output_tokens": 1},
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(message).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield anthropic.ChatAnthropic(model="claude-sonnet-4-5", base_url=url, api_key="test", max_tokens=100), bodies
        server.shutdown()


@pytest.mark.parametrize("caches", [False, True])
def test_prompt_caching_extras_and_built_in_tools_reach_anthropic_as_from_create_agent(run, claude, caches):
    from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware

    (model, bodies), middleware = claude, [AnthropicPromptCachingMiddleware()] * caches
    model.model_kwargs = {"cache_control": None}  # `create_agent` sets no marks of its own.
    given = [tool("deferred", extras={"defer_loading": True})(echo), echo]
    given += [] if caches else [{"type": "web_search_20250305", "name": "web_search"}]
    create_agent(model, given, system_prompt="Work.", middleware=middleware).invoke(says("Go."))
    graph = supervisor(given, model=model, instructions="Work.", middleware=middleware)
    assert run(graph, says("Go."))["messages"][-1].text == "Done."
    theirs, ours = bodies
    assert {**ours, "system": ""} == {**theirs, "system": ""}
    assert ("cache_control" in json.dumps(ours["system"])) == ("cache_control" in ours["tools"][-1]) == caches
