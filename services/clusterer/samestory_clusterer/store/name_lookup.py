"""Finding entities by whatever a person types: a key, any form of a name, or its beginning."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Select, func, or_, select

from samestory.errors import InvalidInput, NotFound, SamestoryError
from samestory.names import UNLINKED, normalise, unlinked_key
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON, Entity
from samestory.v1.linker_pb2 import LookUpEntityRequest
from samestory.v1.linker_pb2_grpc import LinkerServiceStub
from samestory_clusterer.names.forms import Form
from samestory_clusterer.store.database import among
from samestory_clusterer.store.entities import read_forms
from samestory_clusterer.store.names import article_entities, forms, is_name, resolved, spellings

MAX_QUERY_CHARS = 300
# Longer than the enricher's pauses, and short enough for a reader to sit out one that hangs.
_LINKER_SECONDS = 5


def find_entities(
    connection: Connection, linker: LinkerServiceStub | None, text: str
) -> list[Entity]:
    """Return the entity of a key, or all that go by a name, the most named first."""
    check_query(text, "entity")
    if found := resolved(connection, [text]):
        return list(found.values())
    # A saved key outlives its last article, or its name's linking, by way of the name.
    name = text.removeprefix(UNLINKED)
    asked = Form(UNLINKED, name)
    keys = {unlinked_key(normalise(name))}
    keys.update(
        connection.scalars(
            select(spellings.c.key).where(among(spellings.c.normal, [normalise(name)]))
        )
    )
    keys.update(
        form.key
        for form in read_forms(connection, among(forms.c.block, [asked.block])).values()
        if asked.is_variant(form) or asked.is_surname_of(form)
    )
    found = resolved(connection, keys)
    if linker and not any(one.type == ENTITY_TYPE_PERSON or one.wikidata for one in found.values()):
        found |= resolved(connection, [linked_key(linker, name)])
    return [entity for entity, _ in _counted(connection, found.values())]


def linked_key(linker: LinkerServiceStub, name: str) -> str:
    """What the entity base takes a name for, or "" if it cannot say: the store alone will do."""
    try:
        reply = linker.LookUpEntity(LookUpEntityRequest(name=name), timeout=_LINKER_SECONDS)
    except SamestoryError:
        return ""
    return reply.entity.key


def require_entity(connection: Connection, linker: LinkerServiceStub | None, text: str) -> Entity:
    for entity in find_entities(connection, linker, text):
        return entity
    raise NotFound(f"no article names {text!r}", reason="NO_SUCH_ENTITY", field="entity")


def keys_of(entities: Iterable[Entity]) -> Select[Any]:
    """Select every key by which articles name one of the entities."""
    return select(forms.c.key).where(among(forms.c.entity, (entity.key for entity in entities)))


def suggest(connection: Connection, typed: str, most: int) -> list[tuple[Entity, int]]:
    """Return the most named entities that have a word which begins so, with their articles."""
    check_query(typed, "prefix")
    if not (normal := normalise(typed)):
        return []
    spelt = spellings.c.normal
    query = (
        select(forms.c.entity)
        .where(
            or_(
                spelt.startswith(normal, autoescape=True),
                spelt.contains(f" {normal}", autoescape=True),
            )
        )
        .where(forms.c.key == spellings.c.key)
        .group_by(forms.c.entity)
        .order_by(func.sum(spellings.c.articles).desc(), forms.c.entity)
    )
    found = resolved(connection, connection.scalars(query.limit(3 * most)).all()).values()
    return _counted(connection, filter(is_name, found or find_entities(connection, None, typed)))[
        :most
    ]


def check_query(text: str, field: str) -> None:
    if len(text) > MAX_QUERY_CHARS:
        raise InvalidInput(f"{field} has over {MAX_QUERY_CHARS} characters", field=field)


def _counted(connection: Connection, entities: Iterable[Entity]) -> list[tuple[Entity, int]]:
    by_key = {entity.key: entity for entity in entities}
    query = select(forms.c.entity, func.count(article_entities.c.article.distinct()))
    query = query.where(among(forms.c.entity, by_key), article_entities.c.key == forms.c.key)
    counts = Counter(dict(connection.execute(query.group_by(forms.c.entity)).all()))
    return [
        (by_key[key], counts[key]) for key in sorted(by_key, key=lambda key: (-counts[key], key))
    ]
