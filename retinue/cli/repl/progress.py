"""Show who is working while a turn runs, from the graph's progress events."""

from typing import Any, Self

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from retinue.cli.output import print_stderr
from retinue.inert import inert_line
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase
from retinue.trace.clock import duration

_THINKING = Phrase("Thinking… (Ctrl-C stops)", "思考中…（按 Ctrl-C 停止）")
_WORKING = Phrase("{agent} is working…", "{agent} 处理中…")
_USING = Phrase("{agent} is using {tool}…", "{agent} 正在使用 {tool}…")
_STATUS_SYMBOLS = {"success": "✓", "needs_more_input": "?"}


class ProgressDisplay:
    """On a terminal, a spinner for each sub-agent at work. Elsewhere, a line as each one starts."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._console = Console(stderr=True)
        self._supervisor = self._spinner(_THINKING)
        self._subagents: dict[str, Spinner] = {}
        self._live = Live(self._supervisor, console=self._console, transient=True)

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def update(self, event: Any) -> None:
        """Apply one progress event. Unknown ones are ignored, because tools may write anything to the same stream."""
        match event:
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
        self._live.update(
            Group(*self._subagents.values()) if self._subagents else self._supervisor, refresh=self._live.is_started
        )

    def _spinner(self, phrase: Phrase, **names: str) -> Spinner:
        return Spinner("dots", Text(inert_line(phrase.say(self._language, **names)), "dim"))
