"""The tables. Every time is in whole seconds since 1970, UTC.

A change here needs the next file in migrations/versions; a test compares the two. Any module
of this package may define more tables on `metadata`.
"""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Sequence,
    String,
    Table,
    Text,
    text,
)

from samestory_clusterer.events.importance import UNDATED as UNDATED

_MIGRATIONS = Path(__file__).with_name("migrations").glob("versions/format_*.py")
FORMAT = str(max(int(path.stem.removeprefix("format_")) for path in _MIGRATIONS))

metadata = MetaData()
# SQLite numbers rows itself only in a column that is declared INTEGER.
Number = BigInteger().with_variant(Integer, "sqlite")


def all_tables() -> MetaData:
    """Return `metadata` with the tables of the package's other modules too."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return metadata


def _required(name: str, kind: Any, *more: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, *more, nullable=False, **options)


def article_key(name: str = "article") -> Column[int]:
    """Part of a primary key that names an article. Its rows go when the article does."""
    owner = ForeignKey("articles.number", ondelete="CASCADE")
    return Column(name, Number, owner, primary_key=True, autoincrement=False)


# Alembic's own table, which a new store is given without loading Alembic.
version = Table("alembic_version", metadata, Column("version_num", String(32), primary_key=True))

# One row. It is the store's lock, under which events change, so the log commits in its own order.
state = Table(
    "state",
    metadata,
    _required("receipt", BigInteger),  # The last one given out, where there are no sequences.
    _required("epoch", BigInteger),  # Goes up with each election, and fences off the old writer.
    _required("space", Text),  # The vector space that the articles are indexed in.
    _required("link_cursor", Text),  # How far the entity base's changes have been followed.
    _required("pruned_cursor", BigInteger),  # Retention has removed changes up to here.
    _required("problem", Text),
    _required("poll_error", Text),
)
receipts = Sequence("receipts", metadata=metadata)

articles = Table(
    "articles",
    metadata,
    Column("number", Number, primary_key=True),
    _required("id", Text, unique=True),
    _required("numeric_id", Boolean),
    _required("revision", Integer),
    _required("digest", LargeBinary),  # Of the content alone: an order that no sender can sway.
    _required("title", Text),
    _required("outlet", Text),
    _required("url", Text),
    _required("language", Text),
    Column("published", BigInteger),
    _required("seen", BigInteger),  # Published, else fetched, else ingested; never in the future.
    _required("front_page_rank", Integer),
    _required("front_page_area", Double),
    Column("event_id", Text),
    Column("original", BigInteger),  # For a reprint, the number of the article that it copies.
    Column("home", Text),  # Where clustering put it, if it is unpublished or corrected.
    Index("articles_by_home", "home"),
    Index("articles_by_event", "event_id", "outlet", "language"),
    Index("articles_by_time", "seen", "outlet"),
    Index("articles_by_outlet", "outlet", "event_id"),
    Index("articles_by_language", "language", "event_id"),
    sqlite_autoincrement=True,
)

bodies = Table(
    "bodies",
    metadata,
    article_key(),
    _required("sketch", LargeBinary),  # See reprints.py.
    _required("message", LargeBinary),  # The Article as it was sent.
)

# The threads that work off the queue. Each holds the lock of its seat while it lives.
workers = Table(
    "workers",
    metadata,
    Column("number", Number, primary_key=True),
    _required("seat", Integer),
    _required("lane", Integer),
    _required("problem", Text),
    sqlite_autoincrement=True,
)

# The senders that have more articles coming.
holds = Table(
    "holds", metadata, Column("sender", Text, primary_key=True), _required("until", BigInteger)
)

_CLAIMED = text("worker IS NOT NULL")
queue = Table(
    "queue",
    metadata,
    article_key(),
    _required("work", Integer),  # What is left to do; see queue.py.
    _required("receipt", BigInteger),  # Of the first request that is still waiting for it.
    _required("version", BigInteger),  # The receipt of the last, to notice one made mid-work.
    _required("attempts", Integer),
    _required("error", Text),
    Column("failed", BigInteger),  # When it was set aside.
    _required("step", Integer),  # The lowest bit of `work`.
    _required("lane", Integer),
    _required("sender", Text),
    Column("worker", Number, ForeignKey("workers.number", ondelete="SET NULL")),
    Index("queue_by_lane", "lane", "sender", "step"),
    Index("queue_by_worker", "worker", sqlite_where=_CLAIMED, postgresql_where=_CLAIMED),
)

# The scored graph. Each pair is here once, with the lower number first.
links = Table(
    "links",
    metadata,
    article_key("low"),
    article_key("high"),
    _required("score", Double),
    _required("refined", Boolean),
    Index("links_by_high", "high"),
    sqlite_with_rowid=False,
)

# Only the events that exist now. What became of the others is in `changes`.
events = Table(
    "events",
    metadata,
    Column("id", Text, primary_key=True),
    _required("created", BigInteger),  # The cursor of its first change.
    _required("changed", BigInteger),
    _required("frozen", Boolean),
    _required("first_seen", BigInteger),
    _required("last_seen", BigInteger),
    _required("size", Integer),
    _required("heat", Double),  # Sorts as importance does, whatever the time.
    _required("message", LargeBinary),
    _required("weight", Double, server_default="0"),  # Its importance in hindsight.
    _required("tries", Integer, server_default="0"),  # That a summariser plugin has left on it.
    Index("events_by_tries", "tries", "heat"),
    # Those for sorting also hold what is filtered by, so that a scan reads no messages.
    Index("events_by_creation", "created", "id", "first_seen", "last_seen", "size"),
    Index("events_by_change", "changed", "frozen"),
    Index("events_by_time", "last_seen", "id", "first_seen", "size"),
    Index("events_by_size", "size", "id", "first_seen", "last_seen"),
    Index("events_by_heat", "heat", "id", "first_seen", "last_seen", "size"),
)


def _in_story(name: str) -> Index:
    only = text("story_id IS NOT NULL")
    columns = "story_id", name, "event_id"
    return Index(f"story_events_by_{name}", *columns, sqlite_where=only, postgresql_where=only)


# A row for each event: its story, if any, and what it adds to that.
story_events = Table(
    "story_events",
    metadata,
    Column("event_id", Text, primary_key=True),
    Column("story_id", Text),
    Column("home", Text, index=True),  # See placing.Node. Null if it is `story_id`.
    _required("judged", Integer),  # Its size when its story was last chosen.
    _required("size", Integer),
    _required("weight", Double),
    _required("heat", Double),
    Column("first_seen", BigInteger),
    Column("last_seen", BigInteger),
    _required("counts", Text),  # JSON; see stories/description.py.
    _required("profile", LargeBinary),  # See pipeline/profiles.py. Empty if it is out of date.
    *map(_in_story, ("weight", "heat", "first_seen", "last_seen")),
)

stories = Table(
    "stories",
    metadata,
    Column("id", Text, primary_key=True),
    _required("created", BigInteger, index=True),
    _required("last_seen", BigInteger, index=True),
    _required("size", Integer, index=True),
    _required("heat", Double, index=True),
    _required("title", Text),
    _required("tokens", Text),  # Of the title.
    _required("message", LargeBinary),
    _required("judged", Integer),  # Its size when all its events were last grouped.
    _required("counts", Text),
    _required("profile", LargeBinary),
)

# Those of stories are here too, with the story's id as `event_id`.
changes = Table(
    "changes",
    metadata,
    Column("cursor", Number, primary_key=True, autoincrement=False),
    _required("kind", Integer),
    _required("event_id", Text, index=True),
    _required("other_event_id", Text, index=True),
    _required("time", BigInteger),
    _required("articles_before", Integer, server_default="0"),
    _required("outlets_before", Integer, server_default="0"),
)

corrections = Table(
    "corrections",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),  # Its receipt.
    _required("kind", Integer),
    _required("note", Text),
    _required("time", BigInteger),
    Column("title", Text),  # Set if it is a title, which binds nothing. See titles.py.
)

correction_articles = Table(
    "correction_articles",
    metadata,
    Column(
        "correction", Number, ForeignKey("corrections.number", ondelete="CASCADE"), primary_key=True
    ),
    article_key(),
    _required("side", Integer),  # See constraints.Rule. Its outsiders have -1.
    Index("correction_articles_by_article", "article"),
)

# Where the articles around a correction were before it. The rows outlast it until it is undone.
former_events = Table(
    "former_events",
    metadata,
    article_key(),
    Column("correction", Number, primary_key=True, autoincrement=False),
    _required("event_id", Text),
    Index("former_events_by_correction", "correction"),
)

takedowns = Table(
    "takedowns",
    metadata,
    Column("number", Number, primary_key=True),
    _required("id", Text, unique=True),
    _required("time", BigInteger),
    Column("receipt", BigInteger),  # Of the deletion, until the files are rid of its traces.
    Index("takedowns_by_receipt", "receipt"),
)

# Hashes by which a deleted article is known again under another id.
takedown_marks = Table(
    "takedown_marks",
    metadata,
    Column("mark", Text, primary_key=True),
    Column("id", Text, ForeignKey("takedowns.id", ondelete="CASCADE"), primary_key=True),
)

polled_outlets = Table(
    "polled_outlets",
    metadata,
    Column("outlet", Text, primary_key=True),
    _required("polled", BigInteger),
    Column("succeeded", BigInteger),
    _required("article_count", Integer),
    _required("error", Text),
)

topic_runs = Table(
    "topic_runs",
    metadata,
    Column("id", Number, primary_key=True),
    _required("state", Integer),
    _required("message", LargeBinary),
    sqlite_autoincrement=True,
)


def _run_key() -> Column[int]:
    return Column("run", Number, ForeignKey("topic_runs.id", ondelete="CASCADE"), primary_key=True)


topics = Table(
    "topics",
    metadata,
    _run_key(),
    Column("id", Integer, primary_key=True, autoincrement=False),
    _required("message", LargeBinary),  # Without headlines, which must go when their articles do.
)

topic_articles = Table(
    "topic_articles",
    metadata,
    _run_key(),
    article_key(),
    _required("position", Integer),  # In the shuffled order of the listing.
    _required("topic", Integer),  # 0 if it fits none.
    _required("x", Double),
    _required("y", Double),
    Index("topic_articles_by_position", "run", "position"),
    Index("topic_articles_by_topic", "run", "topic", "position"),
    Index("topic_articles_by_article", "article"),
    sqlite_with_rowid=False,
)
