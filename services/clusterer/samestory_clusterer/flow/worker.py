"""The thread that works off one lane of the queue, beside those of any other clusterers."""

import threading
import time

from sqlalchemy import update

from samestory.errors import NotFound, SamestoryError
from samestory.settings import Settings
from samestory.telemetry import observed
from samestory_clusterer.flow.retrying import Retrying
from samestory_clusterer.flow.round import Round
from samestory_clusterer.flow.upkeep import check_index
from samestory_clusterer.peers import Peers
from samestory_clusterer.store import claims, queue, schema
from samestory_clusterer.store.database import Conflict, Database
from samestory_clusterer.store.election import check_employed, employed

# An article that another worker is deleting goes missing for a moment. That is no problem yet.
_QUIET_RETRIES = 3
_RETRY_SECONDS = 0.1
_ROLL_CALL_SECONDS = 5


class Worker(Retrying):
    def __init__(
        self,
        lane: int,
        database: Database,
        peers: Peers,
        settings: Settings,
        stopping: threading.Event,
    ) -> None:
        super().__init__(stopping)
        self._lane, self._database, self._peers, self._settings = lane, database, peers, settings
        self._number, self._sender = 0, ""
        self._index_checked = self._holding = self._blameless = False
        self._collisions, self._next_roll_call = 0, 0.0

    def _take_seat(self) -> None:
        with employed(self._database, self._lane) as self._number:
            self._serve()

    def _step(self) -> None:
        try:
            self._take_turn()
            self._collisions = 0
        except SamestoryError as error:
            # An article may crash or hang the enricher, but it is not why a disk is full.
            self._blameless |= error.reason not in ("UNAVAILABLE", "DEADLINE_EXCEEDED")
            self._index_checked &= isinstance(error, Conflict)
            if not isinstance(error, Conflict | NotFound):
                raise
            self._collisions += 1
            if self._collisions > _QUIET_RETRIES:
                if isinstance(error, NotFound):
                    check_index(self._database, self._peers, missed=True)
                raise
            self._stopping.wait(_RETRY_SECONDS * self._collisions)
        finally:
            self._release()

    def _take_turn(self) -> None:
        commits = self._database.commits
        with self._database.read() as connection:
            turn = claims.next_turn(connection, self._lane, self._sender)
            if turn or time.monotonic() >= self._next_roll_call:
                check_employed(connection, self._number)
                self._next_roll_call = time.monotonic() + _ROLL_CALL_SECONDS
        if not turn:
            self._sender = ""
            self._report("")
            self._database.wait(commits)
        elif not self._index_checked:
            check_index(self._database, self._peers)
            self._index_checked = True
        elif turn.admits:
            with self._database.change() as connection:
                claims.admit(connection, turn.route)
        else:
            self._run(turn)

    def _run(self, turn: claims.Turn) -> None:
        self._report("")
        self._sender, self._holding = turn.route.sender, True
        # Without the store's lock, two workers could each get a part of what goes whole.
        with self._database.write() if turn.whole else self._database.change() as connection:
            claims.claim(connection, self._number, turn)
        work = Round(
            self._database, self._peers, self._settings, self._stopping, self._number, turn
        )
        with observed("round"):
            self._holding = work.run()
        self._index_checked = not work.other_space
        self._database.wake()

    def _release(self) -> None:
        """Give back what is left, so that a worker in trouble holds up no article."""
        if self._holding:
            with self._database.change() as connection:
                if self._blameless:
                    queue.excuse(connection, schema.queue.c.worker == self._number)
                claims.release(connection, self._number)
        self._holding = self._blameless = False

    def _save_problem(self, problem: str) -> None:
        own = update(schema.workers).where(schema.workers.c.number == self._number)
        with self._database.change() as connection:
            connection.execute(own.values(problem=problem))
