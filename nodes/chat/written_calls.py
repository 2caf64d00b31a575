"""Recognise a tool call that a model wrote as text, where it should have made it.

Patterns are matched and nothing is parsed, so a call is found when it is broken, cut off or still being streamed.
"""

import re
from collections.abc import Collection
from functools import lru_cache

MAKE_THE_CALL = (
    "You wrote a tool call as text, so nothing ran. Make the call through the tool-calling interface, or answer in "
    "plain words."
)

_ARGUMENTS = r"""["']?(?:arguments|args|parameters|params|input|action_input|tool_input)["']?\s*:"""
_NAMED = r"""["']?\b(?:name|tool|tool_name|function|function_name|action|recipient_name)["']?\s*:\s*["']?"""
_A_CALL = rf"""\[?\s*\{{\s*{_NAMED}[\w.-]+["']\s*,\s*["']"""
# No answer holds these, whatever tool they name: chat templates' own tokens, and a call's shape inside a tag or alone.
_WHATEVER_THE_TOOL = re.compile(
    r"(?<!`)(?:<[|｜][^<>\n]{0,12}(?:tool[_▁ ]?call|python_tag|function_call|DSML|action_start)"
    r"|\[TOOL_(?:CALLS?|REQUEST)\]"
    r"|<function=|<invoke name=|<start_function_call>|\bto=functions\.|✿FUNCTION✿|```tool_(?:code|call))"
    r"|^[ \t]*</?(?:\w+:)?(?:tool_?calls?|tool_use|function_?calls?)>"
    r"|<(?:\w+:)?(?:tools?|tool_?calls?|tool_use|function_?calls?)>\s*(?:[\[{]|\Z)"
    rf"|(?:<[\w:|-]{{1,40}}>\s*|\A\s*){_A_CALL}arguments[\"']\s*:",
    re.IGNORECASE | re.MULTILINE,
)


def is_written_call(text: str, tools: Collection[str]) -> bool:
    """`tools` are the names that the model may call. Code or JSON about anything else is a fair answer."""
    if _WHATEVER_THE_TOOL.search(text):
        return True
    return any(_call_to(name).search(text) for name in tools if name in text)


@lru_cache(maxsize=1024)
def _call_to(tool: str) -> re.Pattern[str]:
    name = rf"(?:(?:functions|tools|default_api)\.)?{re.escape(tool)}(?![a-z0-9_-])"
    opens_arguments = r"""\(\s*(?:\w+\s*=|\{)"""
    forms = [
        rf"""{_NAMED}{name}["']?\s*,?\s*(?:["']id["'][^,]{{0,80}},\s*)?(?:{_ARGUMENTS}|Action Input:)""",
        rf"""{_ARGUMENTS}[\s\S]{{0,2000}}?{_NAMED}{name}""",
        rf"""\A\W*(?:json\W*)?\{{\s*(?:{_NAMED}{name}|["']{name}["']\s*:\s*\{{)""",
        rf"""<(?:tool|function|invoke|call)\w*(?:\s+name=["']?|>\s*(?:<name>)?){name}""",
        rf"""<(?:tool_)?name>{name}</\w+>\s*<(?:arg|param)""",
        rf"""<{name}(?:>\s*[<{{]|\s+\w+=)""",
        rf"""(?:(?<![a-z0-9_.`])|^`){name}{opens_arguments}""",
        rf"""^[ \t\[`]*{name}(?:\((?:["'\d][^\n]*)?\)[ \t\]`]*$|\s*\{{\s*")""",
    ]
    return re.compile("|".join(forms), re.IGNORECASE | re.MULTILINE)
