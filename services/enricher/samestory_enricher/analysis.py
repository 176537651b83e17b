"""From articles to records: language, embedding, entities and terms."""

import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from samestory.arrays import Floats
from samestory.inference.model import CHARS_PER_TOKEN, Model, model_identity
from samestory.settings import Settings
from samestory.text import lead_of, opening_of
from samestory.v1.article_pb2 import Article
from samestory.v1.entity_pb2 import ArticleEntity
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_enricher import sketch
from samestory_enricher.entities.finder import EntityFinder
from samestory_enricher.language import language_of
from samestory_enricher.record import FORMAT, Record
from samestory_enricher.terms import terms_of

_TITLE_CHARS = 400
_LEAD_CHARS = 600


class Analyzer:
    def __init__(self, settings: Settings, finder: EntityFinder) -> None:
        name, self._tokens = settings.enricher.model, settings.enricher.tokens
        self._model = Model("embedding", name, settings.cache_dir) if name else None
        self._finder = finder
        self.space = f"v{FORMAT}-{model_identity(name)}-{self._tokens}"
        self.dimensions = len(self._embed([""])[0]) if name else sketch.DIMENSIONS

    def analyze(self, articles: Sequence[Article], *, names: bool = True) -> list[Record]:
        articles = list(map(_tidied, articles))
        titles = [" ".join(article.title[:_TITLE_CHARS].split()) for article in articles]
        chars = max(_LEAD_CHARS, self._tokens * CHARS_PER_TOKEN)
        leads = [lead_of(article.text, chars) for article in articles]
        # Embedding releases the interpreter, so names and terms are found meanwhile.
        with ThreadPoolExecutor(1) as background:
            embedding = background.submit(self._embed, list(map(opening_of, titles, leads)))
            languages = [language_of(article) for article in articles]
            entities = self._finder.find(articles, languages) if names else [[] for _ in articles]
            records = list(map(_record, articles, titles, leads, languages, entities))
        vectors = embedding.result() or [sketch.sketch(record.terms) for record in records]
        for record, vector in zip(records, vectors, strict=True):
            record.features.embedding = (vector / np.linalg.norm(vector)).astype("<f4").tobytes()
        return records

    def _embed(self, texts: Sequence[str]) -> list[Floats]:
        if self._model is None:
            return []
        return self._model.run(self._model.encode(text, tokens=self._tokens) for text in texts)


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
    )
    return Record(features, terms_of(title, features.lead, article.text, language, entities))
