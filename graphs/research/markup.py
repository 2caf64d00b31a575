"""An HTML page's headings, paragraphs and tables, without its menus and footer."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import PreformattedString

from retinue.graphs.research.faq import is_question
from retinue.graphs.research.passages import QUESTION_LEVEL, Block, paragraph_block, table_blocks

_UNSHOWN = (
    "script, style, nav, noscript, template, svg, title, select, [role=navigation], [role=banner], [role=contentinfo], "
    ":is(footer, #footer, .footer, .site-footer):not(main *, article *, blockquote *), header:not(:has(h1, h2, h3, h4))"
    ":not(main *, article *, section *), [hidden]:not([role=region], [role=tabpanel], [aria-labelledby], button ~ *)"
)
"""A hidden panel of an accordion is kept: a reader sees it after a click."""
_INLINE = {"a", "abbr", "b", "cite", "code", "del", "em", "font", "i", "ins", "mark", "s", "small", "span", "strong"}
_INLINE |= {"sub", "sup", "time", "u"}
_RAISED = str.maketrans("23", "²³")


def html_blocks(html: str) -> Iterator[Block]:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(html, "lxml")
    for raised in page.find_all("sup"):  # A footnote's mark must not join the figure before it.
        is_power = raised.get_text() in ("2", "3") and re.search(r"(?<![a-z])[ck]?m$", str(raised.previous_sibling))
        raised.string = raised.get_text().translate(_RAISED) if is_power or raised.get_text().isalpha() else ""
    if page.title:
        yield Block(page.title.get_text(), 1)
    for unshown in page.select(_UNSHOWN):
        unshown.extract()
    yield from _blocks_in(page)


def _blocks_in(element: Tag) -> Iterator[Block]:
    run: list[Tag | str] = []
    for child in element.children:
        if not isinstance(child, Tag):
            run += [] if isinstance(child, PreformattedString) else [str(child)]  # Comments and declarations.
        elif child.name in _INLINE and not child.find(["p", "div", "br"]):
            run.append(child)
        else:
            yield from _paragraph(run, element)
            run = []
            if re.fullmatch(r"h[1-6]", child.name):
                yield Block(child.get_text(), int(child.name[1]) + 1)
            elif child.css.match("summary, dt:not(:has(a[href])), button[aria-expanded]"):
                yield Block(child.get_text(), QUESTION_LEVEL)
            elif child.name == "table" and not child.find(["table", "h1", "h2", "h3"]):
                rows = [row.find_all(["th", "td"]) for row in child.find_all("tr")]
                yield from table_blocks([[cell.get_text(" ") for cell in row] for row in rows])
            elif child.name != "button" or is_question(child.get_text().strip()):
                yield from _blocks_in(child)
    yield from _paragraph(run, element)


def _paragraph(run: list[Tag | str], parent: Tag) -> Iterator[Block]:
    texts = [each if isinstance(each, str) else each.get_text() for each in run]
    worded = [number for number, text in enumerate(texts) if any(map(str.isalnum, text))]
    is_menu = all(_leads_within_site(run[number]) for number in worded) and not is_question("".join(texts).strip())
    if is_menu or not worded:
        return
    first = run[worded[0]]
    lead, rest = "".join(texts[: worded[0] + 1]), "".join(texts[worded[0] + 1 :])
    is_bold = isinstance(first, Tag) and first.name in ("b", "strong")
    if is_bold and len(worded) > 1 and (is_question(lead.strip()) or rest.lstrip(" ").startswith("\n")):
        yield from (paragraph_block(lead, is_bold=True), Block(rest))
    else:
        is_item = parent.name == "li" and not parent.find(["p", "ul", "ol", "br"])
        yield Block(lead + rest) if is_item else paragraph_block(lead + rest, is_bold=is_bold and len(worded) == 1)


def _leads_within_site(part: Tag | str) -> bool:
    """A line of nothing but such links is a menu or a table of contents."""
    if isinstance(part, str) or not (link := part if part.name == "a" else part.a):
        return False
    return link.get_text() == part.get_text() and not re.match("$|https?:|mailto:|tel:", str(link.get("href", "")))
