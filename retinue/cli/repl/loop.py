"""`chat`: a conversation at a terminal, or line by line from a pipe."""

import sys
from contextlib import redirect_stdout
from typing import Any

from rich.console import Console

from retinue.cli import approval_prompt
from retinue.cli.conversation import Answer, Conversation
from retinue.cli.output import remark, show
from retinue.cli.repl.line_editor import HOW_TO_LEAVE, Keyboard
from retinue.cli.repl.markdown import rendered
from retinue.cli.repl.progress import Working
from retinue.cli.repl.turn_runner import TurnLoop, TurnStoppedError
from retinue.nodes.spec.errors import InputError, ModelError, ThreadBusyError
from retinue.nodes.text.language import Language, language_of
from retinue.nodes.text.phrases import Phrase
from retinue.settings import read_settings

_LEAVING = {"exit", "quit", "/exit", "/quit", "退出"}
_STOPPED = Phrase("Stopped. The thread is intact.", "已停止，对话记录完好。")
_HAD_STARTED = Phrase(
    "{name} had already started, and may have taken effect.", "{name} 此前已经开始执行，可能已经生效。"
)


class Chat:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._language: Language = "en"
        self._waits = False
        self._keyboard = Keyboard(read_settings().retinue_home.expanduser() / "history") if sys.stdin.isatty() else None
        self._loop = TurnLoop(ignore_between_turns=self._keyboard is not None)
        conversation.run = self._run

    def hold(self) -> None:
        remark(f"Thread {self._conversation.thread}. {HOW_TO_LEAVE}")
        with self._loop.opened():
            self._take_turn(None)
            while (text := self._read()).strip().lower() not in _LEAVING:
                if text.strip():
                    self._language = language_of(text, self._language)
                    self._take_turn(text)

    def _read(self) -> str:
        try:
            if self._keyboard is None:
                return input()
            remark("")
            return self._keyboard.read(f"{approval_prompt.QUESTION.say(self._language)} " if self._waits else "> ")
        except EOFError:
            return "exit"

    def _take_turn(self, text: str | None) -> None:
        """With no text, take up what the thread has left open."""
        try:
            with redirect_stdout(sys.stderr):  # An application's own prints must not mix with the answer.
                answer = self._conversation.take_up() if text is None else self._conversation.say(text)
            if answer:
                self._show(answer)
        except (TurnStoppedError, KeyboardInterrupt) as stop:
            self._waits = False
            started = [_HAD_STARTED.say(self._language, name=name) for name in self._conversation.stop()]
            remark(" ".join([_STOPPED.say(self._language), *started]))
            # A pipe's next lines were written for a turn that ended.
            if self._keyboard is None or isinstance(stop, KeyboardInterrupt):
                raise KeyboardInterrupt from None
        except (InputError, ModelError, ThreadBusyError) as error:
            if self._keyboard is None:
                raise
            remark(f"Error: {error}")
            self._waits = self._conversation.waits()

    def _run(self, given: Any) -> bool:
        with Working(self._language) as working:
            return self._loop.run(self._stream(given, working))

    async def _stream(self, given: Any, working: Working) -> bool:
        graph, ran = self._conversation.graph, False
        async for mode, chunk in graph.astream(given, self._conversation.config, stream_mode=["custom", "updates"]):
            ran |= mode == "updates"
            if mode == "custom":
                working.hear(chunk)
        return ran

    def _show(self, answer: Answer) -> None:
        self._language, self._waits = self._conversation.language(), bool(answer.pending)
        if not (self._keyboard and sys.stdout.isatty()):
            show(answer.reply)
            return
        console = Console()
        console.print(
            approval_prompt.as_panel(answer.pending, self._language) if self._waits else rendered(answer.reply, console)
        )
