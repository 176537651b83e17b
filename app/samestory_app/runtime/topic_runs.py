"""Having a clusterer compute topics, and fetching and writing them."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from samestory.client import Client, pages
from samestory.errors import SamestoryError
from samestory.v1 import topics_pb2 as pb
from samestory.v1.events_pb2 import EVENT_ORDER_SIZE, EventFilter
from samestory.v1.topics_pb2_grpc import TopicServiceStub
from samestory_app.commands.period import split_period
from samestory_app.files.articles import ArticleFile
from samestory_app.files.output import write_lines
from samestory_app.files.results import (
    event_results,
    events_table,
    file_table,
    is_table,
    line_ids,
    stored_table,
)
from samestory_app.files.topics import topic_lines, topic_results, topics_table
from samestory_app.files.writers import write_table
from samestory_app.runtime.store import export_rows
from samestory_app.terminal import progress

_POLL_SECONDS = 0.04
_UNFINISHED = (pb.TOPIC_RUN_STATE_QUEUED, pb.TOPIC_RUN_STATE_RUNNING)


def query_of(where: EventFilter, detail: int) -> pb.TopicQuery:
    period, rest = split_period(where)
    return pb.TopicQuery(**period, filter=rest, detail=detail)


class Topics:
    """The result of one run. It is empty until it has been computed or loaded."""

    def __init__(self, client: Client) -> None:
        self._service = TopicServiceStub(client.channel)
        self.run = pb.TopicRun()
        self.topics: list[pb.Topic] = []

    def compute(self, query: pb.TopicQuery) -> None:
        run = self._service.ComputeTopics(pb.ComputeTopicsRequest(query=query)).run
        try:
            with progress() as bars:
                bar = bars.add_task("", total=100)
                while run.state in _UNFINISHED:
                    bars.update(
                        bar, description=run.stage or "Waiting", completed=100 * run.progress
                    )
                    time.sleep(_POLL_SECONDS)
                    run = self._service.GetTopicRun(pb.GetTopicRunRequest(run_id=run.id)).run
        except KeyboardInterrupt:
            with suppress(SamestoryError):
                self._service.DeleteTopicRun(pb.DeleteTopicRunRequest(run_id=run.id))
            raise
        self.load(run.id)

    def load(self, run_id: int = 0) -> None:
        """By default, the current run."""
        self.run = self._service.GetTopicRun(pb.GetTopicRunRequest(run_id=run_id)).run
        request = pb.ListTopicsRequest(run_id=self.run.id, page_size=1000)
        self.topics = list(pages(self._service.ListTopics, request, "topics"))

    def articles(self) -> Iterator[pb.TopicArticle]:
        if self.run.id:
            request = pb.ListTopicArticlesRequest(run_id=self.run.id, page_size=20_000)
            yield from pages(self._service.ListTopicArticles, request, "articles")


def write_topics(client: Client, found: Topics, file: ArticleFile | None, path: Path) -> None:
    """Write the topic of each article of a file, or else of each stored one that the run took."""
    articles = list(found.articles())
    if not is_table(path):
        write_lines(topic_lines(found.topics, articles, line_ids(file) if file else None), path)
        return
    events = list(client.events(order=EVENT_ORDER_SIZE))
    placed = {one.article_id: one.event_id for one in articles}
    results = {**topic_results(found.topics, articles), **event_results(placed, events)}
    wanted = set(placed.values())
    events = [one for one in events if one.id in wanted]
    if file:
        table = file_table(file, results)
    else:
        rows = (row for row in export_rows(client, full=True) if str(row["id"]) in placed)
        table = stored_table(rows, results)
    more = {"topics": topics_table(found.topics), "events": events_table(events)}
    write_table(table, path, more=more)
