"""A Chat Completions server on loopback that sends a reply piece by piece, and can wait between two pieces."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_openai import ChatOpenAI

from tests.kit.endpoint import USAGE, completion, tool_call


def tokens(text):
    return re.findall(r"\s*\S{1,5}|\s+", text)


def calling(tool, /, **arguments):
    return {"tool_calls": [tool_call(tool, **arguments) | {"index": 0}]}


class WritingEndpoint:
    """Each reply is a list. Text in it is sent token by token, a dictionary is a delta, and a function is called.

    A dictionary with `finish_reason` ends the reply in that way. A request that asks for no stream gets it whole.
    """

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def model(self, **options):
        return ChatOpenAI(model="scripted", base_url=self.url, api_key="sk-loopback-key", max_retries=0, **options)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def _choices(self):
        finish = "stop"
        for part in self.replies.pop(0):
            if callable(part):
                part()
            elif isinstance(part, str):
                yield from ({"delta": {"role": "assistant", "content": token}} for token in tokens(part))
            elif "finish_reason" in part:
                finish = part["finish_reason"]
            else:
                yield {"delta": {"role": "assistant", **part}}
        if finish:
            yield {"delta": {}, "finish_reason": finish}

    def _whole(self):
        choices = list(self._choices())
        text = "".join(choice["delta"].get("content", "") for choice in choices)
        calls = [call for choice in choices for call in choice["delta"].get("tool_calls", ())]
        return completion(text, calls, choices[-1].get("finish_reason"))["body"]

    def _handler(endpoint):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                endpoint.requests.append(request)
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
                self.end_headers()
                with suppress(ConnectionError):  # A client that timed out has gone.
                    if not request.get("stream"):
                        self.wfile.write(json.dumps(endpoint._whole()).encode())
                        return
                    for choice in endpoint._choices():
                        self._send(choices=[{"index": 0, **choice}])
                    self._send(choices=[], usage=USAGE)
                    self.wfile.write(b"data: [DONE]\n\n")

            def _send(self, **body):
                head = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
                self.wfile.write(f"data: {json.dumps(head | body)}\n\n".encode())

            def log_message(self, *args):
                pass

        return Handler
