"""Show who is working while a turn runs, from the graph's progress events."""

from typing import Any, Self

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from retinue.cli.output import remark
from retinue.inert import inert_line
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase
from retinue.trace.clock import duration

_THINKING = Phrase("Thinking… (Ctrl-C stops)", "思考中…（按 Ctrl-C 停止）")
_WORKING = Phrase("{agent} is working…", "{agent} 处理中…")
_USING = Phrase("{agent} is using {tool}…", "{agent} 正在使用 {tool}…")
_MARKS = {"success": "✓", "needs_more_input": "?"}


class Working:
    """On a terminal, a spinner for each sub-agent at work. Elsewhere, a line as each one starts."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._console = Console(stderr=True)
        self._idle = self._spinner(_THINKING)
        self._busy: dict[str, Spinner] = {}
        self._live = Live(self._idle, console=self._console, transient=True)

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def hear(self, event: Any) -> None:
        """An application's tools may write anything to the same stream, so what is not known is passed over."""
        match event:
            case {"event": "started", "agent": str(agent)} if not self._console.is_interactive:
                remark(inert_line(_WORKING.say(self._language, agent=agent)))
            case {"event": "started", "agent": str(agent), "call": str(call)}:
                self._busy[call] = self._spinner(_WORKING, agent=agent)
            case {"event": "tool", "agent": str(agent), "tool": str(tool), "call": str(call)}:
                inside = call if call in self._busy else call.rpartition("/")[0]
                shown = self._spinner(_USING, agent=agent, tool=tool)
                if inside in self._busy:
                    self._busy[inside] = shown
                else:
                    self._idle = shown
            case {"event": "finished", "agent": str(agent), "call": str(call)} if self._busy.pop(call, None):
                self._idle = self._spinner(_THINKING)
                done = f"{_MARKS.get(event['status'], '✗')} {inert_line(agent)}  {duration(event['seconds'])}"
                self._console.print(Text(done, "dim"))
        self._live.update(Group(*self._busy.values()) if self._busy else self._idle, refresh=self._live.is_started)

    def _spinner(self, phrase: Phrase, **names: str) -> Spinner:
        return Spinner("dots", Text(inert_line(phrase.say(self._language, **names)), "dim"))
