"""What `model=` takes."""

from typing import Any, TypeAlias

from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable

ChatModel: TypeAlias = Runnable[Any, AIMessage]
"""A chat model, alone or inside `bind`, `with_config`, `with_retry`, `with_fallbacks` or a configurable form."""
ModelLike: TypeAlias = ChatModel | str
"""A string is a name for LangChain's `init_chat_model`, such as `"anthropic:claude-haiku-5-5"`."""
