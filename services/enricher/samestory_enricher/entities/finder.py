"""From articles to their entities: recognise names, then link them."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from samestory.settings import Settings
from samestory.v1.article_pb2 import Article
from samestory.v1.entity_pb2 import ArticleEntity, Entity
from samestory_enricher.entities.base.reader import BaseReader
from samestory_enricher.entities.base.schema import base_path, explained
from samestory_enricher.entities.linking.coreference import resolve_short_names
from samestory_enricher.entities.linking.linker import link, mentions_of
from samestory_enricher.entities.linking.mentions import Mention
from samestory_enricher.entities.names import WIKIDATA_ID, normalise, title_key
from samestory_enricher.entities.recognition.document import Document
from samestory_enricher.entities.recognition.lexicon import Lexicon
from samestory_enricher.entities.recognition.models import Models
from samestory_enricher.entities.recognition.spans import Span
from samestory_enricher.entities.recognition.words import UNSPACED_LANGUAGES
from samestory_enricher.entities.servicer import Linker
from samestory_enricher.entities.sources.resolver import open_resolver, worth_asking

MAX_ENTITIES = 48
# A name within this much of the lead's start is prominent, and counts as this many mentions.
_PROMINENT_CHARS = 300
_PROMINENT_MENTIONS = 3


class EntityFinder:
    """Safe to call from many threads. `want` takes a language and names to look up remotely."""

    def __init__(self, settings: Settings, want: Callable[[str, set[str]], None]) -> None:
        self._settings = settings.entities
        self._want = want
        self._path = base_path(settings)
        self._base = BaseReader(self._path if settings.entities.link else None)
        self._models = Models(settings)
        self._lock = threading.Lock()
        self.servicers: list[object] = [Linker(self)]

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
        with self.base() as base:
            documents = [
                Document(
                    article.title,
                    article.text if whole else _opening(article.text, self._settings.text_chars),
                    Lexicon(base, language),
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
            return [
                (document, self._link(document, article))
                for document, article in zip(documents, articles, strict=True)
            ]

    def look_up(self, name: str) -> Entity:
        """Return what a name, a Wikipedia title or a Wikidata id means on its own."""
        with self.base() as base:
            for written in (name, name.title(), name.upper()):
                found = link(written, [Span(0, len(written))], Lexicon(base, ""), "")
                if found and found[0].entity:
                    return found[0].message()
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
            yield self._base

    def close(self) -> None:
        self._models.close()
        with self._lock:
            self._base.close()

    def _run_model(self, language: str, documents: list[Document], whole: bool) -> None:
        model, stands_in = self._models.for_language(language)
        if model is None:
            return
        # A transformer costs several times what spaCy does. Outside German, capitals find the
        # lead's names nearly as well.
        lead_chars = self._settings.lead_chars * (2 if language == "de" else not stands_in)
        passages = [
            (document, offset, text)
            for document in documents
            for offset, text in document.passages(None if whole else lead_chars)
        ]
        found = model([text for _, _, text in passages])
        for (document, offset, _), spans in zip(passages, found, strict=True):
            document.add_modelled(offset, spans)

    def _link(self, document: Document, article: Article) -> list[Mention]:
        if not self._settings.link:
            mentions = mentions_of(document.text, document.names(), document.lexicon)
            resolve_short_names(mentions, document.lexicon)
            return mentions
        dated = article.HasField("publish_time")
        day = article.publish_time.ToDatetime().date().isoformat() if dated else ""
        return link(document.text, document.names(), document.lexicon, day)


def _opening(text: str, chars: int) -> str:
    """Cut a text at a sentence's end if there is one near, so that no name is cut in two."""
    end = text.rfind(". ", chars // 2, chars)
    return text if len(text) <= chars else text[: end + 1 or chars]


def _ranked(mentions: list[Mention], document: Document) -> list[ArticleEntity]:
    first: dict[str, Mention] = {}
    counts: Counter[str] = Counter()
    for mention in mentions:
        first.setdefault(key := mention.key, mention)
        counts[key] += 1
    lead_end = document.lead_start + _PROMINENT_CHARS
    entities = [
        ArticleEntity(entity=one.message(), count=counts[key], prominent=one.start < lead_end)
        for key, one in first.items()
    ]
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
