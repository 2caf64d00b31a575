"""Render a reply as Markdown in the terminal, without hiding or changing any of its content."""

import re
from collections import Counter

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleRenderable
from rich.markdown import Markdown
from rich.text import Text

from retinue.inert import inert

# Links are not rendered, so that their targets stay visible. An entity or autolink could encode a control character.
_DISABLED_RULES = ["link", "image", "autolink", "reference", "entity"]
_DIGITS = re.compile(r"\d+")


def render_markdown(reply: str, console: Console) -> ConsoleRenderable:
    """Render the reply as Markdown, or as plain text if rendering would lose a number or truncate anything.

    That can happen because Markdown renumbers lists, shows 2*3*4 as 234, and cuts the cells of wide tables.
    """
    text = inert(reply.replace("\r\n", "\n"))
    markdown = Markdown("", code_theme="ansi_dark")
    markdown.parsed = MarkdownIt("commonmark", {"html": False}).enable("table").disable(_DISABLED_RULES).parse(text)
    for token in (child for block in markdown.parsed for child in block.children or ()):
        if token.type == "softbreak":  # Keep line breaks, because tools put one fact on each line.
            token.type = "hardbreak"
    shown = "".join(segment.text for segment in console.render(markdown))
    is_faithful = not Counter(_DIGITS.findall(text)) - Counter(_DIGITS.findall(shown))
    return markdown if is_faithful and shown.strip() and shown.count("…") == text.count("…") else Text(text)
