from pathlib import Path

import pytest
from IPython.core.formatters import DisplayFormatter

from retinue import Event, transcript, usage
from retinue.trace.page import page
from retinue.trace.tree import turns_of
from tests.kit.browser import page_of
from tests.kit.teams import team
from tests.kit.traces import CONTROLS, HOSTILE, approved_after, busy_thread, hostile_thread
from tests.kit.turns import on, says


def row(shown, label):
    return shown.locator(f"summary:has(b:text-is('{label}'))").first


def bar(shown, label):
    box = row(shown, label).locator(".rt-bar").bounding_box()
    return box["x"], box["x"] + box["width"]


def style(shown, selector, name):
    return shown.locator(selector).first.evaluate(f"element => getComputedStyle(element).{name}")


@pytest.mark.slow
def test_the_page_has_overlapping_bars_folding_steps_costs_and_two_themes(terminal, store):
    used = usage(busy_thread(checkpointer=store), "t")
    terminal.out("trace", "t", "--html", "trace.html")
    with page_of("trace.html") as shown:
        assert [request.url for request in shown.requests()] == [shown.url]
        starts, ends = zip(bar(shown, "prices"), bar(shown, "depot"), strict=True)
        assert bar(shown, "supervisor model")[0] < max(starts) < min(ends) < bar(shown, "reply")[1]

        assert row(shown, "stocks").is_visible()
        row(shown, "depot").click()
        assert not row(shown, "stocks").is_visible() and row(shown, "prices").is_visible()

        costs = [line.split("\t") for line in shown.locator("tbody tr").all_inner_texts()]
        assert {cost[0]: int(cost[8].split()[-1].replace(",", "")) for cost in costs} == used.by_agent

        light = style(shown, "body", "backgroundColor")
        shown.emulate_media(color_scheme="dark")
        assert style(shown, "body", "backgroundColor") != light
        shown.set_viewport_size({"width": 380, "height": 700})
        assert shown.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.slow
def test_a_day_of_waiting_for_approval_takes_little_of_the_timeline():
    Path("trace.html").write_text(page("t", turns_of(approved_after(86_400))), encoding="utf-8")
    with page_of("trace.html") as shown:
        track, pause = (shown.locator(name).first.bounding_box()["width"] for name in (".rt-track", ".rt-pause"))
        assert 0 < pause < track / 10
        assert "24 h" in row(shown, "approval asked").inner_text()


@pytest.mark.slow
def test_in_a_notebook_hostile_text_stays_text_and_no_style_leaks():
    """With no content security policy here, only the escaping protects."""
    beside = "<details id='own' class='rt-step rt-turn' open><summary><b>x</b></summary><table><td>y</table></details>"
    shown_thread = transcript(hostile_thread(HOSTILE), HOSTILE)._repr_html_()
    Path("cell.html").write_text(f"<meta charset='utf-8'>{beside}{shown_thread}", encoding="utf-8")
    with page_of("cell.html") as shown:
        assert (shown.title(), shown.locator("script, img").count(), len(shown.requests())) == ("", 0, 1)
        text = shown.locator(".retinue-trace").text_content()
        assert text.count('<script>document.title="run"</script>') >= 6 and not set(CONTROLS) & set(text)
        selectors = shown.evaluate(
            "[...document.styleSheets[0].cssRules].flatMap(r => [...r.cssRules].concat(r))"
            ".flatMap(r => r.selectorText ?? [])"
        )
        assert len(selectors) > 20 and all(selector.startswith(".retinue-trace") for selector in selectors)
        assert shown.locator("#own").evaluate("(own, all) => !all.some(each => own.matches(each))", selectors)


def test_the_pages_title_is_text(terminal, store):
    hostile_thread("</title><script>", checkpointer=store)
    terminal.out("trace", "</title><script>", "--html", "trace.html")
    assert "<script" not in Path("trace.html").read_text(encoding="utf-8")


def test_a_page_that_cannot_be_written_is_one_line_of_error(terminal, store):
    busy_thread(checkpointer=store)
    assert "cannot be written" in terminal.error("trace", "t", "--html", "absent/trace.html")


def test_a_transcript_is_a_list_of_events_that_ipython_shows_as_a_trace():
    graph = team([], "Hello.")
    graph.invoke(says("Hi"), on())
    events = transcript(graph, "t")
    assert isinstance(events, list) and {type(event) for event in events} == {Event}
    shown, _ = DisplayFormatter().format(events)
    assert "└─ reply: Hello." in shown["text/plain"] and "Hello." in shown["text/html"]
    assert transcript(graph, "unknown") == [] and "0 turns" in transcript(graph, "unknown")._repr_html_()
