"""A scripted Chat Completions server on loopback, in a process of its own.

It prints its port, serves until its standard input closes, then prints what it was sent. Requests are measured only
then, so that the measuring delays no reply.
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.peers import billing, script, shop
from benchmarks.peers.team import order_in

ROOT = Path(__file__).parents[2]
JSON = "application/json"


class Server:
    """As a context manager, it gives `url`. Afterwards it has `requests`, `faults` and its own `cpu_seconds`.

    `with_tokenizer` is a Python that has one. Requests are then billed, and `tokens_a_second` can pace the replies.
    """

    def __init__(
        self, latency: float = 0, relay: bool = True, tokens_a_second: float = 0, with_tokenizer: Path | None = None
    ):
        options = {"latency": latency, "relay": relay, "tokens_a_second": tokens_a_second}
        options["has_tokenizer"] = bool(with_tokenizer)
        self._command = [with_tokenizer or sys.executable, "-m", __name__, json.dumps(options)]

    def __enter__(self):
        self._process = subprocess.Popen(self._command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.url = f"http://127.0.0.1:{int(self._process.stdout.readline())}/v1"
        return self

    def __exit__(self, *error):
        if report := self._process.communicate()[0]:  # Ctrl-C ends the server too, with no report.
            self.requests, self.faults, self.cpu_seconds = json.loads(report)


class Model:
    def __init__(self, latency: float, relay: bool, tokens_a_second: float = 0, tokenizer=None):
        self.latency, self.relay, self.tokens_a_second, self.tokenizer = latency, relay, tokens_a_second, tokenizer
        self.exchanges, self.faults = [], []

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One kept-alive connection. asyncio sets TCP_NODELAY on it."""
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
                started = time.monotonic()
                try:
                    status, (kind, pieces) = "200 OK", self.reply(body)
                except (LookupError, TypeError, ValueError) as error:
                    self.faults.append(f"The script has no answer ({error!r}) to: {body[-300:].decode()}")
                    status, kind = "400 Bad Request", JSON
                    pieces = [(0, json.dumps({"error": {"message": self.faults[-1]}}))]
                length = sum(len(piece) for _, piece in pieces)
                unsent = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\n\r\n"
                for seconds, piece in pieces:
                    await asyncio.sleep(started + seconds - time.monotonic())
                    writer.write(f"{unsent}{piece}".encode())
                    unsent = ""
        writer.close()

    def reply(self, body: bytes) -> tuple[str, list[tuple[float, str]]]:
        """The content type, and each piece of the response with the seconds after which it is sent."""
        request = json.loads(body)
        completion = self._completion(script.answer(request, relay=self.relay), len(body))
        (choice,) = completion["choices"]
        message = choice["message"]
        self.exchanges.append((body, message))
        tokens = billing.written_tokens(message, self.tokenizer.encode) if self.tokens_a_second else 1
        if not request.get("stream"):
            return JSON, [(self._due(tokens), json.dumps(completion))]
        calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls", ()))]
        *words, last = self._deltas(message | ({"tool_calls": calls} if calls else {}))
        chunk = completion | {"object": "chat.completion.chunk"}

        def event(delta: dict, ending: str | None = None) -> str:
            choices = [{"index": 0, "delta": delta, "finish_reason": ending}]
            return f"data: {json.dumps(chunk | {'choices': choices} | ({} if ending else {'usage': None}))}\n\n"

        pieces = [(self._due(count), event(delta)) for count, delta in enumerate(words, 1)]
        ending = f"{event(last, choice['finish_reason'])}data: [DONE]\n\n"
        return "text/event-stream", [*pieces, (self._due(tokens), ending)]

    def _due(self, tokens: int) -> float:
        return self.latency + (tokens - 1) / (self.tokens_a_second or 1)

    def _deltas(self, message: dict) -> Iterator[dict]:
        """Unpaced, a reply is one chunk, so that a contender that streams pays for no more pieces than the others."""
        if self.tokens_a_second and message["content"]:
            for token in self.tokenizer.encode(message["content"]):
                yield {"role": "assistant", "content": self.tokenizer.decode([token])}
            yield {}
        else:
            yield message

    def _completion(self, answer: str | script.Calls, request_bytes: int) -> dict:
        serial = f"{len(self.exchanges):020}"  # With the rest, as long as a provider's ids.
        if isinstance(answer, str):
            message, ending = {"content": answer}, "stop"
        else:
            functions = [
                {"name": name, "arguments": json.dumps(given, separators=(",", ":"))} for name, given in answer
            ]
            calls = [{"id": f"call_{serial}{n:04}", "type": "function", "function": f} for n, f in enumerate(functions)]
            message, ending = {"content": None, "tool_calls": calls}, "tool_calls"
        read, written = request_bytes // 4, len(json.dumps(message)) // 4
        return {
            "id": f"chatcmpl-{serial}",
            "object": "chat.completion",
            "created": 1_767_225_600,
            "model": shop.MODEL,
            "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": ending}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }

    def measured(self) -> list[dict]:
        """`repeated` is the share of a prompt, tools first as a provider reads it, that opened the agent's last one."""
        previous, requests, cache = {}, [], billing.PromptCache()
        for body, written in self.exchanges:
            request = json.loads(body)
            agent, questions = script.agent_of(request), script.questions_in(request)
            prompt = [json.dumps(part) for part in (request.get("tools"), *request["messages"])]
            requests.append(
                {
                    "agent": agent,
                    "order": order_in(questions[-1]),
                    "opens_turn": agent == "supervisor" and request["messages"][-1]["role"] == "user",
                    "bytes": len(body),
                    "repeated": _shared_start(previous.get(agent, []), prompt) / sum(map(len, prompt)),
                    "earlier_turns": len(questions) - 1,
                    "tokens": self.tokenizer and billing.billed(request, written, cache, self.tokenizer.encode),
                }
            )
            previous[agent] = prompt
        return requests


def _shared_start(before: list[str], now: list[str]) -> int:
    shared = 0
    for old, new in zip(before, now, strict=False):
        if old != new:
            return shared + len(os.path.commonprefix([old, new]))  # noqa: RUF071  Text, not paths.
        shared += len(new)
    return shared


async def main(has_tokenizer: bool, **options) -> None:
    if has_tokenizer:
        import bpe_openai

        options["tokenizer"] = bpe_openai.get_encoding("o200k_base")
    model = Model(**options)
    server = await asyncio.start_server(model.serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    started = time.process_time()
    await asyncio.to_thread(sys.stdin.read)
    server.close()
    cpu_seconds = time.process_time() - started
    print(json.dumps([model.measured(), model.faults, cpu_seconds]), flush=True)


if __name__ == "__main__":
    asyncio.run(main(**json.loads(sys.argv[1])))
