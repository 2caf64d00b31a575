"""The chat's loop: read a message, run a turn, print the answer."""

import sys
from contextlib import redirect_stdout
from typing import Any

from rich.console import Console

from retinue.checkpoints.run import with_configurable
from retinue.cli import approval_prompt
from retinue.cli.conversation import Answer, Conversation
from retinue.cli.output import print_stderr, print_stdout
from retinue.cli.repl.line_editor import EXIT_HINT, LineEditor
from retinue.cli.repl.markdown import render_markdown
from retinue.cli.repl.progress import ProgressDisplay
from retinue.cli.repl.turn_runner import TurnRunner, TurnStoppedError
from retinue.nodes.spec.errors import InputError, ModelError, ThreadBusyError
from retinue.nodes.text.language import Language, language_of
from retinue.nodes.text.phrases import Phrase
from retinue.settings import read_settings

_EXIT_WORDS = {"exit", "quit", "/exit", "/quit", "退出"}
_STOPPED = Phrase("Stopped. The thread is intact.", "已停止，对话记录完好。")
_ALREADY_STARTED = Phrase(
    "{name} had already started, and may have taken effect.", "{name} 此前已经开始执行，可能已经生效。"
)


class ChatLoop:
    """Reads from a line editor at a terminal, or line by line from a pipe. On a pipe, an error ends the chat."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._language: Language = "en"
        self._awaiting_approval = False
        self._editor = LineEditor(read_settings().retinue_home.expanduser() / "history") if sys.stdin.isatty() else None
        self._is_at_terminal = self._editor is not None and sys.stdout.isatty()
        self._runner = TurnRunner(ignore_between_turns=self._editor is not None)
        conversation.run_graph = self._run_graph

    def run(self) -> None:
        print_stderr(f"Thread {self._conversation.thread}. {EXIT_HINT}")
        with self._runner.handling_ctrl_c():
            self._run_turn(None)
            while (text := self._read()).strip().lower() not in _EXIT_WORDS:
                if text.strip():
                    self._language = language_of(text, self._language)
                    self._run_turn(text)

    def _read(self) -> str:
        try:
            if self._editor is None:
                return input()
            print_stderr("")
            return self._editor.read(
                f"{approval_prompt.QUESTION.say(self._language)} " if self._awaiting_approval else "> "
            )
        except EOFError:
            return "exit"

    def _run_turn(self, text: str | None) -> None:
        """Send `text` and print the answer. With `None`, show a pending approval or finish an interrupted turn."""
        try:
            with redirect_stdout(sys.stderr):  # An application's own prints must not mix with the answer.
                answer = self._conversation.reopen() if text is None else self._conversation.say(text)
            if answer:
                self._print_answer(answer)
        except (TurnStoppedError, KeyboardInterrupt) as stop:
            self._awaiting_approval = False
            started = [_ALREADY_STARTED.say(self._language, name=name) for name in self._conversation.stop()]
            print_stderr(" ".join([_STOPPED.say(self._language), *started]))
            # With piped input, exit: the remaining lines assume that this turn finished.
            if self._editor is None or isinstance(stop, KeyboardInterrupt):
                raise KeyboardInterrupt from None
        except (InputError, ModelError, ThreadBusyError) as error:
            if self._editor is None:
                raise
            print_stderr(f"Error: {error}")
            self._awaiting_approval = self._conversation.has_pending_approval()

    def _run_graph(self, graph_input: Any) -> bool:
        with ProgressDisplay(self._language) as progress:
            return self._runner.run(self._stream(graph_input, progress))

    async def _stream(self, graph_input: Any, progress: ProgressDisplay) -> bool:
        graph, ran = self._conversation.graph, False
        # What was written to a pipe cannot be taken back, so it gets each reply whole.
        config = with_configurable(self._conversation.config, deltas=self._is_at_terminal)
        async for mode, chunk in graph.astream(graph_input, config, stream_mode=["custom", "updates"]):
            ran |= mode == "updates"
            if mode == "custom":
                progress.update(chunk)
        return ran

    def _print_answer(self, answer: Answer) -> None:
        self._language, self._awaiting_approval = self._conversation.language(), bool(answer.pending)
        if not self._is_at_terminal:
            print_stdout(answer.reply)
            return
        console = Console()
        console.print(
            approval_prompt.as_panel(answer.pending, self._language)
            if self._awaiting_approval
            else render_markdown(answer.reply, console)
        )
