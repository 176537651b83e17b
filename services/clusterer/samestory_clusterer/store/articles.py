"""Reading and deleting articles."""

from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, select

from samestory.errors import NotFound
from samestory.v1.article_pb2 import Article
from samestory_clusterer.events.members import ZONE_SECONDS, Member
from samestory_clusterer.store import schema
from samestory_clusterer.store.database import among
from samestory_clusterer.store.entities import drop_entities
from samestory_clusterer.store.schema import articles, bodies
from samestory_clusterer.store.topic_names import forget_words


def numbers_of(connection: Connection, ids: Iterable[str]) -> dict[str, int]:
    found = select(articles.c.id, articles.c.number).where(among(articles.c.id, ids))
    return dict(connection.execute(found).all())


def lock(connection: Connection, ids: Iterable[str]) -> list[int]:
    """Return the numbers of these articles, which no one else can revise or delete meanwhile."""
    own = select(bodies.c.article).join(articles).where(among(articles.c.id, ids))
    return list(connection.scalars(own.order_by(bodies.c.article).with_for_update(of=bodies)))


def read_articles(connection: Connection, numbers: Iterable[int]) -> dict[int, Article]:
    found = select(bodies.c.article, bodies.c.message).where(among(bodies.c.article, numbers))
    return {number: Article.FromString(data) for number, data in connection.execute(found)}


def read_members(connection: Connection, condition: ColumnElement[bool]) -> list[Member]:
    """Return the articles that meet a condition, oldest first."""
    rows = connection.execute(select(*articles.c[Member._fields]).where(condition))
    return sorted(map(Member._make, rows), key=Member.age)


def is_dated() -> ColumnElement[bool]:
    """The articles whose `seen` is their own date, and not the time when they came."""
    return articles.c.published.between(articles.c.seen, articles.c.seen + ZONE_SECONDS)


def require_members(connection: Connection, ids: Sequence[str], field: str) -> list[Member]:
    """Return the articles with these ids, in this order."""
    found = {member.id: member for member in read_members(connection, among(articles.c.id, ids))}
    for id_ in ids:
        if id_ not in found:
            raise NotFound(f"there is no article {id_!r}", reason="NO_SUCH_ARTICLE", field=field)
    return [found[id_] for id_ in ids]


def erase(connection: Connection, numbers: Sequence[int]) -> None:
    drop_entities(connection, numbers)
    forget_words(connection, numbers)
    connection.execute(delete(articles).where(among(articles.c.number, numbers)))
    sides = schema.correction_articles.c
    bound = exists().where(sides.correction == schema.corrections.c.number, sides.side >= 0)
    connection.execute(delete(schema.corrections).where(~bound))
