"""The tables of names, and reading from them the entities that names resolve to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    select,
)

from samestory.names import UNLINKED
from samestory.v1.entity_pb2 import ENTITY_TYPE_PLACE, ArticleEntity, Entity
from samestory.v1.event_pb2 import Event
from samestory_clusterer.store.database import among
from samestory_clusterer.store.schema import article_key, metadata

MAX_EVENT_ENTITIES = 10
# Among more reports than this, a name that only one has is an aside.
FEW_REPORTS = 3
# In place of an EntityType, for a spelling that only stood for a fuller name, as an acronym does.
ALIAS = -1

article_entities = Table(
    "mentions",
    metadata,
    article_key(),
    Column("written", Text, primary_key=True),  # The key that the enricher gave.
    Column("key", Text, nullable=False),  # The same, or the fuller name that its event shows.
    Column("seen", BigInteger, nullable=False),
    Column("count", Integer, nullable=False),
    Column("prominent", Boolean, nullable=False),
    Column("name", Text, nullable=False),
    Column("stem", Text, nullable=False),
    Column("type", Integer, nullable=False),
    Column("aliases", Text, nullable=False),  # One to a line.
    Index("mentions_by_key", "key", "seen", "article"),
    sqlite_with_rowid=False,
)

# The mentions, counted. A row goes with the last article that has it.
spellings = Table(
    "spellings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("stem", Text, primary_key=True),
    Column("type", Integer, primary_key=True, autoincrement=False),
    Column("normal", Text, nullable=False, index=True),
    Column("articles", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# A row for each key, as names/forms.py describes it.
forms = Table(
    "name_forms",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("stem", Text, nullable=False),
    Column("type", Integer, nullable=False),
    Column("articles", Integer, nullable=False),
    Column("entity", Text, nullable=False, index=True),
    Column("pinned", Boolean, nullable=False),
    Column("tentative", Boolean, nullable=False),
    Column("shown_type", Integer, nullable=False),
    Column("block", Text, nullable=False, index=True),
    Column("retyped", Boolean, nullable=False),  # An editor chose the type.
    Column("wikidata", Text, nullable=False),
    Column("wikipedia", Text, nullable=False),
    sqlite_with_rowid=False,
)

# The keys that each event's reports name most.
event_names = Table(
    "event_names",
    metadata,
    Column("event_id", Text, ForeignKey("events.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("reports", Integer, nullable=False),
    Column("prominent", Integer, nullable=False),
    sqlite_with_rowid=False,
)

_head = forms.alias("head")
_RESOLVED = select(
    forms.c.key, *_head.c["key", "name", "shown_type", "wikidata", "wikipedia"]
).where(_head.c.key == forms.c.entity)


class _Named(NamedTuple):
    entity: Entity
    mentions: int
    prominent: int

    def message(self, most: int) -> ArticleEntity:
        count = min(self.mentions, most)
        return ArticleEntity(entity=self.entity, count=count, prominent=self.prominent > 0)


def resolved(connection: Connection, keys: Iterable[str]) -> dict[str, Entity]:
    """Map those of the keys that some article has to the entity that each stands for now."""
    rows = connection.execute(_RESOLVED.where(among(forms.c.key, keys)))
    return {
        key: Entity(key=entity, name=name, type=kind, wikidata=wikidata, wikipedia=wikipedia)
        for key, entity, name, kind, wikidata, wikipedia in rows.all()
    }


def entities_of(connection: Connection, numbers: Iterable[int]) -> dict[int, list[ArticleEntity]]:
    """Return what each article names, the most often named first."""
    query = select(*article_entities.c["article", "key", "count", "prominent"])
    found = _merged(
        connection,
        connection.execute(query.where(among(article_entities.c.article, numbers))).all(),
    )
    return defaultdict(
        list, {at: [one.message(one.mentions) for one in named] for at, named in found.items()}
    )


def show_names(connection: Connection, events: Sequence[Event]) -> None:
    """Give events the entities and the place that their names resolve to now."""
    query = select(event_names).where(among(event_names.c.event_id, (one.id for one in events)))
    found = _merged(connection, connection.execute(query).all())
    for event in events:
        least = 2 if event.report_count > FEW_REPORTS else 1
        named = [one for one in found.get(event.id, ()) if one.mentions >= least]
        named.sort(key=lambda one: -one.mentions - one.prominent)
        del event.entities[:]
        event.entities.extend(one.message(event.report_count) for one in named[:MAX_EVENT_ENTITIES])
        event.ClearField("place")
        if place := next((one for one, _, _ in named if one.type == ENTITY_TYPE_PLACE), None):
            event.place.CopyFrom(place)


def is_name(entity: Entity) -> bool:
    """False for what no article has shown to be more than a capitalised word."""
    return bool(entity.type) or not entity.key.startswith(UNLINKED)


def _merged(connection: Connection, rows: Sequence[Any]) -> dict[Any, list[_Named]]:
    """Add up rows of an owner, a key, a count and a count of prominent ones, by entity."""
    found = resolved(connection, {key for _, key, _, _ in rows})
    heads = {key: entity.key for key, entity in found.items() if is_name(entity)}
    entities = {head: found[key] for key, head in heads.items()}
    sums = defaultdict[Any, dict[str, tuple[int, int]]](dict)
    for owner, key, count, prominent in rows:
        if head := heads.get(key):
            before = sums[owner].get(head, (0, 0))
            sums[owner][head] = before[0] + count, before[1] + prominent
    return {
        owner: [
            _Named(entities[head], *total)
            for head, total in sorted(totals.items(), key=lambda one: (-one[1][0], one[0]))
        ]
        for owner, totals in sums.items()
    }
