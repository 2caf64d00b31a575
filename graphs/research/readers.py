"""Read Markdown, text, HTML, PDF and DOCX files into passages."""

import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from retinue.graphs.decoding import decode
from retinue.graphs.research.flaws import Flaw as Flaw
from retinue.graphs.research.flaws import SkippedError, bounded
from retinue.graphs.research.markup import html_blocks
from retinue.graphs.research.passages import Block, Passage, passages_of, plain_blocks

MAX_FILE_BYTES = 50_000_000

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
    return bounded(decode(path.read_bytes()))


def _text(path: Path) -> Iterator[Block]:
    return plain_blocks([(None, _decoded(path))])


def _markdown(path: Path) -> Iterator[Block]:
    body = re.sub(r"\A---\r?\n\w+:.*?\n---\r?\n", "", _decoded(path), count=1, flags=re.DOTALL)
    return html_blocks(MarkdownIt().enable("table").render(body.replace("\0", "").replace("\xa0", " ")))


def _html(path: Path) -> Iterator[Block]:
    return html_blocks(_decoded(path))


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
