"""A command's one run over its articles, with a progress bar."""

from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from samestory.settings import Settings
from samestory.v1.article_pb2 import Article
from samestory_app.terminal import progress
from samestory_enricher.assistant import Assistant

if TYPE_CHECKING:
    from samestory_clusterer.events.findings import Findings


def find_with_progress(
    settings: Settings, articles: Sequence[Article], *, with_stories: bool
) -> "Findings":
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

            return find_events(articles, finder, enriched, with_stories=with_stories)
