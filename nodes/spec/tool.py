"""A function or a LangChain tool, in the one form that the engine runs."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import Tool as SingleInputTool
from langchain_core.tools.base import get_all_basemodel_annotations
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from retinue.nodes.runtime.compat import is_natively_async, run_method
from retinue.nodes.runtime.runners import Invocation, invocation_of, is_async
from retinue.nodes.spec.callables import description_of, fixed_arguments, hints_of, layers, name_of
from retinue.nodes.spec.decorators import ACTION, EXAMPLES, Action, read_metadata
from retinue.nodes.spec.errors import BuildError, one_line
from retinue.nodes.spec.injection import Injection, Kind, Scope, injected_values, injections, refuse_unfilled
from retinue.nodes.spec.signature import Signature
from retinue.nodes.spec.tool_output import ToolOutput, read_output
from retinue.nodes.spec.validation import InvalidArgumentsError, parse, validate

KEY = "idempotency_key"


class PreviewChangedError(ToolException):
    """Raise it in an action that would now do something other than `caller.approved`. The approver is asked again."""


class RemoteError(ToolException):
    """A server reported an error. That does not say whether it had made its change by then."""


class Tool:
    signature: Signature
    return_direct = False
    injected: Mapping[str, Injection] = {}
    required: frozenset[str] = frozenset()
    """The parameters that have no default."""

    def __init__(self, declared: object) -> None:
        self._bodies = list(layers(_function_of(declared) if isinstance(declared, BaseTool) else declared))
        self.action: Action | None = _marked([declared, *self._bodies], ACTION)
        self.examples: tuple[str, ...] = _marked([declared, *self._bodies], EXAMPLES) or ()

    @property
    def keyed(self) -> bool:
        """It takes an `idempotency_key`, so running it again with the same key is safe."""
        return KEY in self.signature.hidden and KEY not in self.injected

    @property
    def takes_caller(self) -> bool:
        return any(each.kind == "caller" for each in self.injected.values())

    def takes(self, *kinds: Kind) -> bool:
        """Whether it or its preview has such a parameter."""
        return any(each.kind in kinds for each in (*self.injected.values(), *self._preview_injected.values()))

    def check(self) -> None:
        """Raises `BuildError` where it could never run."""
        refuse_unfilled(self.signature.name, {k: v for k, v in self.injected.items() if k in self.required})
        self.signature.as_tool()
        self.takes()
        # Nothing iterates an async generator, or any that a LangChain tool returns.
        if self._bodies and inspect.isasyncgenfunction(self._bodies[-1]):
            self._refuse_generator("an async generator")

    def validate(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return validate(self.signature.arguments, arguments)

    def parameters(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return arguments

    def invocation(self, arguments: dict[str, Any], scope: Scope) -> Invocation[Any]:
        """It returns what the tool returned. See `output`."""
        raise NotImplementedError

    def output(self, returned: Any, call_id: str) -> ToolOutput:
        return read_output(returned, call_id)

    def preview(self, arguments: dict[str, Any], scope: Scope) -> Invocation[Any] | None:
        if self.action is None or self.action.preview is None:
            return None
        preview, wanted = self.action.preview, inspect.signature(self.action.preview).parameters
        given = {name: value for name, value in self.parameters(arguments).items() if name in wanted}
        return _invocation_of(preview, lambda: preview(**given | injected_values(self._preview_injected, scope)))

    @cached_property
    def _preview_injected(self) -> dict[str, Injection]:
        hints = hints_of(self.action.preview) if self.action and self.action.preview else {}
        return injections(hints) | {name: each for name, each in self.injected.items() if name in hints}

    def _refuse_generator(self, kind: str) -> None:
        raise BuildError(
            f"{self.signature.name} is {kind}, which would never run. Return its result, do not yield it. "
            "To report progress, call get_stream_writer()."
        )


class FunctionTool(Tool):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        hints, declared = hints_of(function), inspect.signature(function).parameters
        self.injected = injections(hints)
        self.required = frozenset(name for name in hints if declared[name].default is inspect.Parameter.empty)
        hidden = frozenset({*self.injected, *([KEY] if KEY in hints and self.action else [])})
        fields: dict[str, Any] = {
            name: (_described(hint), ... if name in self.required else declared[name].default)
            for name, hint in hints.items()
            if name not in hidden
        }
        self._shape = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
        self.signature = Signature(name_of(function), description_of(function), self._shape, self.examples, hidden)
        self._function, self._fixed = function, fixed_arguments(function)
        self._positional = [name for name, each in declared.items() if each.kind is each.POSITIONAL_ONLY]
        # Run as a LangChain tool so that callbacks and tracers see it. The open schema skips a second validation.
        self._tool = StructuredTool(name=self.signature.name, args_schema={"type": "object"})

    def parameters(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return self._fixed | dict(parse(self._shape, arguments))

    def invocation(self, arguments: dict[str, Any], scope: Scope) -> Invocation[Any]:
        given = dict(parse(self._shape, arguments)) | ({KEY: scope.idempotency_key} if self.keyed else {})

        # The closure passes the arguments, since LangChain would overwrite any named `config` or `callbacks`.
        def run(**_: Any) -> Any:
            named = given | injected_values(self.injected, scope)
            return self._function(*[named.pop(name) for name in self._positional], **named)

        if is_async(self._function):
            return invocation_of(self._tool.model_copy(update={"coroutine": run}).ainvoke, arguments, scope.config)
        return invocation_of(self._tool.model_copy(update={"func": run}).invoke, arguments, scope.config)


class LangChainTool(Tool):
    def __init__(self, tool: BaseTool) -> None:
        super().__init__(tool)
        self.declared = tool
        self.metadata = tool.metadata or {}
        """Where an MCP server's hints are, such as `readOnlyHint`."""
        if self.metadata.get("type") == "custom_tool":
            raise BuildError(f"{tool.name} is a custom tool of OpenAI's. Pass a function that takes one string.")
        self.return_direct = tool.return_direct
        self.injected, self.required = _injected_into(tool)
        shape = _shape_of(tool, self.injected)
        self.signature = Signature(tool.name, tool.description, shape, self.examples, frozenset(self.injected))
        if self.action and KEY in self.signature.parameters:
            self.signature = replace(self.signature, hidden=self.signature.hidden | {KEY})
        if isinstance(tool, StructuredTool | SingleInputTool):
            self._runs_async = tool.coroutine is not None
            self._runs_sync = tool.func is not None
        else:
            self._runs_async = is_natively_async(tool)
            self._runs_sync = True

    def check(self) -> None:
        super().check()
        if self._bodies and inspect.isgeneratorfunction(self._bodies[-1]):
            self._refuse_generator("a generator")

    def validate(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            fitted = super().validate(arguments | ({KEY: KEY} if self.keyed else {}))
        except InvalidArgumentsError as error:
            handler, cause = self.declared.handle_validation_error, error.__context__
            if callable(handler) and isinstance(cause, ValidationError):
                raise InvalidArgumentsError(handler(cause)) from None
            raise InvalidArgumentsError(handler) if isinstance(handler, str) else error from None
        return {name: value for name, value in fitted.items() if name not in self.signature.hidden}

    def invocation(self, arguments: dict[str, Any], scope: Scope) -> Invocation[Any]:
        tool = self.declared

        def call() -> Any:
            given = arguments | injected_values(self.injected, scope)
            given |= {KEY: scope.idempotency_key} if self.keyed else {}
            return {"type": "tool_call", "id": scope.call_id, "name": tool.name, "args": given}

        def run() -> Any:
            with self._remote_errors():
                return tool.invoke(call(), scope.config)

        async def arun() -> Any:
            with self._remote_errors():
                return await tool.ainvoke(call(), scope.config)

        return Invocation(run if self._runs_sync else None, arun if self._runs_async else None, tool.name)

    def output(self, returned: Any, call_id: str) -> ToolOutput:
        with self._remote_errors():
            return read_output(returned, call_id)

    @contextmanager
    def _remote_errors(self) -> Iterator[None]:
        """A tool declared by JSON Schema, as MCP's are, runs elsewhere. Any failure there is a `ToolException`."""
        try:
            yield
        except ToolException as error:
            if isinstance(self.declared.args_schema, dict) and not isinstance(error, PreviewChangedError):
                raise RemoteError(*error.args) from error
            raise


def as_tool(declared: object) -> Tool:
    if not isinstance(declared, BaseTool):
        _refuse_what_is_no_function(declared)
    try:
        tool = LangChainTool(declared) if isinstance(declared, BaseTool) else FunctionTool(declared)  # type: ignore[arg-type]
        tool.check()
    except BuildError:
        raise
    except (NameError, KeyError, ValueError, PydanticUserError) as error:
        name = declared.name if isinstance(declared, BaseTool) else name_of(declared)  # type: ignore[arg-type]
        raise BuildError(
            f"The parameters of {name} have no JSON schema. Give them plain types or pydantic models, "
            f"defined at module level. {one_line(error, 120)}"
        ) from None
    return tool


def _refuse_what_is_no_function(declared: object) -> None:
    if hasattr(declared, "tools_by_name") or hasattr(declared, "get_tools"):
        raise BuildError(f"A {type(declared).__name__} is no tool. Put the tools that it holds in the list.")
    if isinstance(declared, Runnable):
        raise BuildError(
            "A graph is no tool. Give it a name and a description: SubAgent(name, description, graph=…). "
            "For a chain, pass chain.as_tool()."
        )
    if inspect.isclass(declared):
        raise BuildError(
            f"The class {declared.__name__} is no tool. Pass an instance, or for a typed answer use output=."
        )
    if not callable(declared):
        raise BuildError(f"{declared!r} is no tool. Pass a function, a LangChain tool or a SubAgent.")


def _function_of(tool: BaseTool) -> Any:
    return getattr(tool, "func", None) or getattr(tool, "coroutine", None)


def _marked(bodies: list[Any], name: str) -> Any:
    """A `partial` of an action is an action too."""
    return next(filter(None, (read_metadata(body, name) for body in bodies)), None)


def _invocation_of(function: Callable[..., Any], call: Callable[[], Any]) -> Invocation[Any]:
    """`call` calls `function`. It makes the arguments first, so an error in that is the invocation's own."""
    plain = invocation_of(function)
    return plain._replace(run=plain.run and call, arun=plain.arun and call)


def _described(hint: Any) -> Any:
    """`Annotated[str, "the city"]` is LangChain's way to describe a parameter."""
    notes = [note for note in get_args(hint)[1:] if isinstance(note, str)] if get_origin(hint) is Annotated else []
    return Annotated[hint, Field(description=notes[0])] if notes else hint


def _injected_into(tool: BaseTool) -> tuple[dict[str, Injection], frozenset[str]]:
    """Its injected parameters, and which of all have no default. A marker may be on the function or on the schema."""
    function = _function_of(tool) or run_method(tool)
    try:
        hints, declared = hints_of(function), dict(inspect.signature(function).parameters)
    except (NameError, ValueError):  # Its hints name what only a type checker imports, or it is built in.
        hints, declared = {}, {}
    found = injections(hints)
    if isinstance(tool.args_schema, type):
        fields = get_all_basemodel_annotations(tool.args_schema)
        found = {name: each for name, each in found.items() if name not in fields or hints[name] is not Any}
        found |= injections(fields)
    # LangChain passes these two itself.
    found = {name: each for name, each in found.items() if each.kind not in ("config", "callbacks")}
    required = {name for name, each in declared.items() if each.default is each.empty}
    known = getattr(tool.args_schema, "model_fields", {})
    return found, frozenset((required - known.keys()) | {name for name, each in known.items() if each.is_required()})


def _shape_of(tool: BaseTool, injected: Mapping[str, Injection]) -> type[BaseModel] | dict[str, Any]:
    shape = tool.args_schema
    if isinstance(shape, dict):
        return shape
    if shape is None and not isinstance(tool, SingleInputTool):
        shape = tool.get_input_schema()
    if not (isinstance(shape, type) and issubclass(shape, BaseModel)):
        return dict(convert_to_openai_tool(tool)["function"]["parameters"])
    # A subclass keeps the declared validators, aliases and examples.
    optional: dict[str, Any] = {name: (Any, None) for name in injected if name in shape.model_fields}
    return create_model(shape.__name__, __base__=shape, **optional) if optional else shape
