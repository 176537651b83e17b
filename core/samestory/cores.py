"""One thread for each core, for work that releases the interpreter, such as models and SciPy.

Everything in a process shares them, so that no core is oversubscribed. Work that runs on them must
not wait for other such work.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

T = TypeVar("T")
R = TypeVar("R")

_threads: ThreadPoolExecutor


def start(work: Callable[[T], R], item: T) -> Future[R]:
    return _threads.submit(work, item)


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return list((_threads.map if len(items) > 1 else map)(work, items))


def _renew() -> None:
    global _threads
    _threads = ThreadPoolExecutor(CORES, thread_name_prefix="core")


_renew()
if hasattr(os, "register_at_fork"):  # A forked child has none of its parent's threads.
    os.register_at_fork(after_in_child=_renew)
