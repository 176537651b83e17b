"""Plain headings, such as "Migration", matched to topics by meaning and checked by their words."""

import tomllib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from samestory.arrays import Bools, Floats
from samestory.features import ArticleTable
from samestory.limits import batched
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2 import AnalyzeArticlesRequest
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.words import words_of
from samestory_clusterer.topics.collection import Collection
from samestory_clusterer.topics.vectors import centred

# Scores are in standard deviations above the mean heading. A wrong heading is worse than none, so
# the topic's phrases must bear out all but the surest.
_SURE = 2.85
_PER_SHARED_WORD = 0.3
# Articles that fit one heading so well have a subject, even if it is not sure which.
_SUBJECT = 2.3
_STEM_CHARS = 6
# Labels get headings in a language that at least this share of the articles are in.
_LEAST_SPOKEN = 0.25
_ANALYZED_PER_CALL = 16

Analyze = Callable[[Sequence[Article]], Sequence[ArticleFeatures]]


@cache
def _catalogue() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("headings.toml").read_text("utf-8"))


@lru_cache(maxsize=4)
def _cues(language: str) -> dict[str, set[str]]:
    headings = _catalogue().get(language, {}).items()
    return {heading: _stems(f"{heading} {words}") for heading, words in headings}


@dataclass(frozen=True)
class Headings:
    language: str
    """Empty if too few articles are in a language that has headings."""
    scores: Floats
    """(articles, headings): how well each fits."""

    def of(self, inside: Bools, phrases: Sequence[str]) -> tuple[str, bool]:
        """The heading for these articles, and whether they have a subject at all.

        The heading is empty if none is sure, or their language has none.
        """
        said, cues = _stems(" ".join(phrases)), _cues(self.language)
        shared = [len(said & words) for words in cues.values()] or 0
        totals = self.scores[inside].mean(axis=0) + _PER_SHARED_WORD * np.array(shared)
        sure = cues and totals.max() >= _SURE
        return list(cues)[totals.argmax()] if sure else "", bool(totals.max() >= _SUBJECT)


def match_headings(collection: Collection, enricher: EnricherServiceStub) -> Headings:
    return score_headings(
        collection,
        lambda texts: enricher.AnalyzeArticles(AnalyzeArticlesRequest(articles=texts)).features,
    )


def score_headings(collection: Collection, analyze: Analyze) -> Headings:
    spoken = Counter(member.language for member in collection.members)
    language = max(_catalogue(), key=spoken.__getitem__)
    if spoken[language] < _LEAST_SPOKEN * len(collection):
        language = ""
    headings = _embedded(analyze, language or "en")
    articles = collection.table.embeddings
    # Half of the mean is the model's bias towards some headings, and half what the period is about.
    scores = (articles - articles.mean(axis=0) / 2) @ headings.T
    return Headings(language, scores / scores.std(axis=1, keepdims=True).clip(1e-9))


def _embedded(analyze: Analyze, language: str) -> Floats:
    texts = [
        Article(id=heading, title=f"{heading}: {words}", language=language)
        for heading, words in _catalogue()[language].items()
    ]
    features = [one for batch in batched(texts, _ANALYZED_PER_CALL) for one in analyze(batch)]
    return centred(ArticleTable(features).embeddings)


def _stems(text: str) -> set[str]:
    return {word[:_STEM_CHARS] for word in words_of(text) if len(word) > 2} - {"and", "und"}
