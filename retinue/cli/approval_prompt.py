"""Format the actions that wait for the user's approval, as plain text or as a terminal panel."""

from collections.abc import Sequence
from typing import Any

from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from retinue.inert import inert, inert_line
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase
from retinue.nodes.text.plain_json import dumps

QUESTION = Phrase("Approve? (yes / no)", "是否批准？（确认 / 取消）")
_HEADING = Phrase("This needs your approval:", "以下操作需要您确认：")


def as_text(actions: Sequence[dict[str, Any]], language: Language) -> str:
    # Each action is kept to one line, so that a newline in an argument cannot fake another action.
    listed = [f"- {' '.join(_describe(action).split())}" for action in actions]
    return "\n".join([_HEADING.say(language), *listed, QUESTION.say(language)])


def as_panel(actions: Sequence[dict[str, Any]], language: Language) -> Panel:
    """Draw the actions as a numbered list in a box.

    The text is not rendered as Markdown, which could hide part of it. The numbers have a column of their own, so that
    text in an argument cannot fake another action.
    """
    listed = Table.grid(padding=(0, 1))
    listed.add_column(style="bold yellow")
    listed.add_column(overflow="fold")
    for number, action in enumerate(actions, 1):
        listed.add_row(f"{number}.", Text(inert(_describe(action))))
    title = _HEADING.say(language).rstrip(":：")
    return Panel.fit(listed, title=title, title_align="left", border_style="yellow")


def _describe(action: dict[str, Any]) -> str:
    """The action's description, made readable.

    An action without a preview is described by its name and JSON arguments. Those are split into one argument per line.
    """
    description, call = str(action["description"]), f"{action['name']} {dumps(action['args'])}"
    if not description.startswith(call):
        return description
    arguments = [f"\n  {inert_line(name)}: {dumps(value)}" for name, value in action["args"].items()]
    return "".join([action["name"], *arguments, description.removeprefix(call)])
