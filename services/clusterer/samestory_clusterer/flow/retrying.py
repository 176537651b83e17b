"""The loop of a thread that must outlast every failure, and say what holds it up."""

import threading
from abc import ABC, abstractmethod
from contextlib import suppress

import structlog

from samestory.errors import SamestoryError
from samestory_clusterer.flow.round import Stopping
from samestory_clusterer.store.database import storable
from samestory_clusterer.store.election import Deposed

_SEAT_SECONDS = 1
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5

log = structlog.get_logger()


class Retrying(ABC):
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._reported = self._logged = ""
        self.problem = ""

    @abstractmethod
    def _take_seat(self) -> None:
        """Get the right to work, and call `_serve` while it lasts."""

    @abstractmethod
    def _step(self) -> None: ...

    @abstractmethod
    def _save_problem(self, problem: str) -> None: ...

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._take_seat()
                self.problem = ""
            except (Deposed, Stopping):
                self.problem = ""
            except OSError as error:
                self._note(str(error))
            except Exception as error:
                self._note(_told(error))
            self._stopping.wait(_SEAT_SECONDS)

    def _serve(self) -> None:
        self._reported, pause = "", _FIRST_PAUSE_SECONDS
        while not self._stopping.is_set():
            try:
                self._step()
                problem, pause, self._logged = "", _FIRST_PAUSE_SECONDS, ""
            except (Deposed, Stopping):
                raise
            except Exception as error:
                problem = _told(error)
            self._report(problem)
            if problem:
                self._stopping.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _report(self, problem: str) -> None:
        """Tell the other clusterers too, unless the store is itself the problem."""
        self._note(problem)
        if problem != self._reported:
            with suppress(SamestoryError):
                self._save_problem(storable(problem, 500))
                self._reported = problem

    def _note(self, problem: str) -> None:
        if problem and problem != self._logged:
            log.info("clustering is held up, and will be tried again", problem=problem)
            self._logged = problem
        self.problem = problem


def _told(error: Exception) -> str:
    if isinstance(error, SamestoryError):
        return str(error)
    log.exception("clustering failed")
    return "internal error; see the clusterer's log"
