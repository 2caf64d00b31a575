"""Read Markdown, text, HTML, PDF and DOCX files into passages."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import chardet
from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import PreformattedString
from markdown_it import MarkdownIt

from retinue.graphs.research.flaws import Flaw as Flaw
from retinue.graphs.research.flaws import SkippedError, bounded
from retinue.graphs.research.passages import Block, Passage, paragraph_block, passages_of, plain_blocks, table_blocks

MAX_FILE_BYTES = 50_000_000


_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252"]
_UNSHOWN = {"script", "style", "nav", "noscript", "template", "svg", "title"}
_INLINE = {"a", "abbr", "b", "cite", "code", "del", "em", "font", "i", "ins", "mark", "s", "small", "span", "strong"}
_INLINE |= {"sub", "sup", "time", "u"}
_RAISED = str.maketrans("23", "²³")

logger = logging.getLogger("retinue")


def read_document(path: Path, name: str) -> tuple[list[Passage], Flaw | None]:
    """What can be read of a file, and what kept the rest from being read."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        return [], "unsupported"
    blocks: list[Block] = []
    flaw: Flaw | None = None
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SkippedError("too large")
        for block in reader(path):
            blocks.append(block)  # One at a time: a reader may give up after its readable part.
    except SkippedError as skipped:
        flaw = skipped.flaw
    except PermissionError:
        return [], "unreadable"
    except Exception:  # The parsers raise every kind of error on a broken file.
        logger.info("%s cannot be read", name, exc_info=True)
        return [], "damaged"
    passages = passages_of(name, blocks)
    return passages, flaw or (None if passages else "empty")


def _decoded(path: Path) -> str:
    raw = path.read_bytes()
    encoding = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=MAX_FILE_BYTES, compat_names=False)
    if encoding["encoding"] is None:
        raise SkippedError("damaged")
    return bounded(raw.decode(encoding["encoding"]))


def _text(path: Path) -> Iterator[Block]:
    return plain_blocks([(None, _decoded(path))])


def _markdown(path: Path) -> Iterator[Block]:
    body = re.sub(r"\A---\r?\n\w+:.*?\n---\r?\n", "", _decoded(path), count=1, flags=re.DOTALL)
    return _markup(MarkdownIt().enable("table").render(body.replace("\0", "")))


def _html(path: Path) -> Iterator[Block]:
    return _markup(_decoded(path))


def _markup(html: str) -> Iterator[Block]:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(html, "lxml")
    for raised in page.find_all("sup"):  # A footnote's mark must not join the figure before it.
        is_power = raised.get_text() in ("2", "3") and re.search(r"(?<![a-z])[ck]?m$", str(raised.previous_sibling))
        raised.string = raised.get_text().translate(_RAISED) if is_power or raised.get_text().isalpha() else ""
    if page.title:
        yield Block(page.title.get_text(), 1)
    yield from _blocks_in(page)


def _blocks_in(element: Tag) -> Iterator[Block]:
    text = ""
    for child in element.children:
        if not isinstance(child, Tag):
            text += "" if isinstance(child, PreformattedString) else str(child)  # Comments and declarations.
        elif child.name in _UNSHOWN or child.has_attr("hidden"):
            continue
        elif child.name in _INLINE:
            text += child.get_text()
        else:
            yield Block(text)
            text = ""
            if re.fullmatch(r"h[1-6]", child.name):
                yield Block(child.get_text(), int(child.name[1]) + 1)
            elif child.name == "table" and not child.find(["table", "h1", "h2", "h3"]):
                rows = [row.find_all(["th", "td"]) for row in child.find_all("tr")]
                yield from table_blocks([[cell.get_text(" ") for cell in row] for row in rows])
            else:
                yield from _blocks_in(child)
    bold = element.find(["b", "strong"], recursive=False) if element.name == "p" else None
    yield paragraph_block(text, is_bold=bool(bold and bold.get_text() == text.strip()))


def _document(path: Path) -> Iterator[Block]:
    try:  # Help pages are read without the extra [research], which these two kinds need.
        from retinue.graphs.research.pdf_and_word import read_docx, read_pdf
    except ModuleNotFoundError:
        raise SkippedError("unsupported") from None
    return read_pdf(path) if path.suffix.lower() == ".pdf" else read_docx(path)


_READERS: dict[str, Callable[[Path], Iterator[Block]]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _text,
    ".html": _html,
    ".htm": _html,
    ".pdf": _document,
    ".docx": _document,
}
