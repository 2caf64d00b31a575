"""The workloads, as they run in a contender's own process.

Each is a generator. It yields where the other contenders may have the machine, and returns what it measured.
A desk has `say(thread, text)` and `approve(thread)`, which give the reply, or `None` while an approval is pending, and
`turns_stored(thread)`. Each may be a coroutine function. Where its `show` is set, it streams words to that.
"""

import asyncio
import inspect
import time
from contextlib import contextmanager

from benchmarks.peers import shop
from benchmarks.peers.conversations import REFUND, Turn, conversation, one_of_each

TURNS_AT_A_TIME = 10
SHORT_THREAD = 5


class WrongAnswer(Exception):
    pass


def check(reply: str | None, facts: list[str]) -> None:
    """The reply is the tools' words, all of them, in order, and no others."""
    if (reply or "").split() != " ".join(facts).split():
        raise WrongAnswer(f"Expected {' '.join(facts)!r}, but the reply was {reply!r}.")


def check_paid(orders: list[str]) -> None:
    if shop.refunds_paid != orders:
        raise WrongAnswer(f"Expected refunds of {orders}, but {shop.refunds_paid} were paid.")


def settled(value):
    return asyncio.get_event_loop().run_until_complete(value) if inspect.isawaitable(value) else value


@contextmanager
def timed(samples: list[dict]):
    cpu, wall = time.process_time(), time.perf_counter()
    yield
    samples.append({"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall})


def look_up(desk, thread: str, number: int, intents, samples: list[dict]) -> None:
    order = shop.order_id(number)
    with timed(samples):
        reply = settled(desk.say(thread, "\n".join(each.words.format(order=order) for each in intents)))
    check(reply, [each.tools[0](order) for each in intents])


def thread(desk, job):
    """One look-up a turn. The first `head_start` turns do not wait for the other contenders."""
    turns, on_disk = [], []
    for number in range(job.sizes["turns"]):
        if number == 0 or (number >= job.sizes.get("head_start", 0) and number % TURNS_AT_A_TIME == 0):
            yield
        look_up(desk, "thread", number, [shop.ORDERS], turns)
        on_disk.append(job.stored_bytes())
    return {"turns": turns, "on_disk": on_disk}


def parallel(desk, job):
    """One sub-agent and four, in alternation, after a turn that warms all four."""
    one, four = [], []
    yield
    look_up(desk, "warm", 0, shop.IN_PARALLEL, [])
    for pair in range(job.sizes["pairs"]):
        yield
        look_up(desk, f"one {pair}", 2 * pair + 1, shop.IN_PARALLEL[:1], one)
        look_up(desk, f"four {pair}", 2 * pair + 2, shop.IN_PARALLEL, four)
    return {"one": one, "four": four}


def approved_refund(desk, thread: str, order: str, reply: str | None, paid_before: list[str]) -> str | None:
    """Nothing is paid before the approval, and one payment is made after it."""
    if reply is not None:
        raise WrongAnswer(f"Expected a request for approval, but the reply was {reply!r}.")
    check_paid(paid_before)
    reply = settled(desk.approve(thread))
    check_paid([*paid_before, order])
    return reply


def refund(desk, job):
    """Each on a new thread."""
    turns, orders = [], [shop.order_id(number) for number in range(job.sizes["refunds"])]
    for number, order in enumerate(orders):
        if number % TURNS_AT_A_TIME == 0:
            yield
        with timed(turns):
            asked = settled(desk.say(order, shop.REFUNDS.words.format(order=order)))
            reply = approved_refund(desk, order, order, asked, orders[:number])
        check(reply, [shop.receipt(order)])
    return {"turns": turns}


def take_turn(desk, thread: str, turn: Turn, *, streamed: bool = False) -> float:
    """The seconds to the first words: those that are streamed, or else the whole reply or the request for approval."""
    paid, shown, started = list(shop.refunds_paid), [], time.perf_counter()
    if streamed:
        desk.show = lambda words: words and shown.append((time.perf_counter(), words))
    reply = settled(desk.say(thread, turn.text))
    if reply is None and turn.kind != REFUND and getattr(desk, "approves_whole_sub_agents", False):
        reply = settled(desk.approve(thread))
    first = shown[0][0] if shown else time.perf_counter()
    if turn.kind == REFUND:
        reply = approved_refund(desk, thread, turn.order, reply, paid)
    else:
        check_paid(paid)
    check(reply, [turn.reply])
    if shown:
        check("".join(words for _, words in shown), [turn.reply])
    return first - started


def conversations(desk, job):
    """Whole support conversations, one after another."""
    yield
    for number in range(job.sizes["conversations"]):
        for turn in conversation(number):
            take_turn(desk, str(number), turn)
    return {}


def first_words(desk, job):
    """Each intent once a repeat, after a turn that warms the process."""
    waits = {}
    yield
    take_turn(desk, "warm", one_of_each(-1)[0], streamed=True)
    for number in range(job.sizes["repeats"]):
        yield
        for turn in one_of_each(number):
            waits.setdefault(turn.intent.words, []).append(take_turn(desk, str(number), turn, streamed=True))
    return {"waits": waits}


def short_threads(desk, job):
    """The store is weighed at each pause. The first thread has made its tables by the second."""
    for threads in (["warm"], range(job.sizes["threads"])):
        yield
        for index, thread in enumerate(threads):
            for turn in range(SHORT_THREAD):
                look_up(desk, str(thread), index * SHORT_THREAD + turn, [shop.ORDERS], [])
    yield
    return {}


def crowd(desk, job):
    """In each wave, every conversation takes a turn at once. A turn is lost if it fails, is wrong or is not stored."""
    threads, waves, errors = range(job.sizes["conversations"]), [], []

    async def answered(thread: int, number: int) -> bool:
        order = shop.order_id(number)
        try:
            check(await desk.say(str(thread), shop.ORDERS.words.format(order=order)), [shop.look_up_order(order)])
        except Exception as error:
            errors.append(repr(error)[:300])
            return False
        return True

    yield
    look_up(desk, "warm", -1, [shop.ORDERS], [])
    for wave in range(job.sizes["waves"]):
        yield
        with timed(waves):
            right = settled(asyncio.gather(*(answered(thread, wave * len(threads) + thread) for thread in threads)))
        waves[-1]["right"] = right
    yield
    kept = sum(
        min(sum(wave["right"][thread] for wave in waves), settled(desk.turns_stored(str(thread)))) for thread in threads
    )
    waves = [wave | {"right": sum(wave["right"])} for wave in waves]
    return {"waves": waves, "lost": len(threads) * len(waves) - kept, "errors": errors[:3]}


WORKLOADS = {
    workload.__name__.replace("_", "-"): workload
    for workload in (conversations, first_words, short_threads, thread, parallel, refund, crowd)
}
