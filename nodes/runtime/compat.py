"""The only file that names anything private to a dependency, and only where there is no public equivalent.

Each name has its reason here and a test in `tests/nodes/test_compat.py`. `pyproject.toml` caps these packages at the
minor version that was tested. To raise a cap, run those tests first.
"""

import threading
from concurrent.futures.thread import _threads_queues
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool
from langgraph._internal._config import ensure_config
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_RUNTIME, CONFIG_KEY_TASK_ID, NS_SEP, PUSH
from langgraph._internal._runnable import RunnableCallable
from langgraph.pregel import Pregel
from langgraph.pregel._messages import StreamMessagesHandler
from langgraph.pregel._read import ChannelRead
from langgraph.types import Command
from pydantic import BaseModel

Graph = TypeVar("Graph", bound=Pregel[Any, Any, Any, Any])

# LangGraph

CHECKPOINTER_KEY = CONFIG_KEY_CHECKPOINTER
"""Where a config holds the run's checkpointer. A node has no other way to it, and a run no other way to set it."""

RUNTIME_KEY = CONFIG_KEY_RUNTIME
"""Where a config holds what `get_runtime`, `get_store` and `get_stream_writer` read. It has no public setter."""


def state_value(config: RunnableConfig, key: str) -> Any:
    """From the state of the graph whose node this is. A node that a `Send` reached is given only what was sent."""
    return ChannelRead.do_read(config, select=key)


def tool_wrappers(tool_node: Any) -> tuple[Any, Any]:
    """A `ToolNode`'s `wrap_tool_call` and `awrap_tool_call`, in which `create_agent` has joined all its middleware."""
    return tool_node._wrap_tool_call, tool_node._awrap_tool_call


def with_tool_wrappers(tool_node: Any, wrap: Any, awrap: Any) -> Any:
    """A copy of a `ToolNode` with other wrappers. Its constructor's other arguments cannot be read back."""
    twin = copy(tool_node)
    twin._wrap_tool_call, twin._awrap_tool_call = wrap, awrap
    twin.func, twin.afunc = twin._func, twin._afunc
    return twin


def graph_node(name: str, run: Any, arun: Any) -> Runnable[Any, Any]:
    """A node with a sync and an async form. LangGraph lists a graph that `run` closes over as the node's subgraph.

    The public `RunnableLambda` would show every node twice in a trace, as itself and as a run inside itself.
    """
    return RunnableCallable(run, arun, name=name, trace=False)


def node_owner(node: object) -> object:
    """The object whose method a compiled node calls. It is the only way to a `create_agent` graph's middleware."""
    return getattr(node.func, "__self__", None) if isinstance(node, RunnableCallable) else None


def as_subclass(graph: Pregel[Any, Any, Any, Any], subclass: type[Graph], **changes: Any) -> Graph:
    """A copy of a compiled graph, built as `Pregel.copy` builds one. `compile` cannot be told which class to return."""
    return subclass(**{name: value for name, value in vars(graph).items() if name != "__orig_class__"} | changes)


def effective_config(*configs: RunnableConfig | None) -> RunnableConfig:
    """The config that a run will get. Unlike LangChain's public function, it knows what a nested run inherits."""
    return ensure_config(*configs)


def is_inside_node(config: RunnableConfig) -> bool:
    """Whether a graph is being run by a node of another, which then owns the thread."""
    return CONFIG_KEY_TASK_ID in config["configurable"]


def parent_namespace(namespace: str) -> str:
    """A checkpointer is given namespaces as text, and the separator has no public name."""
    return namespace.rpartition(NS_SEP)[0]


def is_sent_task(task_path: str) -> bool:
    """Whether the writes that a checkpointer was given come from a `Send`, and so may have running siblings."""
    return PUSH in task_path


def is_messages_stream(handler: BaseCallbackHandler) -> bool:
    """Whether a callback feeds `stream_mode="messages"`. No tag holds back the messages that a node returns."""
    return isinstance(handler, StreamMessagesHandler)


def unstreamed(command: Command[str]) -> Command[str]:
    """The same command, with its messages kept out of `stream_mode="messages"`, since a guard may withdraw them.

    LangGraph streams each message that it finds in an update's dictionary, and does not look into a list of pairs.
    """
    return replace(command, update=list(dict(command.update or {}).items()))


# LangChain


def is_natively_async(runnable: BaseChatModel | BaseTool) -> bool:
    """Every model and tool has `ainvoke`. By default it uses a thread pool, where a hung call blocks Python's exit."""
    if isinstance(runnable, BaseTool):
        return type(runnable)._arun is not BaseTool._arun
    return type(runnable)._agenerate is not BaseChatModel._agenerate


class TokenHandler(BaseCallbackHandler):
    """A callback that makes `invoke` stream a chat model's tokens to it, where the model can stream.

    LangChain knows one by these two methods, of its private `_StreamingCallbackHandler`. The public `stream=True` is
    passed on to models that cannot stream, and `stream()` skips the cache and whatever a model adds to `invoke`.
    """

    def tap_output_iter(self, run_id: Any, output: Any) -> Any:
        return output

    def tap_output_aiter(self, run_id: Any, output: Any) -> Any:
        return output


def is_configurable_model(model: object) -> bool:
    """Whether it is what `init_chat_model` returns for `configurable_fields`. The class has no public name."""
    from langchain.chat_models.base import _ConfigurableModel  # It takes long to import.

    return isinstance(model, _ConfigurableModel)


def configured_model(model: Any, config: RunnableConfig) -> Any:
    """The model that such a one makes for a run. Its public methods only call that model, and never return it."""
    return model._model(config)


def run_method(tool: BaseTool) -> Any:
    """What a subclass of `BaseTool` does its work in. Only its signature shows an injected parameter."""
    return tool._run


def private_attributes(model: BaseModel) -> dict[str, Any]:
    """What `model_construct` needs, beside the fields, to build a subclass's copy of a chat model."""
    return dict(model.__pydantic_private__ or {})


class ChatOpenAIHooks:
    """A mixin for `ChatOpenAI`, which has no public way to change a request or to read a response before it is parsed.

    Each hook gets the library's own method as `default`.
    """

    def choose_responses_api(self, default: Any, payload: dict[str, Any]) -> bool:
        raise NotImplementedError

    def build_request(self, default: Any, messages: list[Any], **options: Any) -> dict[str, Any]:
        raise NotImplementedError

    def parse_response(self, default: Any, response: Any, *details: Any) -> ChatResult:
        raise NotImplementedError

    def parse_chunk(self, default: Any, chunk: dict[str, Any], *details: Any) -> ChatGenerationChunk | None:
        raise NotImplementedError

    def _use_responses_api(self, payload: dict[str, Any]) -> bool:
        return self.choose_responses_api(super()._use_responses_api, payload)  # type: ignore[misc]

    def _get_request_payload(self, input_: Any, **options: Any) -> dict[str, Any]:
        messages = self._convert_input(input_).to_messages()  # type: ignore[attr-defined]
        return self.build_request(super()._get_request_payload, messages, **options)  # type: ignore[misc]

    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        return self.parse_response(super()._create_chat_result, response, generation_info)  # type: ignore[misc]

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        default = super()._convert_chunk_to_generation_chunk  # type: ignore[misc]
        return self.parse_chunk(default, chunk, default_chunk_class, base_generation_info)


# Python


def do_not_join_at_exit(thread: threading.Thread) -> None:
    """Python joins every pool's threads at exit, daemons too. A tool that hangs in LangGraph's pool would block it."""
    _threads_queues.pop(thread, None)  # type: ignore[attr-defined]
