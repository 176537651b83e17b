"""Each article's topic, as columns and as JSON Lines."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from samestory.v1.topics_pb2 import Topic, TopicArticle
from samestory_app.files.results import Results
from samestory_app.files.table import Table, from_records


def topic_results(topics: Sequence[Topic], articles: Iterable[TopicArticle]) -> Results:
    known = {topic.id: topic for topic in topics}
    found = {one.article_id: known[one.topic_id] for one in articles if one.topic_id in known}
    return {
        "topic": {name: topic.id for name, topic in found.items()},
        "topic_title": {name: topic.label for name, topic in found.items()},
        "topic_size": {name: topic.article_count for name, topic in found.items()},
    }


def topic_lines(
    topics: Sequence[Topic],
    articles: Iterable[TopicArticle],
    given_ids: Iterable[tuple[str, Any]] | None,
) -> Iterator[dict[str, Any]]:
    """A line for each article of a file, in its order and with its ids; else of the run."""
    placed = {article.article_id: article for article in articles}
    labels = {topic.id: topic.label for topic in topics}
    for name, given in given_ids or ((name, name) for name in sorted(placed)):
        row = {"id": given, "topic": None}
        if article := placed.get(name):
            row |= {
                "topic": article.topic_id or None,
                "label": labels.get(article.topic_id),
                "event": article.event_id,
                "x": round(article.point.x, 4),
                "y": round(article.point.y, 4),
            }
        yield row


def topics_table(topics: Iterable[Topic]) -> Table:
    """One row for each topic."""
    return from_records(
        {
            "topic": topic.id,
            "topic_title": topic.label,
            "topic_size": topic.article_count,
            "event_count": topic.event_count,
            "phrases": ", ".join(phrase.text for phrase in topic.phrases),
        }
        for topic in topics
    )
