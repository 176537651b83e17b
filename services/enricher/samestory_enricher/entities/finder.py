"""From articles to their entities: recognise names, then link them."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache, partial

from samestory.names import UNLINKED, normalise
from samestory.plugins.base import blaming
from samestory.plugins.recognizer import Recognizer, Span, run_recognizer
from samestory.plugins.registry import load_plugins
from samestory.settings import Settings
from samestory.text import lead_of
from samestory.v1.article_pb2 import Article
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON, ArticleEntity, Entity
from samestory_enricher.entities.base.reader import BaseReader
from samestory_enricher.entities.base.schema import base_path, explained
from samestory_enricher.entities.countries import country_called
from samestory_enricher.entities.linking.coreference import resolve_short_names
from samestory_enricher.entities.linking.linker import link, mentions_of
from samestory_enricher.entities.linking.mentions import Mention
from samestory_enricher.entities.names import WIKIDATA_ID, title_key
from samestory_enricher.entities.recognition.document import Document
from samestory_enricher.entities.recognition.lexicon import Lexicon
from samestory_enricher.entities.recognition.words import (
    UNSPACED_LANGUAGES,
    follows_title,
    only_looks_like_a_person,
)
from samestory_enricher.entities.sources.resolver import open_resolver, worth_asking

MAX_ENTITIES = 48
_MAX_FORMS = 3
_PARAGRAPHS = re.compile(r"(?s).{1,3000}(?:\n|\Z)|.{1,3000}")
# A name within this much of the lead's start is prominent, and counts as this many mentions.
_PROMINENT_CHARS = 300
_PROMINENT_MENTIONS = 3
# German capitals say little, so the model reads this much more there.
_GERMAN_LEAD_CHARS = 100
_LANGUAGES_KEPT = 16


class EntityFinder:
    """Safe to call from many threads. `want` takes a language and names to look up remotely."""

    def __init__(self, settings: Settings, want: Callable[[str, set[str]], None]) -> None:
        self._settings = settings.entities
        self._want = want
        self._path = base_path(settings)
        self._base = BaseReader(self._path if settings.entities.link else None)
        self._model: Recognizer | None = None
        if (name := settings.entities.recognizer) not in ("capitals", "off"):
            self._model = load_plugins("recognizer", settings).get(name).create(settings)
        self._lock = threading.Lock()
        self._lexicon = lru_cache(_LANGUAGES_KEPT)(partial(Lexicon, self._base))
        self._version = self._base.version

    def find(
        self, articles: Sequence[Article], languages: Sequence[str]
    ) -> list[list[ArticleEntity]]:
        """Return each article's entities, the most important first."""
        found = self.read(articles, languages, whole=False)
        for article, language, (document, mentions) in zip(articles, languages, found, strict=True):
            if self._settings.resolve == "all" or article.resolve_names_remotely:
                with self.base():
                    self._want(language, set(worth_asking(mentions, document.lexicon)))
        return [_ranked(mentions, document) for document, mentions in found]

    def read(
        self, articles: Sequence[Article], languages: Sequence[str], whole: bool
    ) -> list[tuple[Document, list[Mention]]]:
        """Find and link the names in the whole of each article, or in its opening."""
        with self.base():
            documents = [
                Document(
                    article.title,
                    article.text if whole else _prose(article.text, self._settings.text_chars),
                    self._lexicon(language),
                )
                for article, language in zip(articles, languages, strict=True)
            ]
        if self._settings.recognizer == "off":
            return [(document, []) for document in documents]
        by_language = defaultdict(list)
        for document in documents:
            by_language[document.lexicon.language].append(document)
        for language in by_language.keys() - UNSPACED_LANGUAGES:
            self._run_model(language, by_language[language], whole)
        with self.base():
            linked = list(map(self._link, documents, articles))
        if whole:  # A doubtful word is only of use to a store, whose other articles may confirm it.
            linked = [
                [one for one in found if one.type or one.entity or one.antecedent]
                for found in linked
            ]
        return list(zip(documents, linked, strict=True))

    def look_up(self, name: str) -> Entity:
        """Return what a name, a Wikipedia title or a Wikidata id means on its own."""
        with self.base() as base:
            for written in (name, name.title(), name.upper()):
                found = link(written, [Span(0, len(written))], Lexicon(base, ""), "")
                if found and found[0].entity:
                    return found[0].message()
            if country := country_called(normalise(name)):
                name = country.wikidata
            entity = base.entity(name if WIKIDATA_ID.fullmatch(name) else title_key(name))
            if entity is None and WIKIDATA_ID.fullmatch(name):
                return Entity(key=name, name=name, wikidata=name)
            normal = normalise(name)
            linked = entity if entity and entity.type >= 0 else None
            return Mention(0, len(name), name, normal, 0, linked).message()

    @contextmanager
    def base(self) -> Iterator[BaseReader]:
        """Borrow the base, brought up to date."""
        with self._lock, explained(self._path), self._base.snapshot():
            if self._version != self._base.version:
                self._version = self._base.version
                self._lexicon.cache_clear()
            yield self._base

    def close(self) -> None:
        if self._model:
            with blaming(self._model.name):
                self._model.close()
        with self._lock:
            self._base.close()

    def _run_model(self, language: str, documents: list[Document], whole: bool) -> None:
        if self._model is None:
            return
        with blaming(self._model.name):
            if not self._model.knows(language):
                return
        lead_chars = self._settings.lead_chars + _GERMAN_LEAD_CHARS * (language == "de")
        if self._model.name == "spacy" and not (whole or lead_chars):
            # It would change one in twenty-five of these, as often for the worse as for the better.
            documents = [one for one in documents if not one.headline_is_plain()]
        passages = [
            (document, offset, text)
            for document in documents
            for offset, text in document.passages(None if whole else lead_chars)
        ]
        found = run_recognizer(self._model, [text for _, _, text in passages], language)
        for (document, offset, _), spans in zip(passages, found, strict=True):
            document.add_modelled(offset, spans)

    def _link(self, document: Document, article: Article) -> list[Mention]:
        # An outlet's own name, as in "told CNN", says nothing of what it reports.
        own = {
            normalise(part).replace(" ", "")
            for part in [article.outlet, *article.outlet.split(".")[-2:-1]]
        }
        spans = [
            span
            # spaCy's small pipelines often mistake a name's type.
            for span in document.names(trusted=self._settings.recognizer != "spacy")
            if normalise(document.text[span.start : span.end]).replace(" ", "") not in own
        ]
        if not self._settings.link:
            mentions = mentions_of(document.text, spans, document.lexicon)
            resolve_short_names(document.text, mentions, document.lexicon)
            return mentions
        dated = article.HasField("publish_time")
        day = article.publish_time.ToDatetime().date().isoformat() if dated else ""
        return link(document.text, spans, document.lexicon, day)


def _prose(text: str, chars: int) -> str:
    """The opening without bylines, captions and promotions, up to a sentence's end."""
    opening = (
        text if len(text) <= chars else text[: text.rfind(". ", chars // 2, chars) + 1 or chars]
    )
    return "\n".join(lead_of(part, len(part)) for part in _PARAGRAPHS.findall(opening))


def _ranked(mentions: list[Mention], document: Document) -> list[ArticleEntity]:
    by_key = defaultdict(list)
    for mention in mentions:
        by_key[mention.key].append(mention)
    entities = []
    for same in by_key.values():
        entity = same[0].message()
        # A phrase for an office has no normal form, and will mean someone else one day.
        forms = dict.fromkeys(one.name for one in same if one.normal and one.name != entity.name)
        prominent = same[0].start < document.body_start + _PROMINENT_CHARS
        item = ArticleEntity(entity=entity, count=len(same), prominent=prominent)
        item.forms.extend(list(forms)[:_MAX_FORMS])
        if (
            entity.type == ENTITY_TYPE_PERSON
            and entity.key == UNLINKED + same[0].normal
            and not forms
        ):
            titled = any(follows_title(document.text, one.start) for one in same)
            item.tentative = only_looks_like_a_person(
                entity.name, document.lexicon.language, titled
            )
        entities.append(item)
    entities.sort(key=lambda one: -one.count - _PROMINENT_MENTIONS * one.prominent)
    return entities[:MAX_ENTITIES]


@contextmanager
def open_entity_finder(settings: Settings, draining: threading.Event) -> Iterator[EntityFinder]:
    with ExitStack() as stack:
        resolver = stack.enter_context(open_resolver(settings, draining))
        finder = stack.enter_context(closing(EntityFinder(settings, resolver.want)))
        with finder.base():  # A file that is no base should stop the start, not the first call.
            pass
        yield finder
