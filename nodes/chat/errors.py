"""A provider's failures, each as one line that names the setting to fix.

An error leaves the model as its client raised it, so that `with_retry`, `with_fallbacks` and middleware can tell it by
its type. It is only marked there, by `mark`. `provider_errors` explains it once they have all given up.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from langchain_core import exceptions
from langchain_core.exceptions import ContextOverflowError, OutputParserException
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from retinue.nodes.spec.errors import ModelError, ModelSetupError, RetinueError, one_line

_MARK = "retinue_client"
_SHORTEST_KEY = 8
_KEY_HEADERS = ("authorization", "api-key", "x-api-key", "x-goog-api-key")
_OVERFLOW = re.compile(
    r"context[_ ]?(?:length|size|window)|exceed_context|(?:prompt|input)(?: is)? too long|range of input length"
    r"|exceeded model token limit|input token count.*exceeds|maximum prompt length|too many (?:input )?tokens"
    r"|reduce the length of the (?:messages|prompt)|prompt (?:token count.*)?exceeds|exceeds? max message tokens"
    r"|input (?:length|tokens?).{0,40}exceed|request_too_large|(?:prompt|输入|上下文).{0,6}(?:超长|过长|超过)",
    re.IGNORECASE,
)
_FILTER = re.compile(
    r"content[_ ]?(?:filter|policy|management policy)|ResponsibleAIPolicy|data_?inspection_?failed|content exists risk"
    r"|inappropriate content|considered high risk|violat\w+ (?:our |the )?usage (?:polic|guideline)|prohibited_content"
    r"|for safety reasons|(?:input|prompt) was flagged|moderation_blocked|SensitiveContent|new_sensitive"
    r"|unsafe or sensitive content|敏感(?:内容|信息|词)",
    re.IGNORECASE,
)
_OF_THE_REPLY = re.compile(r"not provided the response|\boutput(?: data| text| new_|Text| blocked)", re.IGNORECASE)


class UnparsedCallError(ModelError):
    """The provider threw away a malformed tool call in place of returning it."""


class FilteredReplyError(ModelError):
    """The provider's content filter stopped the model's reply."""


class FilteredRequestError(ModelError):
    """The provider's content filter stopped the request."""


class Client(NamedTuple):
    """What an error calls a model's provider, and the settings that it tells the reader to check."""

    provider: str = "The model's provider"
    model_name: str = ""
    key: str = "its api_key"
    model: str = "the model's name"
    url: str = "its base_url"
    timeout: str = "its timeout"
    use_responses: str = "use_responses_api=True"
    use_completions: str = "use_responses_api=False"


def name_of(model: BaseChatModel) -> str:
    names = (getattr(model, field, None) for field in ("deployment_name", "model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str) and name), "")


def host_of(url: object) -> str:
    """Without the password that a URL may hold."""
    return urlsplit(str(url)).netloc.rpartition("@")[2]


def mark(error: Exception, model: BaseChatModel) -> None:
    """Note whose error it is, and take out the key, which a server may quote."""
    keys = {value.get_secret_value() for value in vars(model).values() if isinstance(value, SecretStr)}
    for each in _chain(error):
        headers = getattr(_request_of(each), "headers", {})
        keys |= {headers.get(name, "").removeprefix("Bearer ") for name in _KEY_HEADERS}
    for key in (key for key in keys if len(key) >= _SHORTEST_KEY):
        for each in _chain(error):
            each.args = _without(key, each.args)
            vars(each).update(_without(key, vars(each)))
    if client := _client_of(model):
        vars(error)[_MARK] = client


@contextmanager
def provider_errors() -> Iterator[None]:
    """Raise a client's error as Retinue's own, or as an overflow, with the original as its cause."""
    try:
        yield
    except (RetinueError, ContextOverflowError):
        raise
    except Exception as error:
        if _MARK not in vars(error) and not isinstance(error, exceptions.ModelError):
            raise
        raise _recognised(error) or explained(error) from error


def explained(error: Exception) -> ModelError:
    client: Client = vars(error).get(_MARK, Client())
    provider, status, said = client.provider, status_of(error), one_line(error).rstrip(".")
    kinds = " ".join(kind.__name__ for each in _chain(error) for kind in type(each).__mro__)
    if isinstance(error, ContextOverflowError):
        return ModelError(
            "The request is too long for the model, even trimmed. Send less, or use a model with a longer context."
        )
    if status in (401, 403) or re.search("Authentication|PermissionDenied|API key not valid", f"{kinds} {said}"):
        return ModelSetupError(
            f"{provider} refused the key{f' (HTTP {status})' if status else ''}. Check {client.key}."
        )
    if wants_responses_api(error):
        return ModelSetupError(f"{provider} serves this request only by the Responses API. Set {client.use_responses}.")
    named = f"model {client.model_name!r}" if client.model_name else "model of that name"
    if lacks_responses_api(error):
        return ModelSetupError(
            f"{provider} has no Responses API there, or no {named}. Set {client.use_completions}, "
            f"or check {client.model}."
        )
    if status == 404 or isinstance(error, exceptions.ModelNotFoundError):
        return ModelSetupError(f"{provider} has no {named} at that path. Check {client.model}, and {client.url}.")
    if "Timeout" in kinds:
        return ModelError(f"{provider} did not answer in time. Try again, or raise {client.timeout}.")
    if re.search(r"Connect(?:ion)?Error", kinds):
        return ModelSetupError(f"{provider} cannot be reached. Start the server, or correct {client.url}.")
    return ModelError(f"{provider} answered with an error: {said}. Try again, or check {client.model}.")


def wants_responses_api(error: Exception) -> bool:
    said = re.search(
        r"(?:use|only\b.{0,30})\W+(?:the )?/?(?:v1/responses|responses API)", text_of(error), re.IGNORECASE
    )
    return bool(said or "chatCompletion operation does not work" in text_of(error)) and not _went_to_responses(error)


def lacks_responses_api(error: Exception) -> bool:
    return status_of(error) in (404, 405, 501) and _went_to_responses(error)


def text_of(error: Exception) -> str:
    return " ".join(f"{getattr(each, 'code', None) or ''} {each}" for each in _chain(error))


def status_of(error: Exception) -> int | None:
    codes = (getattr(each, name, None) for each in _chain(error) for name in ("status_code", "code"))
    return next((int(code) for code in codes if isinstance(code, int) and 400 <= code < 600), None)


def _recognised(error: Exception) -> Exception | None:
    """The failures that the engine has a remedy for."""
    text, status, said = text_of(error), status_of(error), one_line(error).rstrip(".")
    provider = vars(error).get(_MARK, Client()).provider
    if status in (401, 429):  # A rate limit speaks of too many tokens as well.
        return None
    if "tool_use_failed" in text or "error parsing tool call" in text or isinstance(error, OutputParserException):
        return UnparsedCallError(f"{provider} rejected its model's tool call: {said}.")
    if _FILTER.search(text):
        kind = FilteredReplyError if _OF_THE_REPLY.search(text) else FilteredRequestError
        return kind(f"{provider}'s content filter stopped it: {said}.")
    return ContextOverflowError(said) if status == 413 or _OVERFLOW.search(text) else None


def _client_of(model: BaseChatModel) -> Client | None:
    """`None` for a model that is no provider's client, whose errors are those of the application's own code."""
    if isinstance(own := getattr(model, "client_names", None), Client):
        return own
    if not model.lc_secrets and not hasattr(model, "base_url"):
        return None
    variable = next((name for name in model.lc_secrets.values() if name.endswith("KEY")), None)
    key = f"its api_key, or {variable}" if variable else "its credentials"
    return Client(f"The provider of {type(model).__name__}", name_of(model), key)


def _went_to_responses(error: Exception) -> bool:
    return any(urlsplit(str(getattr(_request_of(e), "url", ""))).path.endswith("/responses") for e in _chain(error))


def _request_of(error: BaseException) -> Any:
    with suppress(RuntimeError):  # httpx raises where an error has none.
        return getattr(error, "request", None)
    return None


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    return chain


def _without(key: str, value: Any) -> Any:
    if type(value) is dict:
        return {name: _without(key, each) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_without(key, each) for each in value)
    if isinstance(value, BaseException):
        return value
    return str(value).replace(key, "[key]") if key in str(value) else value
