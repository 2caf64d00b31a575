"""Read a step's outcome as the output that later steps get."""

from retinue.nodes.agents.agent import Pipeline
from retinue.nodes.calls.outcomes import result_in
from retinue.nodes.context import RunContext
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.tool import LangChainTool
from retinue.nodes.state import Call
from retinue.nodes.text import phrases
from retinue.nodes.text.plain_json import loads_or_none


def step_result(context: RunContext[Pipeline], call: Call) -> Result:
    """A function's plain return counts as a success, and must be of the type that it declared."""
    language, name, plan = context.turn["language"], call["name"], context.agent.plan
    if result := result_in(call["outcome"]):
        value = result.message if plan.types[name] is str else result.data
    else:
        content, is_text = call["outcome"]["content"], _is_text(context.agent, call)
        if call["outcome"]["kind"] != "value":
            return Result.failed(content)
        value = content if is_text else loads_or_none(content)
        words = value if isinstance(value, str) and (plan.types[name] is str or is_text) else ""
        result = Result.success(words, None if plan.types[name] is str else value)
    if result.status == "success" and (mismatch := plan.mismatch(name, value)):
        context.record_limit("output", f"{name}: {mismatch}", call=call["key"])
        return Result.failed(phrases.BAD_ANSWER.say(language, name=name, cause=mismatch))
    return result


def _is_text(pipeline: Pipeline, call: Call) -> bool:
    """A LangChain tool's return always arrives as text, and an old thread lacks `is_text`. The content decides then."""
    outcome, name = call["outcome"], call["name"]
    if "is_text" in outcome and not isinstance(pipeline.callees.get(name), LangChainTool):
        return outcome["is_text"]
    is_json = loads_or_none(outcome["content"]) is not None or outcome["content"] == "null"
    return pipeline.plan.types[name] is str or not is_json
