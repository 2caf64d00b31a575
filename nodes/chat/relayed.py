"""A relayed message stands twice in the history, as a result and as the reply. A language model is sent it once."""

from collections.abc import Sequence
from functools import lru_cache

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from retinue.nodes.spec.result import read_result
from retinue.nodes.text.plain_json import dumps

SEE_REPLY = "(see reply)"
WORTH_REPLACING_CHARS = 80


def without_repeats(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    sent, reply = [*messages], None
    for index in reversed(range(len(sent))):
        message = sent[index]
        if not isinstance(message, ToolMessage):
            reply = message.content if isinstance(message, AIMessage) and not message.tool_calls else None
        elif isinstance(reply, str) and isinstance(message.content, str):
            said, shorter = _parts(message.content)
            if shorter and said in reply:
                sent[index] = message.model_copy(update={"content": shorter})
    return sent


@lru_cache(maxsize=1024)
def _parts(content: str) -> tuple[str, str | None]:
    """A success's message, and the result without it."""
    result = read_result(content)
    if not result or result.status != "success" or result.truncated or len(result.message) < WORTH_REPLACING_CHARS:
        return "", None
    data = {} if result.data is None else {"data": result.data}
    return result.message, dumps({"status": result.status, **data, "message": SEE_REPLY})
