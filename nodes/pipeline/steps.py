"""A pipeline's nodes. Code takes the model's place: it writes each round of calls, and `tools` does the rest."""

from collections.abc import Sequence
from typing import Any, cast

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, RemoveMessage
from langgraph.graph import END
from langgraph.types import Command

from retinue.nodes.calls.outcomes import answer, fault, result_in
from retinue.nodes.context import RunContext
from retinue.nodes.grounding.check import figures_only
from retinue.nodes.history.turn_start import refusal_of_length, start_turn, unheard
from retinue.nodes.runtime.compat import unstreamed
from retinue.nodes.spec.plan import ANSWER, INPUT, REQUEST, Output, Plan, Run
from retinue.nodes.spec.result import Result, merge_results
from retinue.nodes.spec.subagent import SubAgentSpec
from retinue.nodes.spec.tool import LangChainTool, Tool
from retinue.nodes.spec.validation import InvalidArgumentsError, parse, validate
from retinue.nodes.state import Call, PipelineState, State, paused_at
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import digest, dumps, loads_or_none
from retinue.nodes.tools import dispatch


async def start(context: RunContext, state: PipelineState) -> Command[str]:
    given = state.get("input")
    update: dict[str, Any] = {"messages": []}
    messages = state["messages"]
    if context.agent.declared is None:
        stand_in: list[AnyMessage] = []
        if isinstance(given, str):  # Text is a message, so it may also hold an input's JSON or answer a question.
            stand_in, given = [HumanMessage(given, id=context.id)], None
        elif given is not None and not unheard(messages, state.get("turn")):
            stand_in = [HumanMessage(dumps(given), id=context.id)]
        update, messages, too_long = await start_turn(context, state | {"messages": [*messages, *stand_in]})
        update |= {"input": None, "messages": update["messages"] or stand_in}
        if too_long:
            return _end(context, update, Result.failed(refusal_of_length(context, too_long)))
        if given is not None:
            update["evidence"] = [*update["evidence"], figures_only(dumps(given))]

    said = str(next(message for message in reversed(messages) if isinstance(message, HumanMessage)).text)
    paused = state["memory"].get(paused_at(context.agent.path))
    if paused:
        update["memory"] = update.get("memory", {}) | {paused_at(context.agent.path): []}
        if given is None:
            return _resume(context, update, loads_or_none(paused[0].text), said)
    try:
        return _advance(context, update, Run(stage=0, outputs={INPUT: _input(_plan(context), given, said)}, asking={}))
    except InvalidArgumentsError as error:
        context.record_guard("arguments", str(error))
        return _end(context, update, Result.failed(phrases.BAD_INPUT.say(context.turn["language"], cause=error)))


async def tools(context: RunContext, state: PipelineState) -> Command[str]:
    command = await dispatch(context, state, _close_round)
    # Any step's output may become a sub-agent's answer, which `check` has yet to pass.
    return unstreamed(command) if context.agent.declared else command


def _plan(context: RunContext) -> Plan:
    assert context.agent.plan
    return context.agent.plan


def _input(plan: Plan, given: Any, said: str) -> Output:
    if plan.input is None:
        return Output(message=said, data=None)
    if given is None and not isinstance(given := loads_or_none(said), dict):
        given = {REQUEST: said} if REQUEST in plan.input.model_fields else {}
    return Output(message=said, data=parse(plan.input, given).model_dump(mode="json", by_alias=True))


def _advance(context: RunContext, update: dict[str, Any], run: Run, last: Result | None = None) -> Command[str]:
    """Send the first stage from `run["stage"]` on that has a step to run, or end with the last result."""
    plan = _plan(context)
    for index, stage in enumerate(plan.stages[run["stage"] :], run["stage"]):
        try:
            names = plan.chosen(stage, run["outputs"])
        except Exception as error:
            context.record_error(error)
            failure = phrases.CONDITION_FAILED.say(context.turn["language"], name=stage.steps[0])
            return _end(context, update, Result.failed(failure))
        if names:
            calls = {name: plan.arguments(name, run["outputs"]) for name in names}
            return _send(context, update, run | {"stage": index, "asking": {}}, calls)
    return _end(context, update, last or Result.success())


def _resume(context: RunContext, update: dict[str, Any], run: Run, said: str) -> Command[str]:
    """Only the steps that asked run again."""
    if not run["asking"].keys() <= context.agent.callees.keys():  # The application changed while the run was waiting.
        retired = min(run["asking"].keys() - context.agent.callees.keys())
        return _end(context, update, Result.failed(phrases.RETIRED.say(context.turn["language"], name=retired)))
    try:
        calls = {name: _answered(context.agent.callees[name], asked, said) for name, asked in run["asking"].items()}
    except InvalidArgumentsError as error:
        context.record_guard("arguments", f"The answer does not validate: {error}.")
        return _pause(context, update, run)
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
    context: RunContext, update: dict[str, Any], run: Run, calls: dict[str, dict[str, Any]], said: str | None = None
) -> Command[str]:
    asked = AIMessage(
        "",
        id=digest("stage", context.id),
        tool_calls=[{"id": digest(context.id, name), "name": name, "args": given} for name, given in calls.items()],
        additional_kwargs={} if said is None else {ANSWER: said},
    )
    return Command(update=update | {"run": run, "messages": [*update["messages"], asked]}, goto="tools")


def _close_round(context: RunContext, state: State, calls: Sequence[Call], update: dict[str, Any]) -> Command[str]:
    run = cast(PipelineState, state)["run"]
    assert run
    if context.agent.declared is None:  # No model reads the steps, so the conversation holds only what was said.
        update["messages"] = [RemoveMessage(state["messages"][-1].id or "")]
    results = {call["name"]: _result(context, call) for call in calls}
    if failures := [result for result in results.values() if result.status == "failed"]:
        broke = any(call["outcome"]["kind"] in ("fault", "halt") for call in calls)
        return _end(context, update, merge_results(failures), broke=broke)
    asking = {
        call["name"]: {"arguments": call["arguments"], "question": result.message, "missing": _missing(result)}
        for call in calls
        if (result := results[call["name"]]).status == "needs_more_input"
    }
    outputs = run["outputs"] | {
        name: Output(message=result.message, data=result.data) for name, result in results.items() if name not in asking
    }
    if asking:
        return _pause(context, update, Run(stage=run["stage"], outputs=outputs, asking=asking))
    return _advance(
        context, update, Run(stage=run["stage"] + 1, outputs=outputs, asking={}), _latest(context, run, outputs)
    )


def _latest(context: RunContext, run: Run, outputs: dict[str, Output]) -> Result | None:
    """The output of the last stage that gave any."""
    for stage in reversed(_plan(context).stages[: run["stage"] + 1]):
        ran = [outputs[name] for name in (*stage.steps, *stage.otherwise) if name in outputs]
        if given := [Result.success(**each) for each in ran if each["message"] or each["data"] is not None]:
            return merge_results(given)
    return None


def _result(context: RunContext, call: Call) -> Result:
    """A function's plain return counts as a success, and must be of the type that it declared."""
    language, name, plan = context.turn["language"], call["name"], _plan(context)
    if call["outcome"]["kind"] == "value":
        value = _value(context, call)
        words = value if isinstance(value, str) and (plan.types[name] is str or _is_text(context, call)) else ""
        result = Result.success(words, None if plan.types[name] is str else value)
    else:
        result = result_in(call["outcome"]) or Result.failed(phrases.ACTION_UNSUPPORTED.say(language, name=name))
        value = result.message if plan.types[name] is str else result.data
    if result.status == "success" and (misfit := plan.misfit(name, value)):
        context.record_guard("output", f"{name}: {misfit}", call=call["key"])
        return Result.failed(phrases.BAD_ANSWER.say(language, name=name, cause=misfit))
    return result


def _value(context: RunContext, call: Call) -> Any:
    content = call["outcome"]["content"]
    return content if _is_text(context, call) else loads_or_none(content)


def _is_text(context: RunContext, call: Call) -> bool:
    """LangChain turns all that a tool returns into text, so there, as in an older thread, the content must tell."""
    outcome, name = call["outcome"], call["name"]
    if "is_text" in outcome and not isinstance(context.agent.callees.get(name), LangChainTool):
        return outcome["is_text"]
    return _plan(context).types[name] is str or (
        loads_or_none(outcome["content"]) is None and outcome["content"] != "null"
    )


def _missing(result: Result) -> list[str]:
    return list(result.data.get("missing", ())) if isinstance(result.data, dict) else []


def _pause(context: RunContext, update: dict[str, Any], run: Run) -> Command[str]:
    update["memory"] = update.get("memory", {}) | {paused_at(context.agent.path): [AIMessage(dumps(run))]}
    return _end(context, update, Result.ask("\n\n".join(asked["question"] for asked in run["asking"].values())))


def _end(context: RunContext, update: dict[str, Any], result: Result, *, broke: bool = False) -> Command[str]:
    update["run"] = None
    language = context.turn["language"]
    if not result.message and result.data is None:
        result = result.model_copy(update={"message": phrases.FINISHED.say(language)})
    if context.agent.declared:
        draft = fault(result.message, result.data) if broke else answer(result)
        return Command(update=update | {"draft": draft}, goto="check")
    text = result.message or (result.data if isinstance(result.data, str) else dumps(result.data))
    if update["progress"]["incomplete"]:
        text, result = f"{text}\n\n{phrases.INCOMPLETE.say(language)}", result.model_copy(update={"truncated": True})
    context.record("reply", text, data={"checked": False})
    ending = {"result": loads_or_none(result.to_json()), "messages": [*update["messages"], AIMessage(text)]}
    return Command(update=update | ending, goto=END)
