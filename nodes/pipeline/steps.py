"""A pipeline's nodes. Code takes the model's place: it writes each round of calls, and `tools` does the rest."""

from collections.abc import Sequence
from typing import Any, cast

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, RemoveMessage
from langgraph.graph import END
from langgraph.types import Command

from retinue.nodes.agents.agent import Pipeline
from retinue.nodes.calls.outcomes import answer, fault
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.history.heard import unheard
from retinue.nodes.history.memory import paused_at
from retinue.nodes.history.notices import in_place_of_reply, with_notices
from retinue.nodes.history.turn_start import start_turn
from retinue.nodes.pipeline.outputs import step_result
from retinue.nodes.pipeline.state import PipelineState
from retinue.nodes.runtime.compat import unstreamed
from retinue.nodes.spec.plan import ANSWER, INPUT, REQUEST, Output, Plan, Run
from retinue.nodes.spec.result import Result, merge_results
from retinue.nodes.spec.subagent import SubAgentSpec
from retinue.nodes.spec.tool import Tool
from retinue.nodes.spec.validation import InvalidArgumentsError, parse, validate
from retinue.nodes.state import Call, State
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import digest, dumps, loads_or_none
from retinue.nodes.tools import Update, dispatch

Context = RunContext[Pipeline]


async def start(context: Context, state: PipelineState) -> Command[str]:
    """Begin a run, or go on with the one that waits for the answer to a question."""
    given = state.get("input")
    update: Update = {"messages": []}
    messages = state["messages"]
    if not context.inside:
        # The input stands in the conversation as a message. Text may also hold an input's JSON, or answer a question.
        text = given if isinstance(given, str) else dumps(given)
        needs_message = isinstance(given, str) or (given is not None and not unheard(messages, state.get("turn")))
        stand_in: list[AnyMessage] = [HumanMessage(text, id=context.step_id)] if needs_message else []
        update, messages, refusal = await start_turn(context, state | {"messages": [*messages, *stand_in]})
        update |= {"input": None, "messages": update["messages"] or stand_in}
        if refusal is not None:
            return await _end(context, update, Result.failed(refusal))
        if isinstance(given, str):
            given = None
        elif stand_in and messages[-1].text != text:  # A guard has changed it.
            given = loads_or_none(messages[-1].text) or messages[-1].text
        if given is not None:
            update["evidence"] = [*update["evidence"], figures_only(dumps(given))]

    said = str(next(message for message in reversed(messages) if isinstance(message, HumanMessage)).text)
    paused = state["memory"].get(paused_at(context.agent.path))
    if paused:
        update["memory"] = update.get("memory", {}) | {paused_at(context.agent.path): []}
        if given is None:
            return await _resume(context, update, loads_or_none(paused[0].text), said)
    try:
        return await _advance(
            context, update, Run(stage=0, outputs={INPUT: _input(context.agent.plan, given, said)}, asking={})
        )
    except InvalidArgumentsError as error:
        context.record_limit("arguments", str(error))
        return await _end(context, update, Result.failed(phrases.BAD_INPUT.say(context.turn["language"], cause=error)))


async def tools(context: Context, state: PipelineState) -> Command[str]:
    command = await dispatch(context, state, _after_round)
    # Any step's output may become a sub-agent's answer, which `check` has yet to pass.
    return unstreamed(command) if context.inside else command


def _input(plan: Plan, given: Any, said: str) -> Output:
    if plan.input is None:
        return Output(message=said, data=None)
    if given is None and not isinstance(given := loads_or_none(said), dict):
        given = {REQUEST: said} if REQUEST in plan.input.model_fields else {}
    return Output(message=said, data=parse(plan.input, given).model_dump(mode="json", by_alias=True))


async def _advance(context: Context, update: Update, run: Run, last: Result | None = None) -> Command[str]:
    """Send the first stage from `run["stage"]` on that has a step to run, or end with the last result."""
    plan = context.agent.plan
    for index, stage in enumerate(plan.stages[run["stage"] :], run["stage"]):
        try:
            names = plan.chosen(stage, run["outputs"])
        except Exception as error:
            context.record_error(error)
            failure = phrases.CONDITION_FAILED.say(context.turn["language"], name=stage.steps[0])
            return await _end(context, update, Result.failed(failure))
        if names:
            calls = {name: plan.arguments(name, run["outputs"]) for name in names}
            return _send(context, update, run | {"stage": index, "asking": {}}, calls)
    return await _end(context, update, last or Result.success())


async def _resume(context: Context, update: Update, run: Run, said: str) -> Command[str]:
    """Only the steps that asked run again."""
    if not run["asking"].keys() <= context.agent.callees.keys():  # The application changed while the run was waiting.
        retired = min(run["asking"].keys() - context.agent.callees.keys())
        return await _end(context, update, Result.failed(phrases.RETIRED.say(context.turn["language"], name=retired)))
    try:
        calls = {name: _answered(context.agent.callees[name], asked, said) for name, asked in run["asking"].items()}
    except InvalidArgumentsError as error:
        context.record_limit("arguments", f"The answer does not fit: {error}.")
        return await _pause(context, update, run)
    return _send(context, update, run, calls, said)


def _answered(callee: Tool | SubAgentSpec, asked: dict[str, Any], said: str) -> dict[str, Any]:
    """A sub-agent is told the answer. A function gets it in the parameter that it named, or in `answer`."""
    arguments: dict[str, Any] = asked["arguments"]
    if isinstance(callee, SubAgentSpec):
        return arguments
    parameters = callee.signature.parameters
    if target := next((name for name in (*asked["missing"], ANSWER) if name in parameters), None):
        return validate(callee.signature.arguments, arguments | {target: said.strip()})
    return arguments | ({REQUEST: f"{arguments[REQUEST]}\n{said}"} if REQUEST in arguments else {})


def _send(
    context: Context, update: Update, run: Run, calls: dict[str, dict[str, Any]], said: str | None = None
) -> Command[str]:
    asked = AIMessage(
        "",
        id=digest("stage", context.step_id),
        tool_calls=[
            {"id": digest(context.step_id, name), "name": name, "args": given} for name, given in calls.items()
        ],
        additional_kwargs={} if said is None else {ANSWER: said},
    )
    return Command(update=update | {"run": run, "messages": [*update["messages"], asked]}, goto="tools")


async def _after_round(context: Context, state: State, calls: Sequence[Call], update: Update) -> Command[str]:
    run = cast(PipelineState, state)["run"]
    assert run
    if not context.inside:  # No model reads the steps, so the conversation holds only what was said.
        update["messages"] = [RemoveMessage(state["messages"][-1].id or "")]
    results = {call["name"]: step_result(context, call) for call in calls}
    if failures := [result for result in results.values() if result.status == "failed"]:
        broke = any(call["outcome"]["kind"] in ("fault", "halt") for call in calls)
        return await _end(context, update, merge_results(failures), broke=broke)
    asking = {
        call["name"]: {"arguments": call["arguments"], "question": result.message, "missing": _missing(result)}
        for call in calls
        if (result := results[call["name"]]).status == "needs_more_input"
    }
    outputs = run["outputs"] | {
        name: Output(message=result.message, data=result.data) for name, result in results.items() if name not in asking
    }
    if asking:
        return await _pause(context, update, Run(stage=run["stage"], outputs=outputs, asking=asking))
    return await _advance(
        context, update, Run(stage=run["stage"] + 1, outputs=outputs, asking={}), _latest(context, run, outputs)
    )


def _latest(context: Context, run: Run, outputs: dict[str, Output]) -> Result | None:
    """The output of the last stage that gave any."""
    for stage in reversed(context.agent.plan.stages[: run["stage"] + 1]):
        ran = [outputs[name] for name in (*stage.steps, *stage.otherwise) if name in outputs]
        if given := [Result.success(**each) for each in ran if each["message"] or each["data"] is not None]:
            return merge_results(given)
    return None


def _missing(result: Result) -> list[str]:
    return list(result.data.get("missing", ())) if isinstance(result.data, dict) else []


async def _pause(context: Context, update: Update, run: Run) -> Command[str]:
    update["memory"] = update.get("memory", {}) | {paused_at(context.agent.path): [AIMessage(dumps(run))]}
    return await _end(context, update, Result.ask("\n\n".join(asked["question"] for asked in run["asking"].values())))


async def _end(context: Context, update: Update, result: Result, *, broke: bool = False) -> Command[str]:
    update["run"] = None
    language = context.turn["language"]
    if not result.message and result.data is None:
        result = result.model_copy(update={"message": phrases.FINISHED.say(language)})
    if context.inside:
        draft = fault(result.message, result.data) if broke else answer(result)
        return Command(update=update | {"draft": draft}, goto="check")

    draft_text = result.message or (result.data if isinstance(result.data, str) else dumps(result.data))
    ruling = await context.guards.on_answer(result if result.message else draft_text, "tool", [], update["progress"])
    text, result = ruling.text, ruling.result or result
    if ruling.decision != "allow":
        text = await in_place_of_reply(context, ruling)
        result = Result.failed(text)
    if update["progress"]["incomplete"]:
        text, result = f"{text}\n\n{phrases.INCOMPLETE.say(language)}", result.model_copy(update={"truncated": True})
    text = await with_notices(context, text, update["progress"])
    context.record("reply", text, data={"checked": False})
    ending = {"result": loads_or_none(result.to_json()), "messages": [*update["messages"], AIMessage(text)]}
    return Command(update=update | ending, goto=END)
