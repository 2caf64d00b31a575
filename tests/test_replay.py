"""Recorded conversations that real models got right, replayed through `supervisor()` at its defaults."""

import pytest

from benchmarks import recordings, replay
from retinue.nodes.guards.grounding import figures_only, ungrounded

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not recordings.is_present(), reason="the recorded conversations are not in ../shared/data"),
]


@pytest.mark.parametrize(("domain", "caught"), [("airline", 0.9), ("retail", 0.98), ("telecom", None)])
def test_right_replies_and_writes_pass_and_altered_amounts_do_not(domain, caught):
    score = replay.measure(domain)
    assert len(score.changed) <= 0.02 * score.replies, score.changed
    assert score.writes and not score.writes_stopped
    assert not score.out_of_window
    if caught:  # The telecom replies hold only a few amounts.
        assert len(score.altered_missed) <= (1 - caught) * score.altered
        assert len(score.swapped_missed) <= 0.2 * score.swapped


@pytest.mark.parametrize("domain", recordings.FILES)
def test_the_short_form_of_evidence_gives_the_same_answers(domain):
    for conversation in recordings.load(domain):
        evidence = [conversation.policy]
        for turn in conversation.turns:
            evidence += [turn.user, *(call["result"] for calls in turn.rounds for call in calls)]
            short = [figures_only(each) for each in evidence]
            assert [figures_only(each) for each in short] == short
            assert ungrounded(turn.reply, short) == ungrounded(turn.reply, evidence)
