"""A user's own search tool, such as a web search. What it returns becomes passages, cited and checked like a file's."""

import asyncio
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from retinue.graphs.research.passages import Block, Passage, passages_of, plain_blocks, tidy
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.text.plain_json import loads_or_none

MOST_RESULTS = 20
LONGEST_RESULT = 20_000
LONGEST_ADDRESS = 300

Search = Callable[[str], Any] | BaseTool

_ADDRESS_KEYS = ("url", "link", "href", "source", "file", "title")
_TEXT_KEYS = ("text", "content", "page_content", "snippet", "body", "description", "summary")


class OwnSearch:
    def __init__(self, search: Search) -> None:
        self._runnable: Runnable[Any, Any]
        if isinstance(search, BaseTool):
            self.name, self.description, self._runnable = search.name, search.description, search
        elif callable(search):
            name = getattr(search, "__name__", "")
            self.name = name if name.isidentifier() and name.isascii() else "own_search"
            self.description, self._runnable = inspect.getdoc(search) or "Search further.", RunnableLambda(search)
        else:
            raise BuildError(
                f"search must be a function of one query or a LangChain tool, not {type(search).__name__}."
            )
        self._parameter = next(iter(search.args), None) if isinstance(search, BaseTool) else None

    def documents(self, query: str) -> list[list[Passage]]:
        # A plain tool runs in a thread of its own, and `ainvoke` serves sync and async searches alike.
        returned = asyncio.run(self._runnable.ainvoke({self._parameter: query} if self._parameter else query))
        documents = []
        for address, title, text in list(self._results(returned))[:MOST_RESULTS]:
            blocks = [Block(title, 1), *plain_blocks([(None, text[:LONGEST_RESULT])], titled=True)]
            documents.append(passages_of(tidy(address)[:LONGEST_ADDRESS], blocks))
        return [document for document in documents if document]

    def _results(self, value: Any) -> Iterator[tuple[str, str, str]]:
        """Address, title and text. A text with no address is cited by the tool's name."""
        if isinstance(value, Document):
            value = {**value.metadata, "text": value.page_content}
        elif isinstance(value, BaseModel):
            value = value.model_dump()
        if isinstance(value, str):
            parsed = loads_or_none(value)
            yield from self._results(parsed) if isinstance(parsed, dict | list) else [(self.name, "", value)]
        elif isinstance(value, Mapping):
            if text := next((value[name] for name in _TEXT_KEYS if isinstance(value.get(name), str)), None):
                address = next((str(value[name]) for name in _ADDRESS_KEYS if value.get(name)), self.name)
                yield address, str(value.get("title") or ""), text
            else:
                yield from self._results([each for each in value.values() if isinstance(each, list | Mapping)])
        elif isinstance(value, list | tuple):
            for each in value:
                yield from self._results(each)
