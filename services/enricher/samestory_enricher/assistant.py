"""A second process that analyses articles, for large runs in which no model keeps the cores busy.

Importing this is quick, so that the process can start while its parent is still loading.
"""

import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from samestory.child import Child, Ended
from samestory.cores import CORES
from samestory.settings import Settings
from samestory.spaces import vector_kind
from samestory.v1.article_pb2 import Article

if TYPE_CHECKING:
    from samestory_enricher.record import Record

# Fewer articles are done before the process has started.
_WORTHWHILE = 800
# One to work on and one waiting, so that it never stands idle.
_BATCHES = 2


class Assistant:
    """It only saves time: whatever it does not do, for any reason, its caller does itself."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child: Child | None = None
        self._starting = threading.Lock()
        self._room = threading.Semaphore(0)

    def expect(self, count: int) -> None:
        """Start the process, if it pays for a run of so many articles."""
        settings = self._settings
        modelless = vector_kind(settings) == "fast" and settings.entities.recognizer == "capitals"
        # A program that embeds Python may name no interpreter, and a frozen one names itself.
        if not sys.executable or getattr(sys, "frozen", False):
            return
        with self._starting, suppress(OSError):
            if modelless and CORES > 1 and count >= _WORTHWHILE and not self._child:
                self._child = Child(f"{__name__}_worker", settings)
                threading.Thread(target=self._await, args=[self._child], daemon=True).start()

    def analyze(self, articles: Sequence[Article]) -> "list[Record] | None":
        """None unless it is running and has room for the batch."""
        if not (self._child and self._room.acquire(blocking=False)):
            return None
        try:
            return self._child.ask(articles)
        except Ended:
            return None
        finally:
            self._room.release()

    def close(self) -> None:
        if self._child:
            self._child.close()

    def _await(self, child: Child) -> None:
        with suppress(Ended):
            child.ask([])
            self._room.release(_BATCHES)
