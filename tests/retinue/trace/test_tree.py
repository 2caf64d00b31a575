import io
import random
import re
import shutil
from pathlib import Path

import pytest
from rich.cells import cell_len
from rich.console import Console

from retinue import ModelError, Result, parallel, pipeline, transcript, usage
from retinue.settings import read_settings
from retinue.testing import call
from retinue.trace.page import page
from retinue.trace.terminal import plain_lines, print_tree
from retinue.trace.tree import turns_of
from tests.kit.teams import ask, refund_tool, team, worker
from tests.kit.till import crash
from tests.kit.traces import CONTROLS, HOSTILE, approved_after, busy_thread, hostile_thread
from tests.kit.turns import decides, on, says


def outline(printed):
    """Each step's branches and label."""
    return [re.split(r":| \{|  \[", line)[0] for line in printed.splitlines() if "─ " in line]


def on_screen(events, width):
    console = Console(file=io.StringIO(), width=width, force_terminal=True, color_system="standard")
    print_tree(turns_of(events), console)
    return re.sub(r"\x1b\[[\d;]*m", "", console.file.getvalue())


def test_each_call_stands_under_its_caller_with_its_result(terminal, store):
    busy_thread(checkpointer=store)
    assert outline(terminal.out("trace", "t")) == [
        "├─ user",
        "├─ supervisor model",
        "├─ 2 calls in parallel",
        "│  ├─ prices",
        "│  │  ├─ prices model",
        "│  │  ├─ price",
        "│  │  │  └─ price returns",
        "│  │  └─ prices returns",
        "│  └─ depot",
        "│     ├─ depot model",
        "│     ├─ stocks",
        "│     │  ├─ stocks model",
        "│     │  ├─ stock",
        "│     │  │  ├─ error",
        "│     │  │  └─ stock returns a failure",
        "│     │  ├─ stocks model",
        "│     │  └─ stocks returns a failure",
        "│     └─ depot returns a failure",
        "├─ supervisor model",
        "├─ grounding guard",
        "├─ supervisor model",
        "└─ reply",
        "├─ user",
        "├─ supervisor model",
        "├─ prices",
        "│  ├─ cache hit",
        "│  └─ prices returns",
        "└─ reply",
    ]


def test_arguments_data_verdicts_and_costs_are_shown(terminal, store):
    total = usage(busy_thread(checkpointer=store), "t").total_tokens
    printed = terminal.out("trace", "t")
    assert re.search(r'depot \{"request":"Go\."\}  \[[\d.]+ m?s, 45 tokens\]', printed)
    assert 'It costs $89.90. {"total":89.9}' in printed and "OSError: disk gone" in printed
    assert re.search(r"grounding guard: .*\$12\.34", printed) and "$89.90.  [grounding passed]" in printed
    assert f"2 turns, 8 model calls, about {total:,} tokens, 1 cache hit, 1 error" in printed
    assert re.search(r"stocks +40 tokens  \[2 model calls", printed)


def test_last_keeps_the_turns_numbers_and_counts_only_those(terminal, store):
    busy_thread(checkpointer=store)
    printed = terminal.out("trace", "t", "--last", 1)
    assert printed.startswith("Turn 2") and "the last 1 of 2 turns, 1 model call," in printed
    assert "--last" in terminal.error("trace", "t", "--last", 0)


def test_calls_that_ran_in_order_are_not_called_parallel(terminal, store):
    graph = team([worker("A.", "B.", memory=True)], [ask(), ask(request="More.")], "Done.", checkpointer=store)
    graph.invoke(says("Go."), on())
    assert "2 calls in one round" in terminal.out("trace", "t")


def test_a_pipelines_steps_follow_each_other_and_only_its_parallel_ones_share_a_round(terminal, store):
    def first(request: str) -> str:
        return request

    steps = [first, parallel(worker("A.", name="a"), worker("B.", name="b")), worker("C.", name="c")]
    pipeline(steps, checkpointer=store).invoke(says("Go."), on())
    top = [line[3:10] for line in outline(terminal.out("trace", "t")) if line[0] in "├└"]
    assert top == ["user", "first", "2 calls", "c", "reply"]


def test_an_approval_shows_as_waiting_and_then_with_its_decision(terminal, store):
    graph = team([refund_tool([], approval=True)], call("refund", amount=5), "No.", checkpointer=store)
    graph.invoke(says("Refund 5."), on())
    assert outline(terminal.out("trace", "t"))[-2:] == ["└─ refund", "   └─ waits for approval"]
    graph.invoke(decides({"type": "reject", "message": "too much"}), on())
    printed = terminal.out("trace", "t")
    assert "decision: rejected: too much" in printed and "waits" not in printed


def test_the_wait_for_approval_is_not_counted_as_work():
    (turn,) = turns_of(approved_after(3 * 3600))
    (agent,) = (step for step in turn.steps if step.kind == "agent")
    assert "plus 3 h waiting for approval" in turn.cost and agent.seconds < 60


def test_a_turn_that_ended_in_the_models_error_says_so(terminal, store):
    with pytest.raises(ModelError):
        team([], ModelError("No luck."), checkpointer=store).invoke(says("Hi"), on())
    assert "error: ModelError: No luck.\n└─ no reply: the turn ended in that error" in terminal.out("trace", "t")


@pytest.mark.slow
def test_a_crash_leaves_calls_marked_unfinished(terminal):
    crash(read_settings().threads, says("pay_agent 17"), at="pay")
    printed = terminal.out("trace", "t")
    assert outline(printed)[-4:] == ["│  │  ├─ action", "│  │  └─ unfinished", "│  └─ unfinished", "└─ no reply"]
    assert "may have taken effect" in printed


def test_a_thread_stored_in_the_first_format_shows(terminal, home):
    home.mkdir()
    shutil.copy(Path(__file__).parents[2] / "fixtures" / "format_1" / "threads.sqlite", home / "threads.db")
    assert re.search(r"waits for approval: .*\$89\.90", terminal.out("trace", "refund"))
    terminal.out("trace", "refund", "--html", "trace.html")
    assert "waits for approval" in Path("trace.html").read_text(encoding="utf-8")


def test_hostile_text_stays_inside_its_own_line(terminal, store):
    hostile_thread(checkpointer=store)
    printed = terminal.out("trace", "t")
    assert not set(CONTROLS) & set(printed)
    assert [line[:13] for line in printed.splitlines() if line.startswith("└─")] == ["└─ reply: </b"]


@pytest.mark.parametrize("width", [40, 61, 80, 200])
def test_on_a_screen_text_wraps_inside_the_branches_and_is_no_markup(width):
    events = transcript(hostile_thread(), "t")
    shown = on_screen(events, width)
    assert not set(CONTROLS) & set(shown) and "[red]rich[/red]" in shown
    assert max(map(cell_len, shown.splitlines())) <= width
    steps = [line for line in shown.splitlines() if re.match(r"[│ ]*[├└]─", line)]
    assert len(steps) == len(outline("\n".join(plain_lines(turns_of(events)))))


def test_a_long_text_is_cut_on_a_screen_and_whole_in_a_pipe():
    graph = team([worker(Result.success("长" * 1000))], ask(final=True))
    graph.invoke(says("Go."), on())
    events = transcript(graph, "t")
    kept, rest = re.search(r"reply: (长+)… \((\d+) more characters\)", on_screen(events, 2000)).groups()
    assert len(kept) + int(rest) == 1000
    assert "长" * 1000 in "\n".join(plain_lines(turns_of(events)))


def test_any_part_of_a_transcript_shows_with_all_its_tokens_and_inside_the_timeline():
    """A crash leaves any prefix, a reader may filter, and workers' clocks may differ."""
    events = [*transcript(busy_thread(), "t"), *approved_after(100), *transcript(hostile_thread(), "t")]
    chance = random.Random(7)
    for _ in range(40):
        share = chance.random()
        kept = [event for event in events if chance.random() < share]
        turns = turns_of(kept)
        assert sum(step.usage.total_tokens for turn in turns for step in turn.steps) == sum(
            event.tokens for event in kept
        )
        assert HOSTILE not in "\n".join(plain_lines(turns))
        for left, width in re.findall(r'style="left:(\S+?)%;width:(\S+?)%', page("t", turns)):
            assert 0 <= float(left) <= float(left) + float(width) <= 100.02
