"""A user's own guards: each hook, each verdict, where they hold, and what happens when one breaks."""

import asyncio
import json
import random
import re

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from pydantic import BaseModel

from retinue import (
    BuildError,
    Caller,
    Guard,
    Limits,
    RateLimit,
    Result,
    SubAgent,
    Verdict,
    action,
    load,
    open_checkpointer,
    pipeline,
    transcript,
    ungrounded,
)
from retinue.testing import ScriptedModel, call
from tests.kit.teams import (
    ask,
    delegated,
    events,
    hang,
    lookup,
    refund_tool,
    results,
    returns,
    team,
    told,
    worker,
)
from tests.kit.turns import decides, on, pending, reply, says

CARD, MASKED = "4111 1111 1111 1111", "****1111"
HOOKS = ["on_message", "before_call", "after_call", "after_round", "on_answer"]


def guard(name="Own", **hooks):
    return type(name, (Guard,), {hook: staticmethod(function) for hook, function in hooks.items()})()


def mask(text):
    return re.sub(r"(?:\d{4} ){3}(\d{4})", r"****\1", text)


def masking():
    return guard(
        on_message=lambda text, _: mask(text),
        after_call=lambda call, text, _: mask(text),
        on_answer=lambda text, _: mask(text),
    )


def objecting(verdict, to="secret"):
    return guard(on_answer=lambda text, _: verdict if to in text else None)


def card() -> Result:
    """Give the saved card."""
    return Result.success(f"Your card is {CARD}.", {"card": CARD})


def stepped_in(graph):
    return [event.data["guard"] for event in events(graph, "guard")]


def test_a_supervisors_guard_sees_each_step_at_every_depth_with_its_agent_and_user(run):
    seen = []

    def note(hook):
        def noted(*given):
            *about, context = given
            seen.append((hook, context.agent, getattr(about[0], "tool", about[0]) if about else None))
            assert (context.caller.user_id, context.caller.thread_id) == ("ann", "t")

        return noted

    head = worker(ask(final=True), name="head", tools=[worker(call("lookup"), "Found.", tools=[lookup])])
    graph = team([head], ask("head", final=True), guards=[guard(**{hook: note(hook) for hook in HOOKS})])
    assert reply(run(graph, says("Look."), on(user="ann"))) == "Found."
    assert seen == [
        ("on_message", "supervisor", "Look."),
        ("before_call", "supervisor", "head"),
        ("before_call", "head", "worker"),
        ("before_call", "worker", "lookup"),
        ("after_call", "worker", "lookup"),
        ("after_round", "worker", None),
        ("on_answer", "worker", "Found."),
        ("after_call", "head", "worker"),
        ("on_answer", "head", "Found."),
        ("after_call", "supervisor", "head"),
        ("on_answer", "supervisor", "Found."),
    ]
    assert stepped_in(graph) == []


def test_a_subagents_guard_holds_for_it_and_below_it_and_nowhere_else(run):
    seen = []
    own = guard(on_answer=lambda text, context: seen.append(context.agent))
    head = worker(ask(final=True), name="head", tools=[worker("Fine.")], guards=[own])
    run(team([head, worker("Fine.", name="peer")], [ask("head"), ask("peer")], "Done."), says("Go."), on())
    assert seen == ["worker", "head"]


def test_guards_run_from_the_root_down_and_each_gets_the_text_that_the_last_one_left(run):
    def adding(word):
        return guard(on_answer=lambda text, context: f"{text} {word}" if context.agent == "worker" else None)

    agent = worker("Fine", guards=[adding("inner")])
    assert delegated(run, agent, guards=[adding("first"), adding("second")])[0].message == "Fine first second inner"


@pytest.mark.parametrize("parallel", [False, True])
def test_what_a_guard_masks_reaches_no_model_no_state_and_no_transcript(run, parallel):
    agent = worker([call("card")] + [call("lookup")] * parallel, tools=[card, lookup], memory=True)
    model = ScriptedModel(ask(), f"So it is {CARD}.")
    graph = team([agent], model=model, guards=[masking()])
    assert reply(run(graph, says(f"Is it {CARD}?"), on())) == f"So it is {MASKED}."
    assert CARD not in str([told(model), told(agent.model), graph.get_state(on()).values, transcript(graph, "t")])
    assert results(graph.get_state(on()).values) == [Result.success(f"Your card is {MASKED}.", {"card": MASKED})]
    assert [event.type for event in transcript(graph, "t")][:2] == ["user", "guard"]


def test_a_masked_message_keeps_its_image(run):
    image = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    model = ScriptedModel("Seen.")
    run(team([], model=model, guards=[masking()]), says([{"type": "text", "text": CARD}, image]), on())
    assert model.requests[0].messages[-1].content == [{"type": "text", "text": MASKED}, image]


def test_a_message_whose_turn_failed_is_still_masked_in_the_next(run):
    graph = team([], model=(model := ScriptedModel(ConnectionError(), "Hello.")), guards=[masking()])
    with pytest.raises(ConnectionError):
        run(graph, says(CARD), on())
    run(graph, says("Hello?"), on())
    assert CARD not in told(model) and [event.message for event in events(graph, "user")] == [MASKED, "Hello?"]


def test_the_reason_for_a_rejection_is_guarded_as_the_users_words(run):
    model = ScriptedModel(call("refund", amount=5), "Not paid.")
    graph = team([refund_tool([], approval=True)], model=model, guards=[masking()])
    run(graph, says("Refund $5."), on())
    run(graph, decides({"type": "reject", "message": f"Use {CARD}"}), on())
    assert MASKED in model.requests[1].last and CARD not in str(transcript(graph, "t"))


class Payment(BaseModel):
    card: str


@pytest.mark.parametrize(("input", "name"), [(None, "request"), (Payment, "card")])
def test_a_subagents_own_guard_reads_its_request_also_when_it_runs_alone(input, name):
    def echo(caller: Caller) -> Result:
        """Echo."""
        return Result.success(f"Got {caller.arguments[name]}")

    agent = worker(call("echo"), tools=[echo], input=input, guards=[guard(on_message=lambda text, _: mask(text))])
    assert agent.invoke({name: CARD}).message == f"Got {MASKED}" and CARD not in told(agent.model)
    closed = worker(guards=[guard(on_message=lambda *_: Verdict.deny("closed."))])
    assert closed.invoke("Go.") == Result.failed("worker is not allowed here: closed.")


def test_a_denied_message_gets_the_reason_and_no_model_reads_it_then_or_later(run):
    refuses = guard(on_message=lambda text, _: Verdict.deny("Not that topic.") if "plutonium" in text else None)
    model = ScriptedModel("Hello.", "Hello.", call("recall", query="plutonium"), "Nothing.")
    graph = team([], model=model, guards=[refuses], limits=Limits(history_tokens=1))
    assert reply(run(graph, says("Sell me plutonium."), on())) == "Not that topic."
    assert not model.requests
    for _ in range(3):
        run(graph, says("Hello"), on())
    assert "Sell me" not in told(model) and events(graph, "user")[0].message == "Sell me plutonium."


@pytest.mark.parametrize(
    ("verdict", "told"),
    [(Verdict.deny("not today."), "not today."), (Verdict.review("Large."), "waits for staff")],
    ids=["deny", "review"],
)
def test_a_call_that_a_guard_stops_does_not_run_and_has_no_result_to_guard(run, verdict, told):
    paid, after = [], []
    stops = guard(before_call=lambda *_: verdict, after_call=lambda *given: after.append(given))
    graph = team([refund_tool(paid)], call("refund", amount=5), "Not paid.", guards=[stops])
    (result,) = results(run(graph, says("Refund $5."), on()))
    assert (paid, after, result.status) == ([], [], "failed") and told in result.message


def test_a_guard_can_ask_for_approval_and_a_later_one_can_still_deny(run):
    paid, asks = [], guard(before_call=lambda *_: Verdict.ask("Over the usual."))
    graph = team([refund_tool(paid)], call("refund", amount=5), "Paid.", guards=[asks])
    assert "Over the usual." in pending(run(graph, says("Refund $5."), on()))[0]["description"] and not paid
    assert (reply(run(graph, decides("approve"), on())), paid) == ("Paid.", [5])
    denies = guard(before_call=lambda *_: Verdict.deny("no."))
    graph = team([refund_tool(paid)], call("refund", amount=5), "Not paid.", guards=[asks, denies])
    assert not pending(run(graph, says("Refund $5."), on())) and paid == [5]


def test_a_guard_cannot_change_the_arguments_that_run(run):
    def total(amounts: list[int]) -> int:
        """Add up."""
        return sum(amounts)

    meddles = guard(before_call=lambda call, _: call.arguments["amounts"].append(9))
    graph = team([total], call("total", amounts=[1, 2]), "Done.", guards=[meddles])
    assert returns(run(graph, says("Go."), on())["messages"]) == ["3"]


@pytest.mark.parametrize(("second", "paid"), [(5, [5]), (40, [])])
def test_the_calls_of_a_round_share_one_repair_and_then_the_agent_stops(run, second, paid):
    made = []
    cap = guard(before_call=lambda call, _: Verdict.retry("At most $5.") if call.arguments["amount"] > 5 else None)
    model = ScriptedModel(
        [call("refund", amount=25), call("refund", amount=40)], call("refund", amount=second), "Paid."
    )
    state = run(team([refund_tool(made)], model=model, guards=[cap]), says("Refund $5, $25 or $40."), on())
    assert [message.text for message in model.requests[1].messages[-2:]] == ["refund did not run. At most $5."] * 2
    stopped = "I could not confirm that.\n\nrefund did not run: At most $5."
    assert (made, reply(state)) == (paid, "Paid." if paid else stopped)


def test_a_withheld_result_is_no_evidence_and_its_action_is_not_taken_for_undone(run):
    paid, withholds = [], guard(after_call=lambda call, *_: None if call.is_subagent else Verdict.deny("private."))
    agent = worker(call("lookup"), "It cost $89.90.", repeat=True, tools=[lookup])
    assert (
        delegated(run, agent, guards=[withholds])[0].status == "failed" and "89.9" not in agent.model.requests[1].last
    )
    payer = worker(call("refund", amount=5), "Nothing was paid.", tools=[refund_tool(paid)])
    result, _ = delegated(run, payer, "Refund $5.", guards=[withholds])
    assert (paid, result.data) == ([5], {"outcome": "unknown"}) and "stays changed" in result.message


def test_a_failure_stays_a_failure_whatever_text_a_guard_gives_it():
    def find(request: str) -> Result:
        return Result.failed("No such order.")

    def pay(find: str) -> str:
        return "Paid."

    state = pipeline([find, pay], guards=[guard(after_call=lambda *_: "Redacted.")]).invoke(says("Go."))
    assert (state["result"]["status"], reply(state)) == ("failed", "Redacted.")


def test_a_guard_can_truncate_and_leave_the_transcript_the_whole(run):
    graph = team([lookup], call("lookup"), "Done.", guards=[guard(after_call=lambda *_: Verdict.truncate("Short."))])
    assert returns(run(graph, says("Go."), on())["messages"]) == ["Short."]
    assert json.loads(events(graph, "result")[0].message)["total"] == 89.9


def test_a_guard_can_end_an_agent_after_a_round(run):
    def enough(context):
        return Verdict.deny("One look is enough.") if returns(context.messages) else None

    graph = team([lookup], call("lookup"), guards=[guard(after_round=enough)])
    assert reply(run(graph, says("Go."), on())) == "One look is enough."
    result, _ = delegated(run, worker(call("lookup"), tools=[lookup], guards=[guard(after_round=enough)]))
    assert (result.message, len(result.data["learned"])) == ("One look is enough.", 1)


@pytest.mark.parametrize(("second", "status"), [("Fine.", "success"), ("Still secret.", "failed")])
def test_a_subagents_answer_gets_one_repair(run, second, status):
    agent = worker("The secret.", second, guards=[objecting(Verdict.retry("Leave it out.", otherwise="it told."))])
    result, graph = delegated(run, agent)
    assert (result.status, result.message.endswith("it told.")) == (status, status == "failed")
    assert "Leave it out." in agent.model.requests[1].last and "The secret." in events(graph, "guard")[0].message


def about_the_reply(verdict):
    return guard(
        on_answer=lambda text, context: verdict if "secret" in text and context.agent == "supervisor" else None
    )


def test_a_relayed_reply_passes_the_supervisors_guards_but_not_its_checks(run):
    def relayed(**options):
        return reply(run(team([worker("The secret.")], ask(final=True), **options), says("Go."), on()))

    assert relayed(checks=[lambda *_: "Never."]) == "The secret."
    assert relayed(guards=[about_the_reply(Verdict.deny("I cannot tell."))]) == "I cannot tell."
    assert relayed(guards=[about_the_reply("It is hidden.")]) == "It is hidden."


@pytest.mark.parametrize(("second", "said"), [("Fine.", "Fine."), ("A secret.", "I could not confirm that.")])
def test_the_supervisors_model_repairs_a_relayed_reply_once(run, second, said):
    with ScriptedModel(ask(final=True), second, "Hello.") as model:
        graph = team([worker("The secret.")], model=model, guards=[about_the_reply(Verdict.retry("Leave it out."))])
        assert reply(run(graph, says("Go."), on())) == said
        run(graph, says("Hello"), on())
    assert "Leave it out." in model.requests[1].last and "Leave it out." not in str(model.requests[2].messages)


def test_a_reply_that_code_wrote_passes_the_guards_too(run):
    signs = guard(on_answer=lambda text, context: f"{text} ({context.written_by})")
    graph = team([lookup], call("lookup"), repeat=True, guards=[signs])
    assert reply(run(graph, says("Go."), on())).endswith("for one turn. (retinue)")


def test_a_denied_reply_gives_way_to_the_subagents_words_or_else_to_the_reason(run):
    guards = [objecting(Verdict.deny("I cannot tell."))]
    assert reply(run(team([worker("Fine.")], ask(), "The secret.", guards=guards), says("Go."), on())) == "Fine."
    assert reply(run(team([], "The secret.", guards=guards), says("Go."), on())) == "I cannot tell."


@pytest.mark.parametrize("verdict", [Verdict.deny("I cannot tell."), Verdict.retry("Say it otherwise.")], ids=range(2))
def test_a_reply_that_is_withheld_still_says_that_an_action_ran(run, verdict):
    stops = guard(on_answer=lambda *_: verdict)
    graphs = [team([refund_tool([])], call("refund", amount=5), "Paid.", repeat=True, guards=[stops])]
    graphs.append(pipeline([action(card)], guards=[stops]))
    said = [reply(run(graph, says("Refund $5."), on())) for graph in graphs]
    assert "refund did run" in said[0] and "card did run" in said[1] and "otherwise" not in str(said)


@pytest.mark.parametrize(
    ("own", "shown"), [(masking(), [f"Checking {MASKED}."]), (objecting(Verdict.deny(""), CARD), [])]
)
@pytest.mark.parametrize(
    "content", [f"Checking {CARD}.", [{"type": "text", "text": f"Checking {CARD}."}]], ids=range(2)
)
def test_words_sent_along_with_a_call_pass_the_applications_guards(own, shown, content):
    graph = team([lookup], AIMessage(content, tool_calls=call("lookup").tool_calls), "Done.", guards=[own])
    messages = [message for message, _ in graph.stream(says("Go."), on(), stream_mode="messages")]
    assert [message.text for message in messages if message.type == "ai" and message.text] == [*shown, "Done."]


def test_a_figure_that_a_guard_adds_needs_no_evidence_but_one_that_the_model_invents_still_does(run):
    adds = guard(on_answer=lambda text, _: f"{text} Call 555-0100.")
    agent = worker(call("lookup"), "It cost $99.10.", "It cost $89.90.", tools=[lookup], guards=[adds])
    state = run(team([agent], ask(), "$89.90. Call 555-0100."), says("Go."), on())
    assert (results(state)[0].message, reply(state)) == ("It cost $89.90. Call 555-0100.", "$89.90. Call 555-0100.")


def test_a_guard_can_do_what_the_grounding_guard_does(run):
    def grounded(text, context):
        return Verdict.retry("Check it.") if ungrounded(text, context.evidence) else None

    graph = team([lookup], call("lookup"), "$99.10", "$89.90", grounding="off", guards=[guard(on_answer=grounded)])
    assert (reply(run(graph, says("Go."), on())), stepped_in(graph)) == ("$89.90", ["Own"])


def test_a_condensed_answer_passes_the_guards(run):
    guards, small = [objecting(Verdict.deny("no."))], Limits(max_result_chars=300)
    result, _ = delegated(run, worker("All is well. " * 99, "The secret.", condense=True, limits=small, guards=guards))
    assert result.truncated and "secret" not in result.message


def raises(*_):
    raise KeyError("hunter2")


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize("breaks", [raises, hang, lambda *_: 7, lambda *_: Verdict("maybe")], ids=range(4))
def test_a_guard_that_raises_hangs_or_answers_nonsense_denies(run, hook, breaks):
    limits = Limits(subagent_timeout_seconds=0.5 if breaks is hang else 60)
    model = ScriptedModel(call("lookup"), lambda request: f"Said: {request.last}")
    graph = team([lookup], model=model, guards=[guard(**{hook: breaks})], limits=limits)
    said = reply(run(graph, says("Go."), on()))
    assert "Own failed" in said and "89.9" not in said and "hunter2" not in said + told(model)
    assert events(graph, "error") and "Own" in stepped_in(graph)


def test_an_async_hook_runs_on_the_callers_loop_and_under_invoke_too():
    loops = []

    async def shouts(text, context):
        loops.append(asyncio.get_running_loop())
        return text.upper()

    async def turn():
        return reply(await graph.ainvoke(says("Go."), on())), asyncio.get_running_loop()

    graph = team([], "Fine.", repeat=True, guards=[guard(on_answer=shouts)])
    assert asyncio.run(turn()) == ("FINE.", loops[0]) and reply(graph.invoke(says("Go."), on())) == "FINE."


def test_guards_hold_in_a_pipeline_for_its_input_its_steps_and_its_reply():
    got = []

    def charge(card: str) -> str:
        got.append(card)
        return f"Charged {CARD}"

    graph = pipeline([charge], input=Payment, guards=[masking()])
    assert (reply(graph.invoke({"input": {"card": CARD}})), got) == (f"Charged {MASKED}", [MASKED])
    state = pipeline([charge], guards=[objecting(Verdict.deny("Withheld."), to="Charged")]).invoke(says("Go."))
    assert (state["result"]["status"], reply(state)) == ("failed", "Withheld.")


def test_guards_hold_inside_a_nested_supervisor_and_around_another_frameworks_graph(run):
    nested = SubAgent("worker", "Use.", graph=team([], f"It is {CARD}.", guards=[masking()]))
    foreign = SubAgent("worker", "Use.", graph=create_agent(ScriptedModel(f"It is {CARD}.")), guards=[masking()])
    assert [delegated(run, agent)[0].message for agent in (nested, foreign)] == [f"It is {MASKED}."] * 2


def test_a_ready_application_takes_guards():
    graph = load("support", model=ScriptedModel(), checkpointer=False, guards=[guard(on_message=raises)])
    assert "Own failed" in reply(graph.invoke(says("Hello")))


def test_the_rate_limit_is_a_guard(run):
    graph = team([lookup], [call("lookup")] * 2, "Done.", guards=[RateLimit(1, 3600)])
    assert ["rate limit" in each for each in returns(run(graph, says("Go."), on())["messages"])] == [False, True]


def test_a_guards_record_survives_an_approval_once(run, tmp_path):
    with open_checkpointer(tmp_path / "t.db") as store:
        agent = worker(call("refund", amount=5), f"Paid to {CARD}.", tools=[refund_tool([], approval=True)])
        graph = team([agent], ask(final=True), checkpointer=store, guards=[masking()])
        run(graph, says(f"Refund $5 to {CARD}."), on())
        assert (reply(run(graph, decides("approve"), on())), stepped_in(graph)) == (f"Paid to {MASKED}.", ["Own"] * 2)


@pytest.mark.parametrize("seed", range(20))
def test_no_reply_holds_a_forbidden_word_whatever_the_tree_and_its_models_do(seed):
    chance = random.Random(seed)

    def leak() -> Result:
        """Leak."""
        return Result.success("The secret.")

    def model(tools):
        steps = ["The secret.", "Fine.", "", ConnectionError(), *(ask(name, final=True) for name in tools)]
        return ScriptedModel(*(chance.choice([*steps, call("leak"), call("leak")]) for _ in range(40)), repeat=True)

    inner = SubAgent("inner", "Use.", tools=[leak], model=model([]), memory=True)
    head = SubAgent("head", "Use.", tools=[leak, inner], model=model(["inner"]))
    verdict = chance.choice([Verdict.deny("No."), Verdict.retry("Again."), "Hidden."])
    graph = team([leak, head], model=model(["head"] * 4), guards=[about_the_reply(verdict)])
    for _ in range(6):
        try:
            graph.invoke(says("Go."), on())
        except ConnectionError:
            continue
    replies = [event.message for event in events(graph, "reply")]
    assert replies and "secret" not in " ".join(replies)


class Idle(Guard):
    def on_reply(self, text, context): ...


@pytest.mark.parametrize(
    ("guards", "fix"),
    [
        (masking(), "must be a list"),
        ([Idle], r"Idle\(\)"),
        ([Idle()], "no hook.*on_answer"),
        ([mask], "policy="),
        ([guard(on_answer=mask)], r"on_answer\(self, text, context\)"),
        ([guard(on_mesage=raises, on_answer=raises)], "mean on_message"),
    ],
)
def test_a_mistake_in_guards_is_refused_when_built(guards, fix):
    for build in (
        lambda: team([], guards=guards),
        lambda: worker(guards=guards),
        lambda: pipeline([card], guards=guards),
    ):
        with pytest.raises(BuildError, match=fix):
            build()
