"""One round of a worker: the articles that it has claimed go through their next steps."""

import threading
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future

import structlog
from sqlalchemy import Connection, func, select

from samestory.errors import InvalidInput, SamestoryError
from samestory.limits import batched
from samestory.plugins.algorithm import ALGORITHM_FAILED, run_algorithm
from samestory.plugins.samples import input_for, planted_rows
from samestory.rpc.client import call_pool
from samestory.settings import Settings
from samestory.v1 import enricher_pb2
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2 import Analysis
from samestory_clusterer.events.lineage import updated
from samestory_clusterer.flow.isolating import failing_alone
from samestory_clusterer.flow.publishing import publishing
from samestory_clusterer.flow.reclustering import Known, move_in, regroup
from samestory_clusterer.flow.removing import detach, unindex
from samestory_clusterer.flow.story_judging import judge_stories
from samestory_clusterer.peers import Peers
from samestory_clusterer.pipeline.events import FEW_ARTICLES
from samestory_clusterer.pipeline.run import BATCHES_IN_FLIGHT, INDEX_BATCH
from samestory_clusterer.store import articles, claims, edges, events, queue, schema
from samestory_clusterer.store.database import Database, among, read_state
from samestory_clusterer.store.entities import save_analyses
from samestory_clusterer.store.queue import Task

MAX_ATTEMPTS = 6
# A shutdown is noticed after so many searches.
_SEARCHES = 500
# Articles that get their homes in one commit, which holds the store's lock.
_MOVES = 1000
# Names are resolved anew with each commit of analyses, which holds the lock too.
_SAVED_AT_ONCE = 240
_HARMLESS = Article(id="probe", title="The council met on Monday.")

log = structlog.get_logger()


class Stopping(Exception):
    """The service is shutting down. What is left stays in the queue."""


class Round:
    """Each step commits its own progress, so a round can be killed anywhere and begun again."""

    def __init__(
        self,
        database: Database,
        peers: Peers,
        settings: Settings,
        stopping: threading.Event,
        worker: int,
        turn: claims.Turn,
    ) -> None:
        self._database, self._peers, self._stopping = database, peers, stopping
        self._worker, self._turn = worker, turn
        self._in_flight = BATCHES_IN_FLIGHT * settings.graph.busy_replicas
        with database.read() as connection:
            self._known = Known(peers.finder.enricher, events.last_cursor(connection))
        self.other_space = False
        """Whether it ended early, because the enricher now has another model than the store's."""

    def run(self) -> bool:
        """Return whether any of its articles have work left."""
        steps = {
            queue.INDEX: self._index,
            queue.SCORE: self._score,
            queue.GROUP: self._group,
            queue.PUBLISH: self._publish,
            queue.ANNOUNCE: self._announce,
            queue.JUDGE: self._judge,
        }
        tasks, onward = self._look()
        if leaving := [t for t in tasks if t.step == queue.DELETE or t.attempts >= MAX_ATTEMPTS]:
            self._remove(leaving)
            tasks, onward = self._look()
        for step, take in steps.items():
            due = [task for task in tasks if task.step == step]
            if due and (onward or step == self._turn.step) and not self.other_space:
                self._go_on()
                take(due)
                if not onward:
                    break
                tasks, onward = self._look()
        return bool(tasks)

    def _look(self) -> tuple[list[Task], bool]:
        with self._database.read() as connection:
            tasks = claims.claimed(connection, self._worker)
            return tasks, claims.may_go_on(connection, self._worker, self._turn, len(tasks))

    def _go_on(self) -> None:
        if self._stopping.is_set():
            raise Stopping

    def _follow_up(
        self,
        connection: Connection,
        tasks: Sequence[Task],
        numbers: Collection[int],
        work: int,
        route: queue.Route | None = None,
    ) -> None:
        """Queue other articles, so that whoever waits for the tasks waits for those too."""
        if others := set(numbers).difference(task.number for task in tasks):
            receipt = min(task.receipt for task in tasks)
            route = route or self._turn.route
            worker = self._worker if route.lane == self._turn.route.lane else None
            queue.enqueue(connection, others, work, route, receipt, worker)

    def _blame(self, tasks: Sequence[Task], error: SamestoryError, by: int) -> None:
        """These articles stay at their step, where the next round tries each alone."""
        log.info("articles failed", count=len(tasks), first=tasks[0].id, error=str(error))
        with self._database.change() as connection:
            queue.count_attempt(connection, tasks, by, str(error))

    def _remove(self, tasks: Sequence[Task]) -> None:
        """Take out the articles that are deleted or keep failing, and queue what they leave."""
        with self._database.change() as connection:
            queue.leave_index(connection, tasks)
        unindex(self._peers, [task.id for task in tasks])
        with self._database.write() as connection:
            regrouped, republished = detach(connection, tasks)
            # Erasing waits for the quick lanes alone, so what quoted these must go there.
            for numbers, work in (regrouped, queue.REGROUP), (republished, queue.REPUBLISH):
                self._follow_up(connection, tasks, numbers, work, queue.EDITED)

    def _index(self, tasks: Sequence[Task]) -> None:
        enricher, cleaner = self._peers.finder.enricher, self._peers.cleaner
        if any(task.attempts for task in tasks):
            # A failure only tells against an article if the enricher is awake and works at all.
            enricher.analyze([_HARMLESS], enricher_pb2.NeighborQuery())
        cleaner.learn(tasks, self._turn.route)
        calls: deque[tuple[list[Task], Future[list[Analysis]]]] = deque()
        analysed: dict[Task, Analysis] = {}
        with call_pool(self._in_flight) as pool:
            try:
                for batch in _batches(tasks):
                    self._go_on()
                    # Counted beforehand, in case an article takes this whole process down.
                    with self._database.change() as connection:
                        queue.count_attempt(connection, batch, 1, "it was cut off by a crash")
                        found = articles.read_articles(connection, (task.number for task in batch))
                    clean = [cleaner.clean(found[task.number]) for task in batch]
                    calls.append((batch, pool.submit(enricher.index, clean)))
                    while len(calls) >= (1 if batch[0].attempts else self._in_flight):
                        analysed |= self._analyses(*calls.popleft())
                    if batch[0].attempts or len(analysed) >= _SAVED_AT_ONCE:
                        analysed, due = {}, analysed
                        self._save_analyses(due)
                while calls:
                    analysed |= self._analyses(*calls.popleft())
            finally:
                self._save_analyses(analysed)

    def _analyses(self, batch: list[Task], call: Future[list[Analysis]]) -> dict[Task, Analysis]:
        try:
            return dict(zip(batch, call.result(), strict=True))
        except SamestoryError as error:
            self._blame(batch, error, 0)
            if _may_be_the_articles(error):
                return {}
            raise

    def _save_analyses(self, analysed: Mapping[Task, Analysis]) -> None:
        if not (batch := list(analysed)):
            return
        with self._database.write() as connection:
            spaces = {one.space for one in analysed.values()}
            self.other_space |= not spaces <= {"", read_state(connection).space}
            save_analyses(connection, {task.number: one for task, one in analysed.items()})
            table, stored = schema.queue.c, schema.articles.c
            rescored = select(stored.number).where(
                stored.number == table.article,
                among(table.article, (task.number for task in batch)),
                queue.needs(queue.SCORE),
                (stored.revision > 1) | func.coalesce(stored.home, stored.event_id).is_not(None),
            )
            edges.drop_edges(connection, connection.scalars(rescored))
            queue.finish(connection, batch, queue.INDEX)

    def _score(self, tasks: Sequence[Task]) -> None:
        """Score all at once, but for those that failed here before."""
        alone = [[task] for task in tasks if task.attempts]
        rest = [task for task in tasks if not task.attempts]
        # So many failures in a row are the scorer's own fault.
        failures = failing_alone(
            [rest, *alone], self._score_part, _may_be_the_articles, MAX_ATTEMPTS
        )
        for task, error in failures:
            self._blame([task], error, 1)

    def _score_part(self, tasks: Sequence[Task]) -> None:
        finder, described = self._peers.finder, []
        for page in batched((task.id for task in tasks), _SEARCHES):
            self._go_on()
            # For a few articles, one call also brings the features of their neighbours.
            features = finder.enricher.features(page, finder.query, len(tasks) <= FEW_ARTICLES)
            self._known.features.add(features)
            described += features[: len(page)]
        found = finder.score(described, self._known.features)
        ends = {*found.left, *found.right}
        with self._database.change() as connection:
            numbers = articles.numbers_of(connection, ends)
            # One that was sent again meanwhile may have another text than was scored.
            stale = {task.number for task in tasks} - queue.still_as_read(connection, tasks)
            edges.save_edges(
                connection, found, {k: n for k, n in numbers.items() if n not in stale}
            )
            queue.finish(connection, tasks, queue.SCORE)
        if not stale:
            self._known.scored = {task.number for task in tasks}, found
        # The index of a restored store may still hold articles that came after the backup.
        unindex(self._peers, sorted(ends - numbers.keys()))

    def _group(self, tasks: Sequence[Task]) -> None:
        for task, error in failing_alone([tasks], self._group_part, self._fails_only_on_some):
            self._blame([task], error, 1)

    def _group_part(self, tasks: Sequence[Task]) -> None:
        self._go_on()
        seeds = {task.number: task for task in tasks}
        plan = regroup(self._database, self._peers.finder, seeds.keys(), self._known)
        for homes in batched(plan.homes, _MOVES, lambda id_: len(plan.homes[id_]), _MOVES):
            with self._database.write() as connection:
                moved, settled = move_in(connection, plan, homes)
                self._follow_up(connection, tasks, moved, queue.REPUBLISH)
                queue.finish(connection, [seeds[number] for number in settled], queue.GROUP)

    def _fails_only_on_some(self, error: SamestoryError) -> bool:
        """An algorithm that fails on plain input too is itself at fault: that error is raised."""
        if error.reason != ALGORITHM_FAILED:
            return False
        algorithm = self._peers.finder.algorithm
        run_algorithm(algorithm, input_for(algorithm, planted_rows()[0]))
        return True

    def _publish(self, tasks: Sequence[Task]) -> None:
        numbers = {task.number for task in tasks}
        with publishing(self._database, numbers, self._known) as (connection, others):
            self._follow_up(connection, tasks, others, queue.JUDGE)
            queue.finish(connection, tasks, queue.PUBLISH | queue.STORY)

    def _announce(self, tasks: Sequence[Task]) -> None:
        """An event may pass other filters now, even if nothing in its description has changed."""
        with self._database.write() as connection:
            events.publish(connection, list(map(updated, _events_of(connection, tasks))), {})
            queue.finish(connection, tasks, queue.ANNOUNCE)

    def _judge(self, tasks: Sequence[Task]) -> None:
        judge_stories(self._database, self._peers, filter(None, (task.event_id for task in tasks)))
        with self._database.change() as connection:
            queue.finish(connection, tasks, queue.JUDGE)


def _events_of(connection: Connection, tasks: Sequence[Task]) -> list[str]:
    own = among(schema.articles.c.number, (task.number for task in tasks))
    theirs = select(schema.articles.c.event_id).where(own).distinct()
    return sorted(filter(None, connection.scalars(theirs)))


def _batches(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """An article that was in a failed batch goes alone, so that it takes no other with it."""
    suspects = sorted((task for task in tasks if task.attempts), key=lambda task: task.attempts)
    yield from ([task] for task in suspects)
    yield from batched((task for task in tasks if not task.attempts), INDEX_BATCH)


def _may_be_the_articles(error: SamestoryError) -> bool:
    return isinstance(error, InvalidInput) or error.status == "INTERNAL"
