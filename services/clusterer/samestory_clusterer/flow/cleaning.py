"""The cleaner of a store, which begins with what the newest stored articles teach."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from sqlalchemy import select

from samestory.limits import batched
from samestory.v1.article_pb2 import Article
from samestory_clusterer.pipeline.cleaning import Cleaner
from samestory_clusterer.store.articles import read_articles
from samestory_clusterer.store.claims import MAX_JOB
from samestory_clusterer.store.database import Database
from samestory_clusterer.store.queue import BULK, Route, Task
from samestory_clusterer.store.schema import articles, queue

# Enough to meet each outlet's boilerplate twice, and read within a second.
_RECALLED = 2000
_PAGE = 100


class StoreCleaner:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._learned: set[tuple[int, int]] = set()
        """The number and version of each task of recent jobs."""

    @cached_property
    def _cleaner(self) -> Cleaner:
        cleaner, number = Cleaner(), articles.c.number
        done = select(number).where(number.not_in(select(queue.c.article)))
        with self._database.read() as connection:
            newest = connection.scalars(done.order_by(number.desc()).limit(_RECALLED)).all()
        self._teach(cleaner, newest)
        return cleaner

    def learn(self, tasks: Sequence[Task], route: Route) -> None:
        """Learn from the tasks' whole job, so that it matters not how that is shared out."""
        new = [(task.number, task.version) for task in tasks]
        if route.lane == BULK:
            if self._learned.issuperset(new):
                return
            job = select(queue.c.article, queue.c.version).join(articles)
            job = job.where(queue.c.lane == BULK, queue.c.sender == route.sender)
            with self._database.read() as connection:
                rows = connection.execute(job.order_by(articles.c.digest, articles.c.id)).all()
            if len(self._learned) > 4 * MAX_JOB:
                self._learned = set()
            new = [
                one for number, version in rows if (one := (number, version)) not in self._learned
            ]
            self._learned.update(new)
        self._teach(self._cleaner, (number for number, _ in new[:MAX_JOB]))

    def _teach(self, cleaner: Cleaner, numbers: Iterable[int]) -> None:
        for page in batched(numbers, _PAGE):
            with self._database.read() as connection:
                found = read_articles(connection, page)
            cleaner.learn(found[number] for number in page if number in found)

    def clean(self, article: Article) -> Article:
        return self._cleaner.clean(article)
