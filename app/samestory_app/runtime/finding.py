"""Clustering a list of articles once, with no store and no server."""

from collections.abc import Iterable, Sequence

import numpy as np

from samestory.errors import SamestoryError
from samestory.limits import batched
from samestory.plugins.base import describe_failure
from samestory.v1.article_pb2 import Article
from samestory_clusterer.events.findings import Findings
from samestory_clusterer.flow.isolating import failing_alone
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.pipeline.run import (
    INDEX_BATCH,
    Clustering,
    OnProgress,
    cluster,
    in_content_order,
)


def find_events(
    articles: Iterable[Article],
    finder: EventFinder,
    on_progress: OnProgress = lambda _: None,
    *,
    with_stories: bool = True,
) -> Findings:
    """Of several articles with one id, the last counts."""
    ordered = in_content_order({one.id: one for one in articles}.values())
    if not ordered:
        return Findings([], Clustering([], np.zeros(0, np.int64), np.zeros(0, np.int64)))
    try:
        return Findings(ordered, cluster(ordered, finder, on_progress, with_stories=with_stories))
    except (SamestoryError, OSError, MemoryError):
        raise
    except Exception as error:
        raise _explained(error, ordered, finder) from error


def _explained(
    error: Exception, articles: Sequence[Article], finder: EventFinder
) -> SamestoryError:
    """Name the article that cannot be read, if the failure comes from one."""

    def index(part: Sequence[Article]) -> None:
        try:
            finder.enricher.index(part)
        except Exception as cause:
            raise SamestoryError(describe_failure(cause)) from cause

    for article, cause in failing_alone(batched(articles, INDEX_BATCH), index, lambda _: True):
        named = (article.title or article.text)[:60]
        return SamestoryError(f"the article {article.id} ({named!r}) cannot be read: {cause}")
    return SamestoryError(f"clustering failed: {describe_failure(error)}")
