"""The tokens of each article, and each database's full-text index over them.

Tokens are made here and not by the databases, so that both find the same. They hold no ASCII
punctuation, which is all that LIKE, FTS5 and tsquery have for syntax.
"""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import (
    DDL,
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    and_,
    cast,
    column,
    delete,
    event,
    literal_column,
    or_,
    select,
    table,
    true,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from samestory.limits import batched
from samestory.search.query import All, Node, Not, Phrase
from samestory.search.tokens import spaced
from samestory.v1.article_pb2 import Article
from samestory_clusterer.store.database import among
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import article_key, articles, metadata

# At four bytes each, this many still fit into the megabyte of a tsvector.
MAX_CHARS = 250_000
_HEADLINE_CHARS = 400
# To SQLite a chain of conditions is as deep as it is long, and it limits the depth.
_LONGEST_CHAIN = 50

article_tokens = Table(
    "article_tokens",
    metadata,
    article_key(),
    Column("headline", Text, nullable=False),
    Column("tokens", Text, nullable=False),  # Of the headline, the description and the text.
)

_fts = table("fulltext", column("rowid"), column("tokens"))
# Without positions, of which a tsvector keeps too few: LIKE checks the order of a phrase.
_VECTOR = "array_to_tsvector(string_to_array(btrim(tokens), ' '))"
_INDEX = {
    "sqlite": (
        "CREATE VIRTUAL TABLE fulltext USING fts5(tokens, content=article_tokens, "
        "content_rowid=article, tokenize=ascii, columnsize=0)",
        "CREATE TRIGGER fulltext_delete AFTER DELETE ON article_tokens BEGIN INSERT INTO "
        "fulltext(fulltext, rowid, tokens) VALUES ('delete', old.article, old.tokens); END",
    ),
    "postgresql": (f"CREATE INDEX fulltext ON article_tokens USING gin ({_VECTOR})",),
}


def create_index(connection: Connection) -> None:
    for statement in _INDEX[connection.dialect.name]:
        connection.exec_driver_sql(statement)


# SQLAlchemy has no notation for either index.
event.listen(article_tokens, "after_create", lambda _, connection, **__: create_index(connection))
event.listen(article_tokens, "after_drop", DDL("DROP TABLE IF EXISTS fulltext"))


def searched(article: Article) -> tuple[str, str, str]:
    return article.title[:MAX_CHARS], article.description[:MAX_CHARS], article.text[:MAX_CHARS]


def save_tokens(connection: Connection, batch: Mapping[int, Article]) -> None:
    """Index articles by their numbers, in place of what they said before."""
    if not batch:
        return
    rows = [
        (number, spaced(one.title[:_HEADLINE_CHARS]), _cut(spaced(*searched(one))))
        for number, one in batch.items()
    ]
    these = among(article_tokens.c.article, batch)
    connection.execute(delete(article_tokens).where(these))
    insert_rows(connection, article_tokens, rows)
    if connection.dialect.name == "sqlite":
        # In one statement, because FTS5 would write a segment for each one that a trigger ran in.
        saved = select(*article_tokens.c["article", "tokens"]).where(these)
        connection.execute(_fts.insert().from_select(["rowid", "tokens"], saved))


def _cut(tokens: str) -> str:
    return tokens[: tokens.rindex(" ", 0, MAX_CHARS) + 1]


def holds(tokens: ColumnElement[str], node: Node) -> ColumnElement[bool]:
    """Test one row's tokens, with no index."""
    if isinstance(node, Phrase):
        return tokens.like(f"%{node.needle}%")
    if isinstance(node, Not):
        return ~holds(tokens, node.part)
    join = and_ if isinstance(node, All) else or_
    parts = [holds(tokens, part) for part in node.parts]
    if len(parts) > _LONGEST_CHAIN:
        parts = [join(*chain).is_(true()) for chain in batched(parts, _LONGEST_CHAIN)]
    return join(*parts)


def matching(connection: Connection, node: Node) -> Select[Any]:
    """Select the numbers of the articles that match, through the index."""
    if connection.dialect.name == "sqlite":
        expression, negated = _for_fts5(node)
        found = select(_fts.c.rowid).where(_fts.c.tokens.match(expression))
        every = articles.alias().c.number
        return select(every).where(every.not_in(found)) if negated else found
    rows = select(article_tokens.c.article).where(holds(article_tokens.c.tokens, node))
    if needed := _for_tsquery(node):
        rows = rows.where(literal_column(_VECTOR).bool_op("@@")(cast(needed, TSQUERY)))
    return rows.correlate(None)


def _for_fts5(node: Node) -> tuple[str, bool]:
    """Return an expression, and whether its complement is meant: FTS5's NOT takes two sides."""
    if isinstance(node, Phrase):
        return f'"{node.needle}"' + "*" * node.prefix, False
    if isinstance(node, Not):
        expression, negated = _for_fts5(node.part)
        return expression, not negated
    # A choice is the complement of all its parts' complements.
    choice = not isinstance(node, All)
    parts = list(map(_for_fts5, node.parts))
    needed = " AND ".join(part for part, negated in parts if negated == choice)
    barred = " OR ".join(part for part, negated in parts if negated != choice)
    if not needed:
        return f"({barred})", not choice
    return f"({needed} NOT ({barred}))" if barred else f"({needed})", choice


def _for_tsquery(node: Node) -> str:
    """Return the tokens without which nothing can match, or "" if there are none."""
    if isinstance(node, Phrase):
        return " & ".join(f"'{token}'" for token in node.tokens) + ":*" * node.prefix
    if isinstance(node, Not):
        return ""
    parts = list(map(_for_tsquery, node.parts))
    if isinstance(node, All):
        return " & ".join(filter(None, parts))
    return f"({' | '.join(parts)})" if all(parts) else ""
