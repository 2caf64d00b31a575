"""A function or a LangChain tool, in the one form that the engine runs."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from langchain_core.messages import ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import Tool as SingleInputTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from retinue.nodes.runtime.compat import is_natively_async
from retinue.nodes.runtime.runners import Invocation, invocation_of
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import ACTION, EXAMPLES, Action, read_metadata
from retinue.nodes.spec.errors import BuildError, one_line
from retinue.nodes.spec.signature import Signature
from retinue.nodes.spec.validation import parse, validate

KEY = "idempotency_key"


class PreviewChangedError(ToolException):
    """Raise it in an action that would now do something other than `caller.approved`. The approver is asked again."""


class RemoteError(ToolException):
    """A server reported an error. That does not say whether it had made its change by then."""


class Tool:
    signature: Signature
    takes_caller = False

    def __init__(self, declared: object) -> None:
        self.action: Action | None = read_metadata(declared, ACTION)
        self.examples: tuple[str, ...] = read_metadata(declared, EXAMPLES) or ()
        if self.action:
            _refuse_generator(declared)

    @property
    def keyed(self) -> bool:
        """It takes an `idempotency_key`, so running it again with the same key is safe."""
        return KEY in self.signature.hidden

    def validate(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return validate(self.signature.arguments, arguments)

    def parameters(self, arguments: dict[str, Any], caller: Caller) -> dict[str, Any]:
        return arguments

    def invocation(
        self, arguments: dict[str, Any], caller: Caller, key: str, config: RunnableConfig
    ) -> Invocation[Any]:
        raise NotImplementedError

    def preview(self, arguments: dict[str, Any], caller: Caller) -> Invocation[Any] | None:
        if self.action is None or self.action.preview is None:
            return None
        wanted = inspect.signature(self.action.preview).parameters
        given = {name: value for name, value in self.parameters(arguments, caller).items() if name in wanted}
        return invocation_of(self.action.preview, **given, **dict.fromkeys(_callers(self.action.preview), caller))


class FunctionTool(Tool):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = getattr(function, "__name__", repr(function))
        hints = get_type_hints(function, include_extras=True)
        declared = inspect.signature(function).parameters.values()
        self._callers = _callers(function)
        self.takes_caller = bool(self._callers)
        self._configs = [p.name for p in declared if hints.get(p.name) is RunnableConfig]
        hidden = {*self._callers, *self._configs}
        hidden |= {p.name for p in declared if p.name == KEY and self.action}
        fields: dict[str, Any] = {
            p.name: (_described(hints.get(p.name, Any)), ... if p.default is p.empty else p.default)
            for p in declared
            if p.name not in hidden and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }
        self._shape = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
        self.signature = Signature(name, inspect.getdoc(function) or "", self._shape, self.examples, frozenset(hidden))
        self._function = function
        # Run as a LangChain tool so that callbacks and tracers see it. The open schema skips a second validation.
        self._tool = StructuredTool(name=name, args_schema={"type": "object"})

    def parameters(self, arguments: dict[str, Any], caller: Caller) -> dict[str, Any]:
        return dict(parse(self._shape, arguments))

    def invocation(
        self, arguments: dict[str, Any], caller: Caller, key: str, config: RunnableConfig
    ) -> Invocation[Any]:
        given = self.parameters(arguments, caller) | dict.fromkeys(self._callers, caller)
        if self.keyed:
            given[KEY] = key

        # The closure passes the arguments, since LangChain would overwrite any named `config` or `callbacks`.
        def run(**_: Any) -> Any:
            return self._function(**given, **{name: ensure_config() for name in self._configs})

        if inspect.iscoroutinefunction(self._function):
            return invocation_of(self._tool.model_copy(update={"coroutine": run}).ainvoke, arguments, config)
        return invocation_of(self._tool.model_copy(update={"func": run}).invoke, arguments, config)


class LangChainTool(Tool):
    def __init__(self, tool: BaseTool) -> None:
        super().__init__(tool)
        self._tool = tool
        self.metadata = tool.metadata or {}
        """Where an MCP server's hints are, such as `readOnlyHint`."""
        self.signature = Signature(tool.name, tool.description, _shape_of(tool), self.examples)
        if self.action and KEY in self.signature.parameters:
            self.signature = replace(self.signature, hidden=frozenset({KEY}))
        if isinstance(tool, StructuredTool | SingleInputTool):
            self._runs_async = tool.coroutine is not None
            self._runs_sync = tool.func is not None
        else:
            self._runs_async = is_natively_async(tool)
            self._runs_sync = True

    def validate(self, arguments: dict[str, Any]) -> dict[str, Any]:
        fitted = super().validate(arguments | ({KEY: KEY} if self.keyed else {}))
        return {name: value for name, value in fitted.items() if name not in self.signature.hidden}

    def invocation(
        self, arguments: dict[str, Any], caller: Caller, key: str, config: RunnableConfig
    ) -> Invocation[Any]:
        given = arguments | ({KEY: key} if self.keyed else {})
        call = {"type": "tool_call", "id": key, "name": self._tool.name, "args": given}

        def run() -> Any:
            with self._remote_errors():
                return _unwrapped(self._tool.invoke(call, config))

        async def arun() -> Any:
            with self._remote_errors():
                return _unwrapped(await self._tool.ainvoke(call, config))

        return Invocation(run if self._runs_sync else None, arun if self._runs_async else None, self._tool.name)

    @contextmanager
    def _remote_errors(self) -> Iterator[None]:
        """A tool declared by JSON Schema, as MCP's are, runs elsewhere. Any failure there is a `ToolException`."""
        try:
            yield
        except ToolException as error:
            if isinstance(self._tool.args_schema, dict) and not isinstance(error, PreviewChangedError):
                raise RemoteError(*error.args) from error
            raise


def as_tool(declared: object) -> Tool:
    if isinstance(declared, BaseTool):
        return LangChainTool(declared)
    if isinstance(declared, Runnable):
        raise BuildError("A graph is no tool. Give it a name and a description: SubAgent(name, description, graph=…).")
    if not inspect.isroutine(declared):
        raise BuildError(f"{declared!r} is no tool. Pass a function, a LangChain tool or a SubAgent.")
    try:
        tool = FunctionTool(declared)
        tool.signature.as_tool()
    except (NameError, PydanticUserError) as error:
        raise BuildError(
            f"The parameters of {declared.__name__} have no JSON schema. Give them plain types or pydantic models, "
            f"defined at module level. {one_line(error, 120)}"
        ) from None
    return tool


def _refuse_generator(declared: Any) -> None:
    """Nothing iterates an async generator, or any that a LangChain tool returns, so its body would never run."""
    body = inspect.unwrap(getattr(declared, "coroutine", None) or getattr(declared, "func", None) or declared)
    is_async = inspect.isasyncgenfunction(body)
    if is_async or (isinstance(declared, BaseTool) and inspect.isgeneratorfunction(body)):
        kind = "an async generator" if is_async else "a generator"
        raise BuildError(f"{body.__name__} is {kind}, which would never run. Return its result, do not yield it.")


def _callers(function: Callable[..., Any]) -> list[str]:
    return [name for name, hint in get_type_hints(function).items() if hint is Caller and name != "return"]


def _described(hint: Any) -> Any:
    """`Annotated[str, "the city"]` is LangChain's way to describe a parameter."""
    notes = [note for note in get_args(hint)[1:] if isinstance(note, str)] if get_origin(hint) is Annotated else []
    return Annotated[hint, Field(description=notes[0])] if notes else hint


def _shape_of(tool: BaseTool) -> type[BaseModel] | dict[str, Any]:
    # The declared model keeps its validators and examples, but serves only where it has no injected field.
    for shape in (tool.args_schema, tool.tool_call_schema):
        if isinstance(shape, type) and issubclass(shape, BaseModel) and shape.model_fields.keys() == tool.args.keys():
            return shape
    return dict(convert_to_openai_tool(tool)["function"]["parameters"])


def _unwrapped(returned: Any) -> Any:
    if not isinstance(returned, ToolMessage):
        return returned
    content = content_of(returned)
    if returned.status == "error":
        raise ToolException(content)
    if not content and isinstance(returned.artifact, dict):  # An MCP server may send its data with no text.
        return returned.artifact.get("structured_content", content)
    return content


def content_of(message: ToolMessage) -> str | list[Any]:
    """Not the message's own `text`, which would turn the blocks "101" and "102" into 101102."""
    if isinstance(blocks := message.content, str):
        return blocks
    texts = [block["text"] for block in blocks if isinstance(block, dict) and block.get("type") == "text"]
    return "\n".join(texts) if texts and len(texts) == len(blocks) else [_readable(block) for block in blocks]


def _readable(block: str | dict[str, Any]) -> Any:
    """A result reaches the model as text, where an image's bytes would only fill the window."""
    if isinstance(block, str):
        return block
    if block.get("type") == "text":
        return block["text"]
    if "base64" in block:
        return f"({block.get('mime_type') or block.get('type')}, not shown)"
    return {key: value for key, value in block.items() if not (key == "id" and str(value).startswith("lc_"))}
