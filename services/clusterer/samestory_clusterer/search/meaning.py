"""Which articles are close enough in meaning to a description, whatever the embedder.

Models differ in how alike they find unrelated texts, and the nearest of many articles is nearer
than the nearest of few. So closeness is measured from chance: from how near the index comes to
names that nobody has. The constants were set on the tuning half of benchmarks/search.py.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, median

import numpy as np
from scipy.sparse import vstack

from samestory.features import ArticleTable, row_products
from samestory.search.tokens import tokens_of
from samestory.v1 import enricher_pb2 as pb
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON
from samestory.v1.events_pb2 import EventFilter
from samestory.v1.features_pb2 import ArticleFeatures

_INVENTED = (
    *("Marlen Oduvasko", "Teodric Halvenna", "Yusra Pellingbrook", "Kazimir Obrentano"),
    *("Ilse Wandrukat", "Joaquim Trevalsky", "Norvantix", "Quelbrook Industries"),
    *("Zentravia", "Dalmorin"),
)
# Chance is measured again when the index has grown by this factor.
_GROWTH = 1.2
_NEAREST, _COMPARED_BY_WORDS = 300, 100
# A match has come this share of the way from chance to the same. Higher loses one-word queries in
# another language; lower lets absent names in.
_BAR = 0.18
# Unlike a name, a sentence is not drawn to any article that merely has names in it.
_SENTENCE_BAR = 0.12
# What it adds to have all of the description's words, as put into English and weighted by rarity.
_WORDS = 0.4
# An article on something else may well get this much of that.
_USUAL_WORDS = 0.2
# Articles this far below the best are only on the same subject.
_FAR_BEHIND = 0.3
# An event is judged by its best few articles, and gains a little by having several.
_BEST_FEW, _SEVERAL = 3, 0.03
_LOWEST, _HIGHEST = -0.2, 1.4
# Someone waits for a search. An enricher that is only busy answers within this.
_SECONDS = 10


@dataclass(frozen=True)
class Nearest:
    scores: dict[str, float]
    """By article id. Chance is 0."""
    clearing: set[str]
    """Those that count as a match."""

    def ranked(self, event_of: Mapping[str, str | None]) -> dict[str, float]:
        """Scores from 0 to 1, shifted so that the best article of an event has the event's."""
        groups = defaultdict(list)
        for id_, event_id in event_of.items():
            groups[event_id or id_].append(id_)
        shifted: dict[str, float] = {}
        for ids in groups.values():
            own = sorted((self.scores[id_] for id_ in ids), reverse=True)
            whole = fmean(own[:_BEST_FEW]) + _SEVERAL * math.log(min(len(own), _BEST_FEW + 1))
            shifted |= {id_: self.scores[id_] - own[0] + whole for id_ in ids}
        span = _HIGHEST - _LOWEST
        return {id_: min(max((one - _LOWEST) / span, 0), 1) for id_, one in shifted.items()}


def nearest(
    enricher: EnricherServiceStub, text: str, wanted: EventFilter, *, sentence: bool
) -> Nearest:
    """Shared words help only a `sentence` over the bar: of a name, they would be its first name."""
    analysis = pb.AnalyzeArticlesRequest(articles=[Article(id="query", text=text)])
    [asked] = enricher.AnalyzeArticles(analysis, timeout=_SECONDS).features
    if _is_full_name(text, asked):
        return Nearest({}, set())
    request = pb.SearchArticlesRequest(
        text=text,
        count=_NEAREST,
        start_time=wanted.start_time if wanted.HasField("start_time") else None,
        end_time=wanted.end_time if wanted.HasField("end_time") else None,
    )
    dense = enricher.SearchArticles(request, timeout=_SECONDS).matches.dense
    if not (ids := list(dense.article_ids)):
        return Nearest({}, set())
    index = enricher.GetIndex(pb.GetIndexRequest(approximate=True), timeout=_SECONDS)
    chance = _chance(enricher, index.space, int(math.log(index.article_count or 1, _GROWTH)))
    words = _shared_words(enricher, asked, ids[:_COMPARED_BY_WORDS])
    scores, clearing = {}, []
    for id_, cosine in zip(ids, dense.scores, strict=True):
        closeness = (cosine - chance) / max(1 - chance, 1e-6)
        scores[id_] = closeness + _WORDS * words.get(id_, 0)
        beyond_usual = max(closeness, scores[id_] - _USUAL_WORDS)
        if beyond_usual >= _SENTENCE_BAR if sentence else closeness >= _BAR:
            clearing.append(id_)
    least = max(scores.values()) - _FAR_BEHIND
    return Nearest(scores, {id_ for id_ in clearing if scores[id_] >= least})


def _is_full_name(text: str, asked: ArticleFeatures) -> bool:
    """What is near a person's name is other people."""
    people = (one.entity.name for one in asked.entities if one.entity.type == ENTITY_TYPE_PERSON)
    return len(text.split()) > 1 and tokens_of(text) in map(tokens_of, people)


@lru_cache(maxsize=8)
def _chance(enricher: EnricherServiceStub, space: str, size_class: int) -> float:
    requests = (pb.SearchArticlesRequest(text=name, count=1) for name in _INVENTED)
    found = (enricher.SearchArticles(request, timeout=_SECONDS) for request in requests)
    return median(max(one.matches.dense.scores, default=0.0) for one in found)


def _shared_words(
    enricher: EnricherServiceStub, asked: ArticleFeatures, ids: Sequence[str]
) -> dict[str, float]:
    """Return the share of the query's words that each article has."""
    shares = ArticleTable([asked]).unit_terms("glosses").power(2)
    replies = enricher.StreamFeatures(pb.StreamFeaturesRequest(article_ids=ids), timeout=_SECONDS)
    theirs = ArticleTable([one for reply in replies for one in reply.features]).terms("glosses")
    # Row by row: broadcasting would take time for every term that there could be.
    both, rows = vstack([shares, theirs.sign()], format="csr"), np.arange(len(ids))
    return dict(zip(ids, row_products(both, 0 * rows, rows + 1).tolist(), strict=True))
