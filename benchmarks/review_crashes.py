"""The crash test's second part: kill a real process inside `decide`, then have staff decide what is still listed."""

import signal

from benchmarks.kill_points import Progress, Trial, die_at, spread
from retinue import Verdict, decide, open_checkpointer, pending_reviews, transcript
from tests.kit.processes import die, exit_codes, forks, start
from tests.kit.refunds import CONFIG, EXPLAINS, refund_desk, refunds_paid
from tests.kit.turns import decides, says


def reviewing_desk(store, shop):
    return refund_desk(store, shop, policy=lambda call: Verdict.review() if call.is_action else Verdict.allow())


def approve_all(graph):
    for review in pending_reviews(graph):
        decide(graph, review.id, {"type": "approve"}, by="staff")


def victim(threads, shop, point, progress):
    start_counting = die_at(point, progress)
    graph = reviewing_desk(open_checkpointer(threads), shop)
    graph.invoke(says(EXPLAINS), CONFIG)
    graph.invoke(decides("approve"), CONFIG)
    start_counting()
    approve_all(graph)
    if point:
        die()


class ReviewCrashTest:
    def __init__(self, databases):
        self._databases = databases
        self.whole, self._story, paid = self._run(0)
        assert paid == 1

    def run(self, kills, seed=0):
        return [self.trial(point) for point in sorted(set(spread(self.whole.statements, kills, seed)))]

    def trial(self, point):
        progress, story, paid = self._run(point)
        faults = [f"{paid} refunds"] * (paid != 1) + [f"differs from a run with no kill: {story}"] * (
            story != self._story
        )
        return Trial(point, False, bool(progress.died_in_refund), faults)

    def _run(self, point):
        progress = forks().RawValue(Progress)
        with self._databases() as (threads, shop):
            assert exit_codes(start(victim, threads, shop, point, progress)) == [-signal.SIGKILL if point else 0]
            with open_checkpointer(threads, lock_seconds=30) as store:
                graph = reviewing_desk(store, shop)
                approve_all(graph)
                events = [(each.type, each.message) for each in transcript(graph, CONFIG["configurable"]["thread_id"])]
                messages = [message.text for message in graph.get_state(CONFIG).values["messages"]]
                return progress, (events, messages, pending_reviews(graph)), refunds_paid(shop)
