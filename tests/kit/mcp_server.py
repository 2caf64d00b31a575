"""A small library's MCP server over stdio. It writes what it does to the folder that its argument names."""

import asyncio
import os
import sys
from pathlib import Path

from mcp.server.fastmcp import FastMCP, Image
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import BaseModel

server = FastMCP("library", log_level="CRITICAL")
READS = ToolAnnotations(readOnlyHint=True)


class Book(BaseModel):
    title: str
    copies: int


@server.tool(annotations=READS)
def find_book(book_id: int) -> Book:
    """Look up a book's title, and how many copies are on the shelf."""
    if book_id != 4410:
        raise ValueError(f"There is no book {book_id}.")
    return Book(title="围城", copies=37)


@server.tool(annotations=READS)
def shelf_numbers() -> list[int]:
    """List the numbers of the shelves."""
    return [101, 102]


@server.tool(annotations=READS)
def overdue_books() -> list[str]:
    """List the books that are overdue."""
    return []


@server.tool(annotations=READS)
def late_fee() -> CallToolResult:
    """Say what a late return costs."""
    return CallToolResult(content=[], structuredContent={"fee": 2.75})


@server.tool(annotations=READS)
def cover() -> Image:
    """Show a book's cover."""
    return Image(data=b"\0" * 3_000, format="png")


@server.tool(annotations=ToolAnnotations(readOnlyHint=False))
def lend(book_id: int, idempotency_key: str) -> str:
    """Lend a book to the reader."""
    with (Path(sys.argv[1]) / "loans").open("a") as loans:
        print(book_id, idempotency_key, file=loans)
    return f"Book {book_id} is yours."


@server.tool(annotations=ToolAnnotations(readOnlyHint=False))
def renew(book_id: int) -> str:
    """Renew a loan, and then fail."""
    with (Path(sys.argv[1]) / "renewals").open("a") as renewals:
        print(book_id, file=renewals)
    raise ConnectionError("The mail server is down.")


@server.tool()
async def hang() -> str:
    """Never answer."""
    (Path(sys.argv[1]) / "pid").write_text(str(os.getpid()))
    await asyncio.Event().wait()
    return ""


@server.tool()
def crash() -> str:
    """End the server in mid-call."""
    os._exit(1)


@server.tool(name="catalogue.size")
def undescribed() -> int:
    return 52_000


if __name__ == "__main__":
    server.run()
