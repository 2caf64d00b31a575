"""Kill a real process in the middle of a refund conversation or of `decide`, recover, and check what is left.

    python -m benchmarks.crashes [--kills 200] [--seed 0]

A kill can leave only what the databases have been sent, so the points are counted in statements to the thread store
and the shop: one random point in each of `--kills` equal stretches of the conversation.
"""

import argparse
import itertools
import signal
import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import partial

from benchmarks.kill_points import Progress, Trial, die_at, spread
from benchmarks.review_crashes import ReviewCrashTest
from retinue import InputError, open_checkpointer, transcript
from tests.kit.postgres import Cluster
from tests.kit.processes import die, exit_codes, forks, start
from tests.kit.refunds import ASKS, CONFIG, EXPLAINS, THANKS, decide, refund_desk, refunds_paid
from tests.kit.stores import fault_in, heard, said
from tests.kit.turns import decides, pending, says

APPROVES = None
CONVERSATION = (ASKS, EXPLAINS, APPROVES, THANKS)
NUDGES = "Are you still there?"
THREAD = CONFIG["configurable"]["thread_id"]


def send(graph, step):
    return graph.invoke(decides("approve") if step is APPROVES else says(step), CONFIG)


def victim(threads, shop, point, progress):
    def watched(request):
        progress.model_saw_step = True
        progress.model_calls += 1
        return decide(request)

    die_at(point, progress)()
    graph = refund_desk(open_checkpointer(threads), shop, watched)
    for index, step in enumerate(CONVERSATION):
        progress.model_saw_step, progress.step = False, index
        send(graph, step)
    if point:  # Background writes make the count vary by a few.
        die()


def story(graph):
    """Model calls are left out: one whose answer died with the process is made, and billed, again."""
    events = [(event.type, event.agent, event.message) for event in transcript(graph, THREAD) if event.type != "model"]
    return events, [(message.type, message.text) for message in graph.get_state(CONFIG).values["messages"]]


class CrashTest:
    def __init__(self, databases):
        """`databases()` is a context that gives the URLs of an empty thread store and an empty shop."""
        self._databases = databases
        with databases() as (threads, shop):
            self.whole = self._run(threads, shop, 0)
            with open_checkpointer(threads) as store:
                self._story = story(refund_desk(store, shop))

    def points(self, kills, seed):
        return spread(self.whole.statements, kills, seed)

    def run(self, kills, seed=0):
        """Each point is tried twice: recovered by `invoke(None)`, and by a new message."""
        return [self.trial(point, by_message) for point in self.points(kills, seed) for by_message in (False, True)]

    def trial(self, point, by_message):
        with self._databases() as (threads, shop):
            progress = self._run(threads, shop, point)
            faults = []

            def watched(request):
                progress.model_calls += 1
                if fault := fault_in(request.messages):
                    faults.append(f"rejected history: {fault}")
                return decide(request)

            with open_checkpointer(threads, lock_seconds=30) as store:
                recover = self._send_a_message if by_message else self._resume
                faults += list(recover(refund_desk(store, shop, watched), progress))
            if (paid := refunds_paid(shop)) != 1:
                faults.append(f"{paid} refunds")
            return Trial(point, by_message, bool(progress.died_in_refund), faults)

    def _run(self, threads, shop, point):
        progress = forks().RawValue(Progress)
        assert exit_codes(start(victim, threads, shop, point, progress)) == [-signal.SIGKILL if point else 0]
        return progress

    def _resume(self, graph, progress):
        step, was_taken = CONVERSATION[progress.step], _was_taken(graph, progress)
        state = {"messages": []}
        with suppress(InputError):  # It died before the thread's first write.
            state = graph.invoke(None, CONFIG)
        if pending(state) if step is APPROVES else step not in said(state["messages"]):
            if was_taken:
                yield f"lost turn: {step}"
            send(graph, step)
        for later in CONVERSATION[progress.step + 1 :]:
            send(graph, later)
        for found, expected in zip(story(graph), self._story, strict=True):
            if found != expected:
                difference = next(pair for pair in itertools.zip_longest(found, expected) if pair[0] != pair[1])
                yield f"differs from a run with no kill: {difference}"
        if progress.model_calls > self.whole.model_calls + 1:
            yield "finished work ran again"

    def _send_a_message(self, graph, progress):
        sent = CONVERSATION[: progress.step + _was_taken(graph, progress)]
        send(graph, NUDGES)
        if pending(send(graph, EXPLAINS)):
            send(graph, APPROVES)
        expected = [*filter(None, sent), NUDGES, EXPLAINS]
        messages = graph.get_state(CONFIG).values["messages"]
        for found in (said(messages), heard(graph, THREAD)):
            if found != expected:
                yield f"lost turn: {found} in place of {expected}"
        if fault := fault_in(messages):
            yield f"rejected history: {fault}"


def _was_taken(graph, progress):
    """Whether the last message got as far as the store or the model. If not, its sender has to send it again."""
    step, state = CONVERSATION[progress.step], graph.get_state(CONFIG)
    if step is APPROVES:
        return bool(progress.model_saw_step or progress.last_in_refund)
    return bool(progress.model_saw_step or state.tasks or step in said(state.values.get("messages", [])))


@contextmanager
def on_sqlite():
    with tempfile.TemporaryDirectory() as folder:
        yield f"sqlite:///{folder}/threads.db", f"sqlite:///{folder}/shop.db"


@contextmanager
def on_postgres(cluster):
    url = cluster.new_database()
    try:
        yield url, url
    finally:
        cluster.drop_database(url)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    failed = False
    with Cluster() as cluster:
        stores = {"SQLite": on_sqlite, "PostgreSQL": partial(on_postgres, cluster)}
        parts = {"a conversation": CrashTest, "decide": ReviewCrashTest}
        for (name, databases), (part, kind) in itertools.product(stores.items(), parts.items()):
            test = kind(databases)
            trials = test.run(options.kills, options.seed)
            faulty = [trial for trial in trials if trial.faults]
            failed |= bool(faulty)
            print(
                f"{name}, {part}: {len(trials)} kills among {test.whole.statements} statements, "
                f"{sum(trial.in_refund for trial in trials)} inside the shop's transaction, {len(faulty)} with a fault",
                *faulty,
                sep="\n",
                flush=True,
            )
    sys.exit(failed)


if __name__ == "__main__":
    main()
