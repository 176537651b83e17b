"""From articles to records: language, embedding, entities and terms."""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import mmh3
import numpy as np

from samestory.arrays import Floats
from samestory.features import unit_rows
from samestory.plugins.embedder import load_embedder, run_embedder
from samestory.settings import Settings
from samestory.spaces import vector_kind
from samestory.text import lead_of, opening_of
from samestory.v1.article_pb2 import Article
from samestory.v1.entity_pb2 import ArticleEntity
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.words import words_of
from samestory_enricher.assistant import Assistant
from samestory_enricher.centring import UNRELATED_TEXTS, common_part
from samestory_enricher.entities.finder import EntityFinder
from samestory_enricher.hashed_embedding import DIMENSIONS, hashed_embedding
from samestory_enricher.language import language_of
from samestory_enricher.record import FORMAT, Record
from samestory_enricher.terms import terms_of

_TITLE_CHARS = 400
_LEAD_CHARS = 600
_URL_CHARS = 2000
_AUTHORS = 20
# Outlets rewrite a wire story's headline and cut its end, so this much of the lead identifies it.
_PRINTED_CHARS = 120


class Analyzer:
    def __init__(
        self,
        settings: Settings,
        finder: EntityFinder,
        given: Mapping[str, Floats] | None = None,
        assistant: Assistant | None = None,
    ) -> None:
        """`given` holds the caller's own embedding of each article, in place of an embedder."""
        self._finder, self._given, self._assistant = finder, given, assistant
        self._embedder = embedder = None if given else load_embedder(settings)
        self._lead_chars = max(_LEAD_CHARS, embedder.max_chars if embedder else 0)
        identity = hashlib.sha256(embedder.identity.encode() if embedder else b"").hexdigest()
        self.space = f"v{FORMAT}-{identity[:16]}"
        if given:
            self._common = common_part(unit_rows(np.array(list(given.values()))))
        elif embedder and vector_kind(settings) == "generic":
            self._common = common_part(run_embedder(embedder, UNRELATED_TEXTS))
        else:
            self._common = np.zeros(run_embedder(embedder, [""]).size if embedder else DIMENSIONS)
        self.dimensions = len(self._common)

    def analyze(self, articles: Sequence[Article], *, names: bool = True) -> list[Record]:
        if not articles:
            return []
        if names and self._assistant and (assisted := self._assistant.analyze(articles)):
            return assisted
        articles = list(map(_tidied, articles))
        titles = [" ".join(article.title[:_TITLE_CHARS].split()) for article in articles]
        leads = [lead_of(article.text, self._lead_chars) for article in articles]
        # Embedding releases the interpreter, so names and terms are found meanwhile.
        with ThreadPoolExecutor(1) as background:
            embedding = background.submit(
                self._embed, articles, list(map(opening_of, titles, leads))
            )
            languages = [language_of(article) for article in articles]
            entities = self._finder.find(articles, languages) if names else [[] for _ in articles]
            records = list(map(_record, articles, titles, leads, languages, entities))
        if (vectors := embedding.result()) is None:
            vectors = np.array([hashed_embedding(record.terms) for record in records])
        for record, vector in zip(records, unit_rows(vectors - self._common), strict=True):
            record.features.embedding = vector.astype("<f4").tobytes()
        return records

    def _embed(self, articles: Sequence[Article], texts: Sequence[str]) -> Floats | None:
        if self._given:
            # Texts that are no articles, such as topics' headings, have no such vector.
            rows = [self._given.get(article.id, self._common) for article in articles]
            return unit_rows(np.array(rows))
        return run_embedder(self._embedder, texts) if self._embedder else None


def _tidied(article: Article) -> Article:
    """A copy in which text that looks the same is the same, however an editor saved it."""
    tidy = Article()
    tidy.CopyFrom(article)
    tidy.title, tidy.text = (
        unicodedata.normalize("NFC", one).replace("\xa0", " ")
        for one in (article.title, article.text or article.description)
    )
    return tidy


def _record(
    article: Article, title: str, lead: str, language: str, entities: list[ArticleEntity]
) -> Record:
    features = ArticleFeatures(
        article_id=article.id,
        title=title,
        lead=lead[:_LEAD_CHARS],
        language=language,
        outlet=article.outlet[:_TITLE_CHARS],
        publish_time=article.publish_time if article.HasField("publish_time") else None,
        entities=entities,
        fingerprint=_fingerprint(title, lead),
        url=article.url if len(article.url) <= _URL_CHARS else "",
        metadata=article.metadata if article.HasField("metadata") else None,
        section=article.section[:_TITLE_CHARS],
        authors=[name[:_TITLE_CHARS] for name in article.authors[:_AUTHORS]],
        kind=article.kind,
    )
    published = article.publish_time.seconds if article.HasField("publish_time") else None
    terms = terms_of(title, features.lead, article.text, language, entities, published)
    return Record(features, terms)


def _fingerprint(title: str, lead: str) -> int:
    """It ignores case, spacing and punctuation. A short lead says too little without the title."""
    letters = "".join(words_of(lead[: 2 * _PRINTED_CHARS]))
    if len(letters) < _PRINTED_CHARS:
        return mmh3.hash64("".join(words_of(title)) + letters or title, signed=False)[0]
    return mmh3.hash64(letters[:_PRINTED_CHARS], signed=False)[0]
