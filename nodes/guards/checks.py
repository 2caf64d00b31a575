"""`checks=`: functions that return what is wrong with an answer, or `None`."""

from collections.abc import Callable

from langchain_core.messages import ToolMessage

from retinue.nodes.guards.base import Guard, GuardContext, Verdict
from retinue.nodes.spec.result import Result, read_result

ReplyCheck = Callable[[str, list[Result]], str | None]
ResultCheck = Callable[[Result], str | None]


class ReplyCheckGuard(Guard):
    """A supervisor's check judges its model's own words, beside the results in its window. The model gets a repair."""

    name = "check"

    def __init__(self, check: ReplyCheck) -> None:
        self._check = check

    def on_answer(self, text: str, context: GuardContext) -> Verdict | None:
        if context.written_by != "model":
            return None
        results = [read_result(message.text) for message in context.messages if isinstance(message, ToolMessage)]
        complaint = self._check(text, [result for result in results if result])
        return Verdict.retry(str(complaint)) if complaint else None


class ResultCheckGuard(Guard):
    """A sub-agent's check judges each success, whoever wrote it. A complaint fails the sub-agent."""

    name = "check"

    def __init__(self, check: ResultCheck) -> None:
        self._check = check

    def on_answer(self, text: str, context: GuardContext) -> Verdict | None:
        result = context.result or Result.success(text)
        complaint = self._check(result) if result.status == "success" else None
        return Verdict.deny(str(complaint)) if complaint else None
