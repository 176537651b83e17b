"""Scoring models that have never seen the set they are used on."""

import pickle
import random
import re
import tempfile
import zlib
from collections import Counter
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

# Sets that share days or headlines are in one fold.
FOLDS = tuple(
    tuple(name for name in training_sets.SCORED if re.search(pattern, name))
    for pattern in (
        "2023-10-0[3-6]|en-2017-0|de-2024|zh-2026-07-28|^sea",
        "2023-10-0[78]|en-2017-10|en-2018|zh-2026-07-2[56]|^fr-|^ecb",
        "2023-10-1[12]|de-2025|groundnews|^gvc",
        "2023-10-1[4-9]|en-2019|en-2020|allsides",
    )
)
assert sorted(name for fold in FOLDS for name in fold) == sorted(training_sets.SCORED)
# A search or an aggregator gives events without the background of lone articles, and often without
# dates. These sets are also shown that way: each with the least size of an event that is kept, and
# the share of its articles that are bare headlines.
_CONDENSED = {
    f"{name}-condensed": (name, least, bare)
    for pattern, least, bare in (
        (r"en-2023-10-(03|05|08|12|14|16|19)|zh-2026-07-2[68]|pl-2023-10-12", 6, 0.5),
        (r"en-2017-..|en-2018-06|en-2019-09", 3, 0),
    )
    for name in training_sets.SCORED
    if re.fullmatch(pattern, name)
}
_FORMULAIC = {"formulaic": (1, 14), "series-1": (2, 40, True), "series-2": (3, 8, True)}
SIGNALS = (
    "embedding", "lexical", "lead-words", "title-words", "spelling", "glosses", "entities",
    "entity-jaccard", "numbers", "days", "conflict", "other-occasion", "time", "other-outlet",
)  # fmt: skip


def read_set(data: Path, name: str) -> ArticleFile:
    if name in _FORMULAIC:
        rows = formulaic_news(*_FORMULAIC[name])
    elif name in _CONDENSED:
        rows = _condensed(data, *_CONDENSED[name])
    else:
        rows = training_sets.labelled(data, name)
    if name in training_sets.FURTHER or name in training_sets.SET_ASIDE:
        tuned = training_sets.TUNED if name in training_sets.SET_ASIDE else ()
        taken = _headlines(data, ("allsides", *tuned))
        rows = [row for row in rows if training_sets.headline(row) not in taken]
    if name in training_sets.SET_ASIDE and name.startswith("de-"):
        # Front pages give no times, and so these teach what to do without.
        rows = [row | {"published": None} for row in rows]
    if name == "groundnews-2025":  # Its stories are partial.
        rows = [row | {"story": None} for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        write_lines(rows, path := Path(folder, "set.jsonl"))
        file = read_articles([path])
    return replace(file, tables=[])


def _condensed(data: Path, name: str, least: int, bare: float) -> list[training_sets.Row]:
    rows = training_sets.labelled(data, name)
    sizes, chance = Counter(row["event"] for row in rows if row["event"]), random.Random(0)
    return [
        row | {"published": None, "story": None} | ({"text": ""} if chance.random() < bare else {})
        for row in rows
        if sizes[row["event"]] >= least
    ]


@cache
def _headlines(data: Path, names: tuple[str, ...]) -> set[str]:
    rows = (row for name in names for row in training_sets.labelled(data, name))
    return set(map(training_sets.headline, rows))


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
        return Lesson.of(one.pairs, one.file, self._scorers)

    def without(self, left_out: Sequence[str]) -> ScoringModel:
        scored = (*training_sets.SCORED, *_CONDENSED) if self.uses_scored else ()
        lessons = [
            self._lesson(name)
            for name in (*scored, *training_sets.UNTUNED, *_FORMULAIC)
            if name.removesuffix("-condensed") not in left_out
        ]
        further = list(map(self._lesson, training_sets.TUNED))
        finder = EventFinder(self.settings, None, PairScorer(self.settings))
        if vector_kind(self.settings) == "default":
            return fit_scoring(finder, lessons, self._scorers, tuned_on=further)
        return fit_scoring(finder, lessons + further, self._scorers)

    def with_reranking(self, model: ScoringModel, names: Sequence[str]) -> ScoringModel:
        """Learn how far to trust the cross-encoder, on sets that it has not seen."""
        settings = self.settings.changed("graph", costly_pairs=1)
        [*_, reranker] = create_scorers(settings, ["time", "cross-encoder"])
        unsure = [with_costly(self._lesson(name).measured, model, [reranker]) for name in names]
        return fit_refinement(unsure, model, [reranker])
