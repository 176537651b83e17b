"""Deciding what a text asks for, and selecting the articles that answer it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    case,
    false,
    func,
    literal,
    select,
    true,
    union,
)

from samestory.search.query import Node, Phrase, Query, parse_query
from samestory.search.tokens import tokens_of
from samestory.v1 import events_pb2 as pb
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON, Entity
from samestory_clusterer.peers import Peers
from samestory_clusterer.search.meaning import nearest
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.fulltext import article_tokens, holds, matching
from samestory_clusterer.store.name_lookup import MAX_QUERY_CHARS, find_entities, keys_of
from samestory_clusterer.store.names import article_entities
from samestory_clusterer.store.schema import articles

FULL = 1000
"""Scores are whole numbers up to this, so that sums and page tokens are exact."""
# A headline that has the words says five times as much as a text that does.
_IN_TEXT = 200
_RANKED_PHRASES = 8
# An event with two such headlines has half the full score.
_HALF = 2 * FULL
# What having all the words of a description adds to an article's closeness in meaning.
_ALL_WORDS = 50
# More than this is a sentence, such as a pasted headline. In Chinese each character is a token.
_TERM_WORDS, _TERM_TOKENS = 3, 8


@dataclass(frozen=True)
class Hits:
    query: Query
    found: ColumnElement[bool]
    """A condition on `articles`."""
    points: ColumnElement[int]
    """Each one's score, from `articles` joined with `article_tokens`."""
    words: Node | None = None
    otherwise: pb.MatchReason.ValueType = pb.MATCH_REASON_UNSPECIFIED
    """How those were found that do not have the `words`."""

    def rows(self) -> Select[Any]:
        columns = (*articles.c["number", "event_id", "seen"], self.points.label("points"))
        source = articles.join(article_tokens) if self.words else articles
        return select(*columns).select_from(source).where(self.found)

    def of_event(self, points: ColumnElement[int]) -> ColumnElement[int]:
        """A description is after one event. A name is after those that have most to do with it."""
        if self.otherwise == pb.MATCH_REASON_MEANING:
            return func.max(points) * FULL
        return FULL * FULL - FULL * FULL * _HALF // (func.sum(points) + _HALF)

    def reasons(
        self, connection: Connection, numbers: Collection[int]
    ) -> dict[int, pb.MatchReason.ValueType]:
        reasons = dict.fromkeys(numbers, self.otherwise)
        if self.words:
            has = among(article_tokens.c.article, numbers) & holds(
                article_tokens.c.tokens, self.words
            )
            for number in connection.scalars(select(article_tokens.c.article).where(has)):
                reasons[number] = pb.MATCH_REASON_WORDS
        return reasons


def find(database: Database, peers: Peers, text: str, wanted: pb.EventFilter) -> Hits:
    """Operators are taken at their word. So are a name, and a few plain words that some article
    has in a row. Other words are a description. An empty text finds all.
    """
    query = parse_query(text)
    if query.root is None:
        return Hits(query, false() if text.strip() else true(), literal(0))
    with database.read() as connection:
        worded = matching(connection, query.root)
        exact = Hits(query, articles.c.number.in_(worded), _by_headline(query), query.root)
        if not query.plain:
            return exact
        phrase = Phrase(tuple(tokens_of(text)))
        in_a_row = matching(connection, phrase)
        short = len(text.split()) <= _TERM_WORDS and len(phrase.tokens) <= _TERM_TOKENS
        occurs = short and connection.execute(in_a_row.limit(1)).first() is not None
        if occurs and phrase == query.root:
            return exact
        if (named := _named(connection, text, in_a_row, worded)) is not None:
            return Hits(query, named, exact.points, phrase, pb.MATCH_REASON_NAME)
        if occurs:
            return exact
    near = nearest(peers.enricher, text, wanted, sentence=not short)
    with database.read() as connection:
        has_words = articles.c.number.in_(worded).label("worded")
        stored = select(*articles.c["id", "number", "event_id"], has_words)
        rows = connection.execute(stored.where(among(articles.c.id, near.scores))).all()
    ranked = near.ranked({row.id: row.event_id for row in rows})
    closeness = {
        row.number: ranked[row.id] for row in rows if row.worded or row.id in near.clearing
    }
    close = [row.number for row in rows if row.id in near.clearing]
    found = union(
        worded, select(articles.c.number).where(among(articles.c.number, close)).correlate(None)
    )
    points = _by_meaning(closeness) + case((exact.found, _ALL_WORDS), else_=0)
    return Hits(query, articles.c.number.in_(found), points, query.root, pb.MATCH_REASON_MEANING)


def _named(
    connection: Connection, text: str, in_a_row: Select[Any], worded: Select[Any]
) -> ColumnElement[bool] | None:
    """Match the articles that have a name in any form, if the text is one."""
    if len(text) > MAX_QUERY_CHARS or not (entities := find_entities(connection, None, text)):
        return None
    entities += _doubtful_surname(connection, entities[0])
    naming = select(article_entities.c.article).where(article_entities.c.key.in_(keys_of(entities)))
    named = articles.c.number.in_(union(in_a_row, naming))
    # Two names side by side are now and then taken for one, but mostly occur apart.
    vote = select(func.sum(case((named, 1), else_=-1))).where(articles.c.number.in_(worded))
    return named if (connection.scalar(vote) or 0) >= 0 else None


def _doubtful_surname(connection: Connection, sought: Entity) -> list[Entity]:
    """A surname that the store leaves unresolved is searched with its most named bearer."""
    *first_names, surname = sought.name.split() or [""]
    if sought.type != ENTITY_TYPE_PERSON or not first_names:
        return []
    namesakes = find_entities(connection, None, surname)
    bare = [one for one in namesakes if " " not in one.name]
    bearers = [one.key for one in namesakes if one not in bare]
    return [one for one in bare if not one.wikidata] if bearers[:1] == [sought.key] else []


def _by_headline(query: Query) -> ColumnElement[int]:
    phrases = query.wanted[:_RANKED_PHRASES]
    points: ColumnElement[int] = literal(_IN_TEXT)
    for phrase in phrases:
        share = (FULL - _IN_TEXT) // len(phrases)
        points += case((holds(article_tokens.c.headline, phrase), share), else_=0)
    return points


def _by_meaning(closeness: Mapping[int, float]) -> ColumnElement[int]:
    points = {number: round(one * (FULL - _ALL_WORDS)) for number, one in closeness.items()}
    return case(points, value=articles.c.number, else_=0) if points else literal(0)
