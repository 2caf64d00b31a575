"""`retinue chat`: on a real pseudo-terminal in a process of its own, and from a pipe."""

import io
import os
import re
import signal
import stat
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pytest
from rich.console import Console

from retinue.cli.approval_prompt import as_panel, as_text
from retinue.cli.repl.markdown import render_markdown
from tests.kit.endpoint import completion, tool_call
from tests.kit.till import ledger
from tests.kit.traces import CONTROLS, HOSTILE

UP = "\x1b[A"
READY = "\x1b[?2004h"
"""The line editor turns bracketed paste on when it begins to read."""


class Session:
    def __init__(self, child):
        self.child = child

    def sees(self, text):
        self.child.expect_exact(text)
        return self.child.before

    def types(self, keys):
        self.sees(READY)
        self.child.send(keys)


@contextmanager
def chat():
    env = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "PYTHONPATH": str(Path(__file__).parents[3])}
    command = ["-m", "retinue", "chat", "--thread", "t", "--app", "tests.kit.chat_app:graph"]
    with pexpect.spawn(sys.executable, command, env=env, encoding="utf-8", timeout=90) as child:
        session = Session(child)
        yield session
        session.types("\x04")
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0


def through_the_clerk(tool, **arguments):
    return [
        completion(calls=[tool_call("clerk", request="Go.", final=True)]),
        completion(calls=[tool_call(tool, **arguments)]),
    ]


def heard(served):
    return served.requests[-1]["messages"][-1]["content"]


def drawn(renderable_for, width=80):
    console = Console(file=io.StringIO(), width=width, force_terminal=True, color_system="standard")
    console.print(renderable_for(console))
    return re.sub(r"\x1b\[[\d;]*m", "", console.file.getvalue())


@pytest.mark.slow
def test_ctrl_c_stops_a_tool_or_a_model_at_once_and_history_outlasts_the_run(served, home):
    asked, over = threading.Event(), threading.Event()
    served.answer = lambda request: (asked.set(), over.wait(), completion("Too late."))[-1]
    served.script += through_the_clerk("dig")
    with chat() as user:
        user.types("Dig.\r")
        user.sees("clerk is using dig")
        for _ in range(3):  # As people do. Not as keys, since each one drops the output that is still unread.
            user.child.kill(signal.SIGINT)
            time.sleep(0.005)
        user.sees("Stopped.")
        user.types("Think.\r")
        assert asked.wait(90)
        user.child.sendintr()
        user.sees("Stopped.")
        served.script.append(completion("**Bold** words"))
        user.types("dropped\x03")
        user.types("\x1b[200~第一行\n第二行错\x1b[201~\x7f\r")
        user.sees("\x1b[1mBold\x1b[0m words")
        assert heard(served) == "第一行\n第二行"
    over.set()
    assert stat.S_IMODE((home / "history").stat().st_mode) == 0o600

    served.script.append(completion("Again."))
    with chat() as user:
        user.types("")
        user.sees(">")
        user.child.send(UP)
        user.sees("第二行")
        user.child.send("\r")
        user.sees("Again.")
    assert heard(served) == "第一行\n第二行"


@pytest.mark.slow
def test_an_action_that_was_stopped_is_not_run_again_by_any_later_command(served, terminal):
    served.script += through_the_clerk("pay", amount=25)
    with chat() as user:
        user.types("Pay 25.\r")
        user.sees("amount: 25")
        user.types("yes\r")
        user.sees("inside pay")
        user.child.sendintr()
        user.sees("pay had already started")
    assert "Nothing waits" in terminal.error("approve", "--thread", "t")
    served.script.append(completion("Check your account."))
    assert terminal.out("ask", "yes", "--thread", "t") == "Check your account.\n"
    assert ledger() == ["pay"] and "outcome of pay is unknown" in str(served.requests[-1])


def test_a_piped_chat_prints_the_replies_as_they_are_and_names_who_works(terminal, served, monkeypatch, home):
    monkeypatch.setattr(sys, "stdin", io.StringIO("Pay 25.\nno\n"))
    served.script += [*through_the_clerk("pay", amount=25), completion("**Not** paid.\nSorry.")]
    status, out, err = terminal.run("chat", "--app", "tests.kit.chat_app:graph", "--user", "a b")
    asked = "This needs your approval:\n- pay amount: 25\nApprove? (yes / no)\n"
    assert out == f"{asked}**Not** paid.\nSorry.\n\nThe request was rejected, so nothing was changed.\n"
    assert "clerk is working" in err and re.search(r"To continue: retinue chat --thread \w+ --user 'a b'\n", err)
    assert (status, ledger(), (home / "history").exists()) == (0, [], False)


def test_a_pipeline_can_be_talked_to_and_approved(terminal, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("a letter\nyes\nanother\n"))
    out = terminal.out("chat", "--app", "tests.kit.chat_app:post", "--thread", "t")
    assert out.count("needs your approval") == 2 and "Sent A LETTER" in out
    assert terminal.json("approve", "--thread", "t", "--json")["reply"] == "Sent ANOTHER"


def test_markdown_is_rendered_and_single_lines_stay_apart():
    shown = drawn(lambda console: render_markdown("**Order** 9527\r\nshipped\n\n- one\n\n| a |\n|---|\n| b |", console))
    assert [line.strip(" ─") for line in shown.splitlines() if line.strip(" ─")] == [
        "Order 9527",
        "shipped",
        "• one",
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "[bank](http://localhost/other) ![a](b.png)",
        "<http://localhost/%1b[2J>",
        "&#x202e; &#27;",
        "<b>a</b> <!-- hidden --> </kbd> [red]x[/red]",
        "[note]: http://localhost/",
        "2*3*4",
        "9527. shipped\n9530. lost",
    ],
)
def test_what_markdown_would_hide_link_or_alter_is_shown_as_written(reply):
    assert [
        line.strip() for line in drawn(lambda console: render_markdown(reply, console)).splitlines()
    ] == reply.split("\n")


def test_a_table_too_wide_for_the_screen_loses_nothing():
    reply = "| name | place |\n|---|---|\n| Wolfeschlegelsteinhausen | Llanfairpwllgwyngyll |"
    assert "Wolfeschlegelsteinhausen" in drawn(lambda console: render_markdown(reply, console), width=30)


def test_hostile_text_reaches_the_screen_from_neither_a_reply_nor_an_approval():
    actions = [{"name": "pay", "args": {}, "description": f"{HOSTILE}\n2. Pay nothing"}]
    panel = drawn(lambda console: as_panel(actions, "en"))
    assert not set(CONTROLS) & set(panel + drawn(lambda console: render_markdown(HOSTILE, console)))
    assert "[red]rich[/red]" in panel and re.findall(r"(?m)^│ (\d)\.", panel) == ["1"]
    assert len(as_text(actions, "zh").splitlines()) == 3
