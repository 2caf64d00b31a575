"""A scripted Chat Completions server on loopback, as strict about histories as a real provider."""

import json
import re
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_openai import ChatOpenAI

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


def tool_call(tool, /, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}


def completion(content=None, calls=(), finish=None, usage=USAGE, **extra):
    message = {"role": "assistant", "content": content, **extra} | ({"tool_calls": list(calls)} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    body = {"id": "c", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}
    return {"status": 200, "body": body | ({"usage": usage} if usage else {})}


def history_fault(messages):
    """Why a provider would refuse these messages, in OpenAI's format, or `None`."""
    unanswered, seen = [], set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return f"a result with no call: {message}"
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            return f"calls with no result: {unanswered}"
        if message["role"] == "assistant" and not (message.get("content") or message.get("tool_calls")):
            return "an empty assistant message"
        for call in message.get("tool_calls") or ():
            if not call["id"] or call["id"] in seen or not re.fullmatch(r"[\w-]{1,64}", call["function"]["name"]):
                return f"a bad id or name: {call}"
            if not isinstance(json.loads(call["function"]["arguments"]), dict):
                return f"arguments that are no object: {call}"
            seen.add(call["id"])
            unanswered.append(call["id"])
    return f"calls with no result: {unanswered}" if unanswered else None


class LoopbackEndpoint:
    """Plays `script` in order, then asks `answer(request)`.

    A reply is `{"status": …, "body": …}`, where a text body is sent as an event stream.
    """

    def __init__(self):
        self.script, self.answer, self.requests, self.faults = [], None, [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def model(self, **options):
        return ChatOpenAI(**{"model": "scripted", "base_url": self.url, "api_key": "sk-loopback-key"} | options)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
        assert not self.faults

    def _reply(self, request):
        self.requests.append(request)
        fault = history_fault(request.get("messages", []))
        if not fault and not self.script and not self.answer:
            fault = f"an unexpected request: {request}"
        if fault:
            self.faults.append(fault)
            return {"status": 400, "body": {"error": {"message": fault}}}
        reply = self.script.pop(0) if self.script else self.answer(request)
        return streamed(reply) if request.get("stream") else reply

    def _handler(endpoint):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                found = self.path == "/v1/chat/completions"
                reply = endpoint._reply(request) if found else {"status": 404, "body": {"error": "no such path"}}
                streams = isinstance(reply["body"], str)
                body = (reply["body"] if streams else json.dumps(reply["body"])).encode()
                self.send_response(reply["status"])
                self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Retry-After-Ms", "1")
                with suppress(ConnectionError):  # A client that timed out has gone.
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *args):
                pass

        return Handler


def event_stream(*chunks):
    """A streamed reply. A chunk is a choice, such as `{"delta": …}`, or `{"usage": …}` or `{"error": …}`."""
    bodies = [{"choices": [{"index": 0, **each}]} if "delta" in each else {"choices": [], **each} for each in chunks]
    head = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    return {
        "status": 200,
        "body": "".join(f"data: {json.dumps(head | body)}\n\n" for body in bodies) + "data: [DONE]\n\n",
    }


def streamed(reply):
    """A completion as a provider would stream it, with its text and arguments in pieces. An error stays as it is."""
    body = reply["body"]
    if isinstance(body, str) or "choices" not in body:
        return reply
    (choice,) = body["choices"]
    opening = dict(choice["message"])
    text, calls = opening.pop("content", None) or "", opening.pop("tool_calls", None) or ()
    deltas = [opening, *({"content": piece} for piece in _pieces(text))]
    for index, call in enumerate(calls):
        function = dict(call["function"])
        pieces = _pieces(function.pop("arguments")) if isinstance(function.get("arguments"), str) else []
        deltas.append({"tool_calls": [call | {"index": index, "function": function}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in pieces]
    bill = [{"usage": body["usage"]}] if "usage" in body else []
    ending = {"delta": {}, "finish_reason": choice["finish_reason"]}
    return event_stream(*({"delta": delta} for delta in deltas), ending, *bill)


def _pieces(text):
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]
