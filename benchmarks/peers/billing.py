"""The tokens that OpenAI would bill for a request, with its prompt cache as documented for models before GPT-5.6.

The provider does not publish how it lays out a prompt. This follows its open models: tools come first, as TypeScript
types, and each message has a role and three tokens around it.
"""

import json
from collections.abc import Callable, Sequence

from benchmarks.peers.script import text_of

PRICED_MODEL = "gpt-5.4-mini"
CACHE_MINIMUM, CACHE_STEP = 1_024, 128
START, BODY, END = -1, -2, -3

Encode = Callable[[str], list]


class PromptCache:
    """One for all of a contender's conversations. Nothing expires, as at a desk that is never idle for long."""

    def __init__(self):
        self._blocks = {}

    def read(self, tokens: Sequence) -> int:
        """How many of the tokens open a prompt that was sent before. The prompt is then cached too."""
        blocks, cached = self._blocks, 0
        for end in range(CACHE_STEP, len(tokens) + 1, CACHE_STEP):
            block = tuple(tokens[end - CACHE_STEP : end])
            cached = end if block in blocks else cached
            blocks = blocks.setdefault(block, {})
        return cached


def _type(schema: dict) -> str:
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "items" in schema:
        return f"{_type(schema['items'])}[]"
    if "properties" not in schema:
        return schema.get("type", "any") if isinstance(schema.get("type", ""), str) else " | ".join(schema["type"])
    required = schema.get("required", ())
    fields = (
        f"{_comment(field)}{name}{'' if name in required else '?'}: {_type(field)},\n"
        for name, field in schema["properties"].items()
    )
    return f"{{\n{''.join(fields)}}}"


def _comment(schema: dict) -> str:
    """White space is evened out, since frameworks differ in what they keep of a docstring's."""
    return f"// {' '.join(schema['description'].split())}\n" if schema.get("description") else ""


def tools_as_text(tools: list[dict]) -> str:
    functions = [tool["function"] for tool in tools]
    types = (
        f"{_comment(each)}type {each['name']} = (_: {_type(each['parameters'])}) => any;\n\n" for each in functions
    )
    return f"# Tools\n\n## functions\n\nnamespace functions {{\n\n{''.join(types)}}} // namespace functions"


def _framed(role: str, text: str, encode: Encode) -> list:
    return [START, *encode(role), BODY, *encode(text), END]


def message_tokens(message: dict, encode: Encode) -> list:
    """A call's id is not shown to the model, and costs nothing."""
    calls = [call["function"] for call in message.get("tool_calls") or ()]
    parts = [(message["role"], text_of(message))] if text_of(message) or not calls else []
    parts += [(f"assistant to=functions.{call['name']}", call["arguments"]) for call in calls]
    return [token for role, text in parts for token in _framed(role, text, encode)]


def prompt_tokens(request: dict, encode: Encode) -> list:
    tools = _framed("system", tools_as_text(request["tools"]), encode) if request.get("tools") else []
    messages = [token for message in request["messages"] for token in message_tokens(message, encode)]
    return [*tools, *messages, START, *encode("assistant")]


def written_tokens(message: dict, encode: Encode) -> int:
    """The prompt has already opened the model's message."""
    return len(message_tokens(message, encode)) - len([START, *encode("assistant")])


def billed(request: dict, written: dict, cache: PromptCache, encode: Encode) -> dict[str, int]:
    """`input` includes `cached`. `repeated` is what a cache with no minimum would serve."""
    prompt = prompt_tokens(request, encode)
    repeated = cache.read(prompt)
    cached = repeated if repeated >= CACHE_MINIMUM else 0
    return {"input": len(prompt), "cached": cached, "repeated": repeated, "output": written_tokens(written, encode)}


def dollars(tokens: dict[str, int]) -> float:
    from genai_prices import Usage, calc_price  # The server's environment lacks it.

    usage = Usage(input_tokens=tokens["input"], cache_read_tokens=tokens["cached"], output_tokens=tokens["output"])
    return float(calc_price(usage, PRICED_MODEL, provider_id="openai").total_price)
