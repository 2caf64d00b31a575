"""One loopback server that speaks five providers' APIs, whole and streamed, and enforces their documented rules.

A test scripts it with `Say` and `Fail`, in no provider's format, and gets a real client from `model(provider)`.
"""

import base64
import hashlib
import json
import re
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.kit.endpoint import completion, history_fault, streamed

KEY = "made-up-loopback-key"
PROVIDERS = ["openai", "responses", "azure", "deepseek", "anthropic", "google", "ollama"]
USE_RESPONSES = (
    "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)
FORBIDDEN = "xyzzy"
"""The content filter rejects any request that holds this word."""


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Each is a tool's name and its arguments, as a dictionary or as text."""
    ending: str | None = None
    """In the provider's own word. `"(none)"` ends a stream with no word of it."""
    call_id: str | None = None

    def each_call(self):
        for name, arguments in self.calls:
            written = arguments if isinstance(arguments, str) else json.dumps(arguments)
            yield self.call_id or f"call_{uuid.uuid4().hex[:12]}", name, written


@dataclass
class Fail:
    status: int
    message: str
    code: str | None = None


def calls(tool, /, **arguments):
    return Say(calls=[(tool, arguments)])


class RuleError(Exception):
    """The request breaks a rule of its provider."""


def require(condition, message):
    if not condition:
        raise RuleError(message)


def halves(text):
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


def sse(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def chat_completions(request, say, server):
    messages, reasons = request["messages"], request["model"].startswith(("deepseek", "kimi"))
    require(not (fault := history_fault(messages)), fault)
    require(not (request["model"].startswith(("gpt-5.6", "gpt-6")) and request.get("tools")), USE_RESPONSES)
    require(request.get("tools") or "parallel_tool_calls" not in request, "parallel_tool_calls needs tools.")
    for message in (each for each in messages if each["role"] == "assistant"):
        blocks = message["content"] if isinstance(message["content"], list) else []
        require(all(block.keys() == {"type", "text"} for block in blocks), f"Invalid content: {blocks}")
        if reasons:
            require("reasoning_content" in message, "The `reasoning_content` in the thinking mode must be passed back")
        else:
            require("reasoning_content" not in message, "property 'reasoning_content' is unsupported")
    say = say()
    made = [{"id": i, "type": "function", "function": {"name": n, "arguments": a}} for i, n, a in say.each_call()]
    reply = completion(say.text or None, made, say.ending, **({"reasoning_content": "Hm."} if reasons else {}))
    if say.ending == "(none)":
        reply["body"]["choices"][0]["finish_reason"] = None
    return (streamed(reply) if request.get("stream") else reply)["body"]


def responses(request, say, server):
    items = request["input"]
    asked = [item["call_id"] for item in items if item["type"] == "function_call"]
    answered = [item["call_id"] for item in items if item["type"] == "function_call_output"]
    require(sorted(asked) == sorted(set(answered)), "No tool output found for function call.")
    for item, following in zip(items, [*items[1:], {}], strict=True):
        if item["type"] == "reasoning":
            require(
                server.follows.get(item.get("id")) == following.get("id", ""), "'reasoning' without its required item"
            )
        if item["type"] == "function_call":
            require(item["arguments"].endswith("}"), "The arguments are not JSON.")
    say = say()
    output = [{"type": "reasoning", "id": f"rs_{uuid.uuid4().hex}", "summary": []}]
    if say.text:
        refusal = {"type": "refusal", "refusal": say.text}
        part = refusal if say.ending == "refusal" else {"type": "output_text", "text": say.text, "annotations": []}
        output.append({"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": [part]})
    for call_id, name, arguments in say.each_call():
        call = {"call_id": call_id, "name": name, "arguments": arguments}
        output.append({"type": "function_call", "id": f"fc_{uuid.uuid4().hex}", **call})
    server.follows[output[0]["id"]] = output[-1]["id"] if len(output) == 1 else output[1]["id"]
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    body = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "created_at": 0, "model": request["model"]}
    body |= {"status": "completed", "output": output, "usage": usage}
    if say.ending not in (None, "refusal"):
        body |= {"status": "incomplete", "incomplete_details": {"reason": say.ending}}
    if not request.get("stream"):
        return body
    events = [{"type": "response.created", "response": body | {"output": [], "status": "in_progress"}}]
    for index, item in enumerate(output):
        at = {"output_index": index, "item_id": item["id"], "content_index": 0}
        empty = {"arguments": ""} if "arguments" in item else {}
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | empty})
        for piece in halves(item.get("arguments", "")):
            events.append({"type": "response.function_call_arguments.delta", "delta": piece, **at})
        if item["type"] == "message" and say.ending == "refusal":
            events.append({"type": "response.refusal.done", "refusal": say.text, **at})
        elif item["type"] == "message":
            events += [{"type": "response.output_text.delta", "delta": piece, **at} for piece in halves(say.text)]
            events.append({"type": "response.output_text.done", "text": say.text, **at})
    return sse(
        events if say.ending == "(none)" else [*events, {"type": f"response.{body['status']}", "response": body}]
    )


def anthropic(request, say, server):
    """A thinking block's signature covers all before it but earlier thinking, and names the block that it followed."""
    prefix, previous, unanswered, seen = [request.get("system"), request.get("tools")], None, set(), set()

    def signature():
        return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()[:16]

    for message in request["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        require(blocks and all(block.get("text", "x") for block in blocks), "Content must be non-empty.")
        results = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
        require(results == unanswered, "`tool_use` ids were found without `tool_result` blocks immediately after.")
        unanswered = {block["id"] for block in blocks if block["type"] == "tool_use"}
        require(not unanswered & seen, "`tool_use` ids must be unique")
        seen |= unanswered
        for block in blocks:
            require(block["type"] in ("text", "thinking", "tool_use", "tool_result"), f"Unknown block: {block}")
            if block["type"] == "thinking":
                own, _, follows = block["signature"].partition(".")
                valid = own == signature() and previous in (None, follows)
                require(valid, "Invalid `signature` in `thinking` block. It is bound to a different conversation.")
                previous = own
            else:
                prefix.append([message["role"], block])
    say = say()
    content = [{"type": "thinking", "thinking": "Hm.", "signature": f"{signature()}.{previous}"}]
    content += [{"type": "text", "text": say.text}] if say.text else []
    content += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in say.each_call()]
    ending = say.ending or ("tool_use" if say.calls else "end_turn")
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"]}
    body["usage"] = {"input_tokens": 100, "output_tokens": 10}
    if not request.get("stream"):
        whole = [block | {"input": json.loads(block["input"])} if "input" in block else block for block in content]
        return body | {"content": whole, "stop_reason": ending}
    events = [{"type": "message_start", "message": body | {"content": []}}]
    for index, block in enumerate(content):
        if block["type"] == "thinking":
            start = {"thinking": "", "signature": ""}
            deltas = [{"type": f"{key}_delta", key: block[key]} for key in start]
        elif block["type"] == "text":
            start, deltas = {"text": ""}, [{"type": "text_delta", "text": piece} for piece in halves(say.text)]
        else:
            start = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in halves(block["input"])]
        events.append({"type": "content_block_start", "index": index, "content_block": block | start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    end = [
        {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": body["usage"]},
        {"type": "message_stop"},
    ]
    return sse(events if ending == "(none)" else events + end)


def gemini(request, say, server):
    waiting = 0
    for content in request["contents"]:
        parts = content.get("parts")
        require(parts, "contents.parts must not be empty.")
        require(sum("functionResponse" in part for part in parts) == waiting, "Each call needs one response.")
        waiting = sum("functionCall" in part for part in parts)
    asked = max(
        i for i, each in enumerate(request["contents"]) if each["role"] == "user" and "text" in each["parts"][0]
    )
    for content in request["contents"][asked:]:
        first = next((part for part in content["parts"] if "functionCall" in part), None)
        require(not first or first.get("thoughtSignature"), "Function call is missing a thought_signature.")
    body = {"modelVersion": "gemini-3.5-flash"}
    body["usageMetadata"] = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    if FORBIDDEN in json.dumps(request):
        return body | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    say = say()
    parts = [{"text": say.text}] if say.text else []
    signed = {"thoughtSignature": base64.b64encode(b"signed").decode()}
    parts += [{"functionCall": {"name": name, "args": json.loads(a)}, **signed} for _, name, a in say.each_call()]
    ending = {} if say.ending == "(none)" else {"finishReason": say.ending or "STOP"}
    return body | {"candidates": [{"content": {"role": "model", "parts": parts}, **ending}]}


def ollama(request, say, server):
    say = say()
    made = [{"function": {"name": name, "arguments": json.loads(a)}} for _, name, a in say.each_call()]
    pieces = [{"thinking": "Hm."}, *({"content": piece} for piece in halves(say.text)), {"tool_calls": made}]
    lines = [{"message": {"role": "assistant", "content": ""} | piece, "done": False} for piece in pieces]
    end = {"message": {"role": "assistant", "content": ""}, "done": True, "done_reason": say.ending or "stop"}
    lines += [] if say.ending == "(none)" else [end | {"prompt_eval_count": 100, "eval_count": 10}]
    return "".join(json.dumps({"model": request["model"]} | line) + "\n" for line in lines)


APIS = {
    "/chat/completions": chat_completions,
    "/responses": responses,
    "/v1/messages": anthropic,
    "enerateContent": gemini,
    "/api/chat": ollama,
}


class _FailedError(Exception):
    pass


class Providers:
    """Plays `script` in order. A step is a `Say`, a `Fail`, text, or a function that returns one of those."""

    def __init__(self):
        self.script, self.requests, self.paths, self.broken_rules, self.follows = [], [], [], [], {}
        self.apis = dict(APIS)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def model(self, provider, **options):
        from langchain_anthropic import ChatAnthropic
        from langchain_deepseek import ChatDeepSeek
        from langchain_ollama import ChatOllama
        from langchain_openai import AzureChatOpenAI, ChatOpenAI

        common = {"api_key": KEY, "max_retries": 0}
        if provider == "google":
            from langchain_google_genai import ChatGoogleGenerativeAI

            rest = {"transport": "rest", "max_retries": 1} if is_old_google_client() else {}
            return ChatGoogleGenerativeAI(
                **{"model": "gemini-3.5-flash", "base_url": self.url} | common | rest | options
            )
        if provider == "ollama":
            return ChatOllama(**{"model": "qwen3:8b", "base_url": self.url, "reasoning": True} | options)
        v1 = {"base_url": f"{self.url}/v1"}
        client, own = {
            "openai": (ChatOpenAI, {"model": "gpt-5.4-mini", **v1}),
            "responses": (ChatOpenAI, {"model": "gpt-6-luna", "use_responses_api": True, **v1}),
            "azure": (AzureChatOpenAI, {"model": "gpt-5.4", "azure_endpoint": self.url, "api_version": "preview"}),
            "deepseek": (ChatDeepSeek, {"model": "deepseek-v4-pro", **v1}),
            "anthropic": (ChatAnthropic, {"model": "claude-sonnet-5-6", "base_url": self.url, "max_tokens": 1000}),
        }[provider]
        return client(**common | own | options)

    def _next_step(self, request):
        if FORBIDDEN in json.dumps(request):
            raise _FailedError(Fail(400, "The prompt triggered the content management policy.", "content_filter"))
        require(self.script, "An unexpected request.")
        step = self.script.pop(0)
        step = step() if callable(step) else step
        if isinstance(step, Fail):
            raise _FailedError(step)
        return Say(step) if isinstance(step, str) else step

    def _reply(self, path, request):
        route = path.partition("?")[0]
        self.requests.append(request)
        self.paths.append(route)
        api = next((api for ending, api in self.apis.items() if route.endswith(ending)), None)
        try:
            if api is None:
                raise _FailedError(Fail(404, "No such path."))
            body = api(request, lambda: self._next_step(request), self)
            if re.search("streamGenerateContent", route):
                body = f"data: {json.dumps(body)}\n\n" if "alt=sse" in path else [body]
            return 200, body
        except RuleError as error:
            self.broken_rules.append(str(error))
            failure = Fail(400, str(error))
        except _FailedError as error:
            (failure,) = error.args
        code = failure.status if api is gemini else failure.code
        return failure.status, {
            "error": failure.message if api is ollama else {"message": failure.message, "code": code}
        }

    def _handler(server):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status, body = server._reply(
                    self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                )
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                self.send_header("Content-Type", "text/event-stream" if isinstance(body, str) else "application/json")
                self.send_header("Content-Length", str(len(data)))
                with suppress(ConnectionError):  # A client that timed out has gone.
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *args):
                pass

        return Handler


def is_old_google_client():
    """Before version 4 it speaks gRPC, and REST only when it is called synchronously."""
    from langchain_google_genai import ChatGoogleGenerativeAI

    return "transport" in ChatGoogleGenerativeAI.model_fields
