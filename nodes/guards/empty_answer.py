"""A sub-agent's answer must say something: not nothing, not too little, not markup, and not a stock refusal."""

import re
from collections.abc import Collection, Sequence

from langchain_core.messages import AnyMessage

from retinue.nodes.chat import prompts
from retinue.nodes.chat.written_calls import MAKE_THE_CALL, is_written_call
from retinue.nodes.guards.base import Guard, GuardContext, Verdict
from retinue.nodes.spec.result import CANCELLED, Result, read_result
from retinue.nodes.text import phrases
from retinue.nodes.text.phrases import Phrase
from retinue.nodes.text.plain_json import dumps

# A refusal names nothing of the task. "I can't find order 1234" and "无法完成退款，因为尚未发货" are answers.
_REFUSAL_IN_ENGLISH = r"""
    (?:(?:(?:i'm|i\ am)\ )?(?:(?:so|very|really|terribly)\ )?(?:sorry|afraid)\W+|i\ apologi[sz]e\W+|unfortunately\W+
       |(?:my\ )?apologies\W+|as\ an\ ai(?:\ \w+){0,2}\W+|but\W+)*
    (?:i\ (?:can't|cannot|can\ not|won't|will\ not|must\ decline\ to)|(?:i'm|i\ am|i\ was)\ (?:unable|not\ able)\ to
       |i\ (?:won't|will\ not)\ be\ able\ to)
    \ (?:help|assist|comply|do|complete|fulfil+|answer|provide|process|handle|perform|continue|proceed)
    (?:\ (?:you|with|that|this|it|your|the|such|a|an|any|request|task|question|information|assistance|help|answer
       |at|time|right|now|moment|kind|of|type))*
"""
_REFUSAL_IN_CHINESE = r"""
    (?:(?:非常|十分|实在|很)?(?:抱歉|对不起|不好意思|遗憾)\W*|作为[^，。,]{1,16}\W+|但是?)*
    我?(?:目前|暂时|现在)?(?:无法|不能|没法|没有办法|没办法)(?:为[你您]|帮助?[你您])?
    (?:完成|回答|处理|协助|帮助|帮|提供|满足|执行|做到|继续)
    (?:[你您]的?|这个|这项|这一|这类|这方面的|此|该|相关|请求|任务|问题|要求|操作|帮助|信息|内容)*
"""
_NO_REASON_FOLLOWS = r"\s*(?:[.!。！]|$|[,，;；]\s*(?:please|sorry|请|建议|抱歉))"
_REFUSAL = re.compile(rf"(?:{_REFUSAL_IN_ENGLISH}|{_REFUSAL_IN_CHINESE}){_NO_REASON_FOLLOWS}", re.VERBOSE)
_LONGEST_REFUSAL = 240
_MARKUP = re.compile(r"^[ \t]*</?tool_response>", re.MULTILINE)


class EmptyAnswer(Guard):
    name = "answer"
    inline = True
    by_sentence = True

    def __init__(self, min_length: int, tools: Collection[str] = ()) -> None:
        self._min_length, self._tools = min_length, tools

    def on_answer(self, text: str, context: GuardContext) -> Verdict | None:
        result, language = context.result or Result.success(text), context.caller.language
        by_model = context.written_by == "model"
        # Where a typed answer is due, a bare JSON object has been read as its data.
        written = text or (dumps(result.data) if self._tools else "")
        if by_model and is_written_call(written, self._tools):
            return Verdict.retry(MAKE_THE_CALL, otherwise=phrases.MARKUP.say(language))
        if flaw := phrases.MARKUP if by_model and is_markup(text) else _flaw(result, self._min_length):
            return Verdict.deny(flaw.say(language))
        if by_model and _is_a_cancellation(result, context.messages):
            return Verdict.retry(prompts.STALE, otherwise=phrases.STALE.say(language))
        return None


def is_stock_refusal(message: str) -> bool:
    text = " ".join(message.lower().replace("’", "'").split())
    return len(text) <= _LONGEST_REFUSAL and not re.search(r"\d", text) and bool(_REFUSAL.match(text))


def is_markup(message: str) -> bool:
    """A chat template's own tags around a tool's result, copied or made up."""
    return bool(_MARKUP.search(message))


def _is_a_cancellation(result: Result, messages: Sequence[AnyMessage]) -> bool:
    """Only the engine cancels, so a model has copied this from its memory, as JSON or in words."""
    remembered = (read_result(each.text) for each in messages if CANCELLED["outcome"] in each.text)
    return result.data == CANCELLED or any(
        each and each.data == CANCELLED and each.message == result.message.strip() for each in remembered
    )


def _flaw(result: Result, min_length: int) -> Phrase | None:
    """Why the result is no answer, if it is none."""
    message = result.message.strip()
    if not message and (result.data in (None, "", [], {}) or result.status == "needs_more_input"):
        return phrases.EMPTY
    if result.status != "success":
        return None
    if is_stock_refusal(message):
        return phrases.STOCK_REFUSAL
    return phrases.TOO_SHORT if len(message) < min_length else None
