"""A command's one run over its articles, with a progress bar."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from samestory.settings import Settings
from samestory.v1.article_pb2 import Article
from samestory_app.terminal import progress
from samestory_enricher.assistant import Assistant

if TYPE_CHECKING:
    from rich.progress import Progress

    from samestory.interfaces import Enriching
    from samestory_clusterer.events.findings import Findings
    from samestory_clusterer.topics.findings import FoundTopics


def find_with_progress(
    settings: Settings, articles: Sequence[Article], *, with_stories: bool
) -> "Findings":
    with _running(settings, articles, with_stories=with_stories) as (found, _, _):
        return found


def topics_with_progress(
    settings: Settings, articles: Sequence[Article], detail: int
) -> "tuple[Findings, FoundTopics]":
    from samestory_clusterer.topics.collection import check_size
    from samestory_clusterer.topics.findings import find_topics
    from samestory_clusterer.topics.organizing import STAGES

    check_size(len(articles))
    with _running(settings, articles, with_stories=True) as (found, enricher, bars):
        bar = bars.add_task("", total=len(STAGES))

        def reached(stage: int, share: float) -> None:
            bars.update(bar, description=STAGES[stage], completed=stage + share)

        return found, find_topics(found, enricher, settings, detail, reached)


@contextmanager
def _running(
    settings: Settings, articles: Sequence[Article], *, with_stories: bool
) -> "Iterator[tuple[Findings, Enriching, Progress]]":
    """Find the events, and keep the models for the length of the block."""
    # The assistant starts first, and loads on another core while this one imports the pipeline.
    with closing(Assistant(settings)) as assistant:
        assistant.expect(len(articles))
        from samestory_app.runtime.finding import find_events
        from samestory_app.runtime.services import Models
        from samestory_clusterer.pipeline.events import EventFinder

        with closing(Models(settings, assistant)) as models, progress() as bars:
            finder = EventFinder(settings, *models.for_run())
            bar = bars.add_task("Clustering", total=len(articles))

            def enriched(count: int) -> None:
                bars.advance(bar, count)
                if bars.finished:  # Grouping needs the memory.
                    assistant.close()

            found = find_events(articles, finder, enriched, with_stories=with_stories)
            yield found, finder.enricher, bars
