"""The articles of a period, read from the store and the enricher."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import ColumnElement, Connection, and_, select

from samestory.arrays import Ints
from samestory.errors import Misconfigured
from samestory.features import ArticleTable
from samestory.limits import batched
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2 import TERM_VIEW_WORDS, StreamFeaturesRequest
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.entity_pb2 import Entity
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.v1.topics_pb2 import TopicQuery
from samestory_clusterer.api.filtering import article_conditions, published_within
from samestory_clusterer.events.members import Member
from samestory_clusterer.store.articles import read_articles, read_members
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.names import entities_of
from samestory_clusterer.store.schema import articles, story_events

MAX_ARTICLES = 200_000
_PAGE = 500
_FEATURES_PER_CALL = 20_000
_TITLE_CHARS = 400


@dataclass(frozen=True)
class Collection:
    """Everything is in the order of the articles' content hashes. So the result does not depend on
    how they were sent, and the first few are a fair sample."""

    members: Sequence[Member]
    stories: Ints
    """Each article's story, from 0 up. An event that is in none counts as one."""
    table: ArticleTable
    """Only embeddings and the term vector "words"."""
    names: Sequence[Sequence[str]]
    """The keys of the entities that each article names."""
    entities: dict[str, Entity]
    texts: Callable[[Iterable[int], int], Iterator[tuple[str, str]]]
    """Reads the titles and so many characters of the texts at these positions."""

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def events(self) -> Ints:
        return codes(member.event_id for member in self.members)

    @cached_property
    def languages(self) -> Ints:
        return codes(member.language for member in self.members)


def codes(values: Iterable[object]) -> Ints:
    """Number values from 0 in the order in which they first occur."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], dtype=np.int64)


def opening(article: Article, chars: int) -> tuple[str, str]:
    return article.title[:_TITLE_CHARS], (article.text or article.description)[:chars]


def asked_for(connection: Connection, query: TopicQuery) -> ColumnElement[bool]:
    passing = article_conditions(connection, None, query.filter)
    return and_(articles.c.event_id.is_not(None), *published_within(query), *passing)


def check_size(count: int) -> None:
    if not count:
        raise Misconfigured(
            "the period has no clustered article that was asked for", reason="EMPTY_PERIOD"
        )
    if count > MAX_ARTICLES:
        raise Misconfigured(
            f"the period has {count:,} articles; choose one with at most {MAX_ARTICLES:,}",
            reason="PERIOD_TOO_LARGE",
        )


def read_collection(
    database: Database,
    enricher: EnricherServiceStub,
    query: TopicQuery,
    on_progress: Callable[[float], None],
) -> Collection:
    with database.read() as connection:
        members = sorted(read_members(connection, asked_for(connection, query)), key=_content_order)
        theirs = among(story_events.c.event_id, {one.event_id or "" for one in members})
        found = select(story_events.c.event_id, story_events.c.story_id).where(theirs)
        story_of = dict(connection.execute(found).all())
    stories = codes(story_of.get(member.event_id) or member.event_id for member in members)
    check_size(len(members))

    def texts(positions: Iterable[int], chars: int) -> Iterator[tuple[str, str]]:
        return _read_texts(database, (members[position] for position in positions), chars)

    features: list[ArticleFeatures] = []
    for one in _features(enricher, members):
        # Copies, because a part of a reply would keep all of it in memory.
        features.append(ArticleFeatures(embedding=one.embedding))
        features[-1].terms["words"].CopyFrom(one.terms["words"])
        on_progress(len(features) / len(members))
    table = ArticleTable(features)
    return Collection(members, stories, table, *_read_names(database, members), texts)


def _read_names(
    database: Database, members: Sequence[Member]
) -> tuple[list[list[str]], dict[str, Entity]]:
    names, entities = [], dict[str, Entity]()
    for numbers in batched((member.number for member in members), _PAGE):
        with database.read() as connection:
            found = entities_of(connection, numbers)
        for number in numbers:
            names.append([sys.intern(one.entity.key) for one in found[number]])
            entities.update((one.entity.key, one.entity) for one in found[number])
    return names, entities


def _features(
    enricher: EnricherServiceStub, members: Sequence[Member]
) -> Iterator[ArticleFeatures]:
    for page in batched((member.id for member in members), _FEATURES_PER_CALL):
        request = StreamFeaturesRequest(article_ids=page, terms=TERM_VIEW_WORDS)
        for reply in enricher.StreamFeatures(request):
            yield from reply.features


def _read_texts(
    database: Database, members: Iterable[Member], chars: int
) -> Iterator[tuple[str, str]]:
    for numbers in batched((member.number for member in members), _PAGE):
        with database.read() as connection:
            stored = read_articles(connection, numbers)
        yield from (opening(stored.get(number, Article()), chars) for number in numbers)


def _content_order(member: Member) -> tuple[bytes, str]:
    return member.digest, member.id
