"""Scoring models that have never seen the set they are used on."""

import pickle
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from benchmarks import training_sets
from benchmarks.formulaic import formulaic_news
from samestory.interfaces import Pairs
from samestory.settings import Settings
from samestory.spaces import vector_kind
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_app.files.articles import ArticleFile, read_articles
from samestory_app.files.output import write_lines
from samestory_app.quality.training import Lesson, candidate_pairs, fit_scoring
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.pipeline.run import Clustering, cluster, in_content_order
from samestory_scorer.combination import ScoringModel
from samestory_scorer.scoring import PairScorer, create_scorers
from samestory_scorer.training.fitting import fit_refinement, with_costly

# Sets that share headlines are in one fold.
FOLDS = (
    ("allsides", "en-2019-10", "en-2020-03", "pl-2023-10-16", "zh-2026-07-26"),
    ("ecb", "de-2024-03-01", "en-2023-10-07", "en-2017-05", "en-2023-10-19", "pl-2023-10-12"),
    ("gvc", "groundnews-2025", "de-2025-03-01", "en-2017-08", "en-2018-06", "en-2023-10-05"),
    ("sea", "en-2023-10-04", "en-2017-10", "en-2023-10-14", "zh-2026-07-28"),
)
_FORMULAIC = {"formulaic": (1, 14), "series-1": (2, 40, True), "series-2": (3, 8, True)}
UNSCORED = (*training_sets.TUNED, *training_sets.UNTUNED, *_FORMULAIC)
SIGNALS = (
    "embedding", "lexical", "lead-words", "title-words", "spelling", "glosses", "entities",
    "entity-jaccard", "numbers", "days", "conflict", "other-occasion", "time", "other-outlet",
)  # fmt: skip


def read_set(data: Path, name: str) -> ArticleFile:
    if name in _FORMULAIC:
        rows = formulaic_news(*_FORMULAIC[name])
    else:
        rows = training_sets.labelled(data, name)
    if name in training_sets.FURTHER:
        taken = set(map(training_sets.headline, training_sets.labelled(data, "allsides")))
        rows = [row for row in rows if training_sets.headline(row) not in taken]
    if name == "groundnews-2025":  # Its stories are partial.
        rows = [row | {"story": None} for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        write_lines(rows, path := Path(folder, "set.jsonl"))
        file = read_articles([path])
    return replace(file, tables=[])


@dataclass
class Enriched:
    """A labelled set. It answers as an enricher would, from the features it was once given."""

    file: ArticleFile
    pairs: Pairs

    def index(self, articles: Sequence[object]) -> list[object]:
        return []

    def features(self, ids: Sequence[str], *_: object) -> list[ArticleFeatures]:
        found = {one.article_id: one for one in self.pairs.articles}
        return [found[one] for one in ids]

    def cluster(self, settings: Settings, model: ScoringModel) -> Clustering:
        finder = EventFinder(settings, self, PairScorer(settings, model))
        return cluster(in_content_order(self.file.articles), finder)


class Study:
    def __init__(
        self, settings: Settings, data: Path, keep: Path, models: Sequence[str] = ()
    ) -> None:
        """If there are embedding `models`, the sets take turns with them."""
        self.settings, self._data, self._keep, self._models = settings, data, keep, models
        self.tuned = vector_kind(settings) == "default"
        # The generic model is fitted to no scored set, so that any embedder can be tried on them.
        self.uses_scored = vector_kind(settings) != "generic"
        self._scorers = create_scorers(settings, SIGNALS)
        self._lesson = cache(self._lesson_of)

    def enriched(self, name: str) -> Enriched:
        if not (path := self._keep / f"{name}.pickle").exists():
            file, settings = read_set(self._data, name), self.settings
            if self._models:
                turn = zlib.crc32(name.encode()) % len(self._models)
                settings = settings.changed("enricher", model=self._models[turn])
            path.write_bytes(pickle.dumps((file, candidate_pairs(settings, file.articles))))
        return Enriched(*pickle.loads(path.read_bytes()))

    def _lesson_of(self, name: str) -> Lesson:
        one = self.enriched(name)
        fresh = not (self.tuned and name in training_sets.TUNED)
        return replace(Lesson.of(one.pairs, one.file, self._scorers), fresh=fresh)

    def without(self, left_out: Sequence[str]) -> ScoringModel:
        scored = [
            name for name in training_sets.SCORED if self.uses_scored and name not in left_out
        ]
        finder = EventFinder(self.settings, None, PairScorer(self.settings))
        return fit_scoring(finder, list(map(self._lesson, (*scored, *UNSCORED))), self._scorers)

    def with_reranking(self, model: ScoringModel, names: Sequence[str]) -> ScoringModel:
        """Learn how far to trust the cross-encoder, on sets that it has not seen."""
        settings = self.settings.changed("graph", costly_pairs=1)
        [*_, reranker] = create_scorers(settings, ["time", "cross-encoder"])
        unsure = [with_costly(self._lesson(name).measured, model, [reranker]) for name in names]
        return fit_refinement(unsure, model, [reranker])
