"""Show who is working while a turn runs, and the reply as it is written, from the graph's progress events."""

from typing import Any, Self

from rich.console import Console, Group
from rich.live import Live
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from retinue.cli.output import print_stderr
from retinue.cli.repl.markdown import render_markdown
from retinue.inert import inert_line
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase
from retinue.trace.clock import duration

_THINKING = Phrase("Thinking… (Ctrl-C stops)", "思考中…（按 Ctrl-C 停止）")
_WORKING = Phrase("{agent} is working…", "{agent} 处理中…")
_USING = Phrase("{agent} is using {tool}…", "{agent} 正在使用 {tool}…")
_STATUS_SYMBOLS = {"success": "✓", "needs_more_input": "?"}


class ProgressDisplay:
    """On a terminal, a spinner for each sub-agent at work. Elsewhere, a line as each one starts.

    The reply so far is drawn above the spinners and is erased with them, so words that were taken back leave no trace.
    """

    def __init__(self, language: Language) -> None:
        self._language = language
        self._console = Console(stderr=True)
        self._supervisor = self._spinner(_THINKING)
        self._subagents: dict[str, Spinner] = {}
        self._reply = ""
        self._live = Live(console=self._console, transient=True, refresh_per_second=10, get_renderable=self._frame)

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *error: object) -> None:
        self._reply = ""
        self._live.stop()

    def update(self, event: Any) -> None:
        """Apply one progress event. Unknown ones are ignored, because tools may write anything to the same stream."""
        match event:
            case {"event": "delta", "text": str(text)}:
                self._reply += text
            case {"event": "reset" | "reply"}:
                self._reply = ""
            case {"event": "started", "agent": str(agent)} if not self._console.is_interactive:
                print_stderr(inert_line(_WORKING.say(self._language, agent=agent)))
            case {"event": "started", "agent": str(agent), "call": str(call)}:
                self._subagents[call] = self._spinner(_WORKING, agent=agent)
            case {"event": "tool", "agent": str(agent), "tool": str(tool), "call": str(call)}:
                subagent_call = call if call in self._subagents else call.rpartition("/")[0]
                spinner = self._spinner(_USING, agent=agent, tool=tool)
                if subagent_call in self._subagents:
                    self._subagents[subagent_call] = spinner
                else:
                    self._supervisor = spinner
            case {"event": "finished", "agent": str(agent), "call": str(call)} if self._subagents.pop(call, None):
                self._supervisor = self._spinner(_THINKING)
                done = f"{_STATUS_SYMBOLS.get(event['status'], '✗')} {inert_line(agent)}  {duration(event['seconds'])}"
                self._console.print(Text(done, "dim"))
        if self._live.is_started and not self._reply:  # Deltas may come by the hundred, so they wait for a frame.
            self._live.refresh()

    def _frame(self) -> Group:
        spinners = [*self._subagents.values()] or [self._supervisor]
        return Group(self._end_of_reply(len(spinners)), *spinners)

    def _end_of_reply(self, lines_below: int) -> SegmentLines:
        """As much as fits on the screen: a line that has scrolled off cannot be erased."""
        if not (reply := self._reply):
            return SegmentLines([])
        room = max(1, self._console.height - lines_below - 1)
        lines = self._console.render_lines(render_markdown(reply, self._console), pad=False)
        return SegmentLines(lines[-room:], new_lines=True)

    def _spinner(self, phrase: Phrase, **names: str) -> Spinner:
        return Spinner("dots", Text(inert_line(phrase.say(self._language, **names)), "dim"))
