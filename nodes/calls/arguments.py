"""Bring a call's arguments into the form in which it will run, or refuse it."""

from typing import Any

from langchain_core.messages import HumanMessage

from retinue.nodes.agents.agent import Agent
from retinue.nodes.context import RunContext
from retinue.nodes.spec.subagent import FINAL, Retired, SubAgentSpec
from retinue.nodes.spec.tool import Tool
from retinue.nodes.spec.validation import InvalidArgumentsError, parse, validate
from retinue.nodes.state import Call, Progress
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import dumps, loads_or_none


class RefusedError(Exception):
    """The text is for the calling model. `limit` names the cause in the transcript, unless a guard has done so."""

    def __init__(self, message: str, limit: str | None = "arguments") -> None:
        super().__init__(message)
        self.limit = limit


def validated(context: RunContext[Agent], call: Call, progress: Progress, handed: dict[str, Any]) -> Call:
    """The call with its arguments checked against the schema, and with those that only the engine may set removed."""
    callee = _callee(context, call)
    if why := progress["unreadable"].get(call["id"]):
        raise RefusedError(f"{call['name']} did not run. {why} Call it again.")
    hidden = context.agent.hidden_parameters(callee.signature)
    return _with_arguments(
        context, call, callee, handed | {k: v for k, v in call["arguments"].items() if k not in hidden}
    )


async def guarded_request(context: RunContext[Agent], call: Call) -> Call:
    """A sub-agent's own guards read its request in `on_message`, as the supervisor's read the user's words."""
    child = context.agent.children.get(call["name"])
    if child is None or not child.guards_by_hook["on_message"]:
        return call
    text = str(request_message(child.spec, call).text)
    ruling = await context.guards_of(child).on_message(text, by="model")
    if ruling.decision != "allow":
        denial = phrases.DENIED.say(context.turn["language"], name=call["name"], reason=ruling.reason)
        raise RefusedError(denial, limit=None)
    if ruling.text == text:
        return call
    if "answer" in call:
        return call | {"answer": ruling.text}
    changed = loads_or_none(ruling.text) if child.spec.input else {"request": ruling.text}
    if not isinstance(changed, dict):
        raise RefusedError(f"{call['name']} did not run: a guard left its arguments unreadable.")
    return _with_arguments(context, call, child.spec, changed)


def request_message(spec: SubAgentSpec, call: Call) -> HumanMessage:
    """The call as the sub-agent's model reads it."""
    if "answer" in call:
        return HumanMessage(call["answer"])
    if spec.input is None:
        request = call["arguments"]["request"]
        return HumanMessage(request if request.strip() else '""')  # Some providers refuse a blank message.
    arguments = parse(spec.input, call["arguments"])
    return HumanMessage(dumps(arguments.model_dump(mode="json", by_alias=True, exclude_none=True)))


def _callee(context: RunContext[Agent], call: Call) -> Tool | SubAgentSpec:
    offered = context.agent.offered(context.turn)
    if call["name"] not in offered:
        names = f"The tools are: {', '.join(offered)}." if offered else "You have no tools."
        raise RefusedError(f"There is no tool named {call['name']}. {names}", "unknown tool")
    if isinstance(offered[call["name"]], Retired):
        raise RefusedError(phrases.RETIRED.say(context.turn["language"], name=call["name"]), "unknown tool")
    return offered[call["name"]]


def _with_arguments(context: RunContext[Agent], call: Call, callee: Tool | SubAgentSpec, given: dict[str, Any]) -> Call:
    try:
        if isinstance(callee, Tool):
            call = {**call, "arguments": callee.validate(given)}
            return {**call, "final": True, "direct": True} if callee.return_direct else call
        final = str(given.pop(FINAL, call["final"])).lower() == "true"
        return call | {"arguments": validate(callee.signature.arguments, given), "final": final}
    except InvalidArgumentsError as error:
        cause = str(error)
        for field, source in callee.signature.handed.items():
            if field not in given and field in cause:
                needs = phrases.NEEDS_RESULT.say(context.turn["language"], name=call["name"], source=source)
                raise RefusedError(needs) from None
    except Exception as error:  # From a validator that the application wrote.
        context.record_error(error, call=call["key"])
        cause = "they could not be checked"
    raise RefusedError(f"{call['name']} did not run. Its arguments are invalid: {cause}.")
