"""Read PDF and DOCX files. Only these need the extra [research]."""

import logging
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import docx
import pypdf
from docx.table import Table

from retinue.graphs.research.flaws import MAX_TEXT_CHARS, SkippedError, bounded
from retinue.graphs.research.passages import Block, paragraph_block, plain_blocks, table_blocks
from retinue.graphs.research.pdf_pages import Run, read_page, set_off_in

MAX_UNPACKED_BYTES = 200_000_000
FEWEST_PAGE_CHARS = 20
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # The reply names a damaged file; stderr need not.


def read_pdf(path: Path) -> Iterator[Block]:
    pages: list[tuple[int | None, str]] = []
    runs: list[Run] = []
    scanned = length = 0
    with pypdf.PdfReader(path) as reader:
        if reader.is_encrypted and not reader.decrypt(""):
            raise SkippedError("encrypted")
        for number, page in enumerate(reader.pages, 1):
            text, own_runs = read_page(page)
            runs += own_runs
            if (length := length + len(text)) > MAX_TEXT_CHARS:
                raise SkippedError("too large")
            if len(text.strip()) < FEWEST_PAGE_CHARS and len(page.images):
                scanned += 1
            elif text.strip():
                pages.append((number, text))
    yield from plain_blocks(pages, is_set_off=set_off_in(runs))
    if scanned or not pages:
        raise SkippedError("partly scanned" if pages else "scanned")


def read_docx(path: Path) -> Iterator[Block]:
    with path.open("rb") as file:
        if file.read(len(_OFFICE_CONTAINER)) == _OFFICE_CONTAINER:  # Word wraps a file in this to encrypt it.
            raise SkippedError("encrypted")
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise SkippedError("too large")
    blocks: list[Block] = []
    for part in docx.Document(str(path)).iter_inner_content():
        if isinstance(part, Table):
            blocks += table_blocks([[cell.text for cell in row.cells] for row in part.rows])
        elif style := re.fullmatch(r"Title|Heading (\d)", (part.style and part.style.name) or ""):
            blocks.append(Block(part.text, int(style[1] or 0) + 1))
        else:
            blocks.append(paragraph_block(part.text, is_bold=all(run.bold for run in part.runs)))
    bounded("".join(block.text for block in blocks))
    return iter(blocks)
