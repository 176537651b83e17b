"""The enricher and the scorer as plain objects, for a run that keeps nothing."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property

from samestory.arrays import Floats
from samestory.settings import Settings
from samestory_clusterer.pipeline.events import EventFinder
from samestory_enricher.analysis import Analyzer
from samestory_enricher.assistant import Assistant
from samestory_enricher.enricher import Enricher
from samestory_enricher.entities.finder import open_entity_finder
from samestory_enricher.index.memory import MemoryBackend
from samestory_scorer.scoring import PairScorer

Embeddings = Mapping[str, Floats]
"""The caller's own, by article id."""


class Models:
    """What is slow to load and knows no article, so that any number of runs can share it."""

    def __init__(self, settings: Settings, assistant: Assistant | None = None) -> None:
        self._settings, self._closing, done = settings, ExitStack(), threading.Event()
        self.assistant = self._closing.enter_context(closing(assistant or Assistant(settings)))
        self._names = self._closing.enter_context(open_entity_finder(settings, done))
        self._closing.callback(done.set)
        self.close = self._closing.close

    def for_run(self, embeddings: Embeddings | None = None) -> tuple[Enricher, PairScorer]:
        """An enricher with an empty index, and the scorer that suits its vectors."""
        if not embeddings:
            scorer = self._scorer  # A wrong setting shows before a model is fetched.
            return Enricher(self._analyzer, MemoryBackend()), scorer
        analyzer = Analyzer(self._settings, self._names, embeddings)
        return Enricher(analyzer, MemoryBackend()), self._scorer_of_any_vectors

    @cached_property
    def _analyzer(self) -> Analyzer:
        return Analyzer(self._settings, self._names, assistant=self.assistant)

    @cached_property
    def _scorer(self) -> PairScorer:
        return PairScorer(self._settings)

    @cached_property
    def _scorer_of_any_vectors(self) -> PairScorer:
        if self._settings.scorer.model not in ("default", "fast"):
            return self._scorer
        return PairScorer(self._settings.changed("scorer", model="generic"))


@contextmanager
def event_finder(settings: Settings, embeddings: Embeddings | None = None) -> Iterator[EventFinder]:
    with closing(Models(settings)) as models:
        yield EventFinder(settings, *models.for_run(embeddings))
