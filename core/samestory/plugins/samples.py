"""Invented input for trying plugins out, shaped as the enricher would make it."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable

import numpy as np
from google.protobuf.timestamp_pb2 import Timestamp

from samestory.arrays import Floats, Ints
from samestory.features import TERM_SPACE
from samestory.plugins.algorithm import Algorithm, Graph, GraphAlgorithm
from samestory.v1.entity_pb2 import ArticleEntity, Entity
from samestory.v1.features_pb2 import ArticleFeatures, Matches, TermVector
from samestory.words import WORD, words_of

_DIMENSIONS = 384
_HOUR = 3600
_START = 1_780_000_000
# Language, outlet, hours since the start, headline and lead.
_ARTICLES = [
    ("en", "Ledger", 0, "Cargo ship rams Velmar bridge", "The Nordic Tern hit pier 4 on Monday."),
    ("en", "Courier", 2, "Velmar bridge shut after ship strike", "Pier 4 was hit on Monday."),
    ("de", "Küstenblatt", 3, "Frachter rammt Brücke in Velmar", "Die Nordic Tern traf Pfeiler 4."),
    ("en", "Ledger", 90, "Okonde signs water law", "The act takes effect in 2027."),
    ("ja", "", None, "タルスクで地震", ""),
    ("en", "", None, "", "No headline came with this text."),
]


def sample_texts() -> list[tuple[str, str]]:
    """The language and text of the six sample articles, then of an empty, odd and long one."""
    usual = [(language, f"{title}\n{lead}".strip()) for language, *_, title, lead in _ARTICLES]
    return [*usual, ("en", ""), ("en", " 🌉 İß\t[SEP] <b> "), ("en", "Velmar waits. " * 70)]


def sample_features() -> list[ArticleFeatures]:
    """Six articles. The first three report one event; the last two lack what they may."""
    made = [_features(str(row), *article) for row, article in enumerate(_ARTICLES)]
    vectors = np.array([np.frombuffer(one.embedding, "<f4") for one in made])
    for row, cosines in enumerate(vectors[:-1] @ vectors.T):
        others = [other for other in np.argsort(-cosines, kind="stable") if other != row]
        nearest = Matches(article_ids=map(str, others), scores=cosines[others].tolist())
        made[row].neighbors.dense.CopyFrom(nearest)
        made[row].neighbors.sparse.CopyFrom(nearest)
    return made


def _features(
    article_id: str, language: str, outlet: str, hours: int | None, title: str, lead: str
) -> ArticleFeatures:
    text = f"{title} {lead}"
    words = words_of(text)
    names = re.findall(r"Velmar|Nordic Tern|Okonde", text)
    embedding = np.bincount([_hashed(word) % _DIMENSIONS for word in words], minlength=_DIMENSIONS)
    return ArticleFeatures(
        article_id=article_id,
        title=title,
        lead=lead,
        language=language,
        outlet=outlet,
        publish_time=None if hours is None else Timestamp(seconds=_START + hours * _HOUR),
        embedding=(embedding / np.linalg.norm(embedding)).astype("<f4").tobytes(),
        entities=[
            ArticleEntity(entity=Entity(key=f"name:{name.lower()}", name=name)) for name in names
        ],
        terms={
            "words": _terms(words),
            "headline": _terms(words_of(title)),
            "lead": _terms(words),
            "facts": _terms(one.lower() for one in WORD.findall(text) if not one.islower()),
            "grams": _terms(text[start : start + 4] for start in range(len(text) - 3)),
            "glosses": _terms(words),
            "entities": _terms(names),
            "numbers": _terms(filter(str.isdigit, words)),
            "days": _terms(re.findall("Monday", text)),
        },
    )


def _hashed(term: str) -> int:
    return zlib.crc32(term.encode()) % TERM_SPACE


def _terms(terms: Iterable[str]) -> TermVector:
    counts = dict(sorted(Counter(map(_hashed, terms)).items()))
    return TermVector(
        indices=np.array(list(counts), "<u4").tobytes(),
        weights=np.array(list(counts.values()), "<f4").tobytes(),
    )


def planted_rows() -> tuple[Floats, Ints]:
    """Sixty rows of length 1 in three tight groups, and the group of each."""
    truth = np.repeat([0, 1, 2], 20)
    rows = np.eye(8)[truth] + np.random.default_rng(0).normal(0, 0.02, (len(truth), 8))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32), truth


def input_for(algorithm: Algorithm, rows: Floats) -> Graph | Floats:
    """The rows themselves, or for a graph algorithm the graph of their cosines."""
    if not isinstance(algorithm, GraphAlgorithm):
        return rows
    cosines = np.triu(rows @ rows.T, 1)
    left, right = np.nonzero(cosines > 0.02)
    return Graph(len(rows), left, right, cosines[left, right].clip(0, 1))
