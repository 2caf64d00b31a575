"""Where a crash test kills its process: at a numbered statement to the thread store or the shop."""

import ctypes
import itertools
import random
import sqlite3
import threading
import traceback
from typing import NamedTuple

import psycopg

from tests.kit.processes import die


class Progress(ctypes.Structure):
    """What the victim got to, in memory that outlives it."""

    _fields_ = [
        (name, ctypes.c_int)
        for name in ("statements", "step", "model_saw_step", "model_calls", "last_in_refund", "died_in_refund")
    ]


class Trial(NamedTuple):
    point: int
    by_message: bool
    in_refund: bool
    """It died inside the shop's transaction."""
    faults: list[str]


def spread(statements, kills, seed):
    chance = random.Random(seed)
    return [1 + int((stretch + chance.random()) * statements / kills) for stretch in range(kills)]


def die_at(point, progress):
    """Watch the connections that open from now on. Returns what starts the count."""
    counter, counting = itertools.count(1), threading.Event()

    def count(*_):
        if not counting.is_set():
            return
        progress.statements = number = next(counter)
        in_refund = any(frame.f_code.co_qualname == "Shop.change" for frame, _ in traceback.walk_stack(None))
        if in_refund:
            progress.last_in_refund = number
        if number == point:
            progress.died_in_refund = in_refund
            die()

    def connect(*args, connect=sqlite3.connect, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(count)
        return connection

    def wait(*args, wait=psycopg.Connection.wait, **options):
        count()
        return wait(*args, **options)

    sqlite3.connect = sqlite3.dbapi2.connect = connect
    psycopg.Connection.wait = wait
    return counting.set
