"""A report or an answer as plain text in a structure. Only the renderers add markup, and they escape all of it."""

import re
from collections.abc import Mapping

from pydantic import BaseModel
from rich.cells import cell_len

from retinue.nodes.text.language import Language

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufffe\uffff]+")
# Each only where it could be read as markup or a link, since people also read the Markdown as it is.
_MARKUP = re.compile(
    r"[\\`*\[\]|~@]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\$(?![\d).,])|:(?=//)|(?<=www)\.|^[#>]|#$|^[-+](?![\d.$£€¥])",
    re.IGNORECASE,
)


class Table(BaseModel):
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """The columns after these hold numbers."""


class Bar(BaseModel):
    label: str
    value: float
    shown: str
    is_partial: bool = False


class Chart(BaseModel):
    name: str
    """Of its file."""
    title: str
    bars: list[Bar]
    over_time: bool = False


class Section(BaseModel):
    heading: str = ""
    paragraphs: list[str] = []
    charts: list[Chart] = []
    table: Table | None = None
    points: list[str] = []


class Document(BaseModel):
    language: Language
    title: str = ""
    subtitle: str = ""
    key_figures: list[tuple[str, str]] = []
    sections: list[Section]


def printable(text: str) -> str:
    """On one line, with nothing that a terminal obeys or that reorders the text."""
    return _UNPRINTABLE.sub(" ", text).strip()


def escaped(text: str) -> str:
    marked = _MARKUP.sub(r"\\\g<0>", printable(text)).replace("<", "&lt;")
    return re.sub(r"^(\d+)([.)](?: |$))", r"\1\\\2", marked)


def markdown(document: Document, images: Mapping[str, str] | None = None) -> str:
    """`images` has the file of each chart. Without it the charts are left out."""
    blocks = [f"# {escaped(document.title)}" if document.title else "", escaped(document.subtitle)]
    if document.key_figures:
        names, values = zip(*document.key_figures, strict=True)
        blocks.append(_table(Table(header=list(names), rows=[list(values)], text_columns=0)))
    for section in document.sections:
        blocks += [f"## {escaped(section.heading)}" if section.heading else "", *map(escaped, section.paragraphs)]
        blocks += [f"![{escaped(chart.title)}]({images[chart.name]})" for chart in section.charts if images]
        blocks.append(_table(section.table) if section.table else "")
        blocks.append("\n".join(f"- {escaped(point)}" for point in section.points))
    return "\n\n".join(filter(None, blocks))


def _table(table: Table) -> str:
    """The columns line up in a terminal too."""
    rows = [list(map(escaped, row)) for row in (table.header, *table.rows)]
    widths = [max(3, *map(cell_len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if at < table.text_columns else ":") for at, width in enumerate(widths)]

    def padded(at: int, cell: str) -> str:
        gap = " " * (widths[at] - cell_len(cell))
        return cell + gap if at < table.text_columns else gap + cell

    lines = (" | ".join(padded(*each) for each in enumerate(row)) for row in (rows[0], rule, *rows[1:]))
    return "\n".join(f"| {line} |" for line in lines)
