"""One thread for each core, for work that releases the interpreter, such as models and SciPy.

Everything in a process shares them, so that no core is oversubscribed. Work that runs on them must
not wait for other such work.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

from threadpoolctl import ThreadpoolController

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

T = TypeVar("T")
R = TypeVar("R")

_threads: ThreadPoolExecutor


def start(work: Callable[[T], R], item: T) -> Future[R]:
    return _threads.submit(work, item)


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return list((_threads.map if len(items) > 1 else map)(work, items))


class _SerialProducts:
    """While any thread is within it, NumPy multiplies matrices on the calling thread alone.

    After each product its own threads would spin for a tenth of a second, on cores that we need.
    """

    def __init__(self) -> None:
        self._lock, self._within = threading.Lock(), 0

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController().select(threading_layer="pthreads")

    def __enter__(self) -> None:
        with self._lock:
            if not self._within:
                self._restore = self._libraries.limit(limits=1).restore_original_limits
            self._within += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._within -= 1
            if not self._within:
                self._restore()


serial_products = _SerialProducts()


def _renew() -> None:
    global _threads
    _threads = ThreadPoolExecutor(CORES, thread_name_prefix="core")


_renew()
if hasattr(os, "register_at_fork"):  # A forked child has none of its parent's threads.
    os.register_at_fork(after_in_child=_renew)
