"""Keeping the names up to date as articles come, change events and go."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select, update

from samestory.limits import batched
from samestory.names import MAX_NAME_CHARS, normalise
from samestory.v1.enricher_pb2 import Analysis
from samestory.v1.entity_pb2 import Entity
from samestory_clusterer.names.forms import Form
from samestory_clusterer.names.resolution import is_mere_part, resolve_forms, resolve_in_event
from samestory_clusterer.names.voting import Spelling, spelling_of, voted
from samestory_clusterer.store.database import among, storable
from samestory_clusterer.store.names import (
    ALIAS,
    article_entities,
    event_names,
    forms,
    spellings,
)
from samestory_clusterer.store.rows import insert_rows, update_rows, upsert_rows
from samestory_clusterer.store.schema import articles, events
from samestory_clusterer.store.topic_names import forget_in_topics

_KEY_CHARS = 400
# More than an event shows, because several keys may turn out to be one entity.
_KEYS_PER_EVENT = 24
_EVENTS_AT_ONCE = 2000
# Every count up to 16 matters to how names resolve, and then each rise of about a tenth.
_COUNT_BITS = 4
_ADD_COUNTS = (
    "(key, name, stem, type) DO UPDATE SET articles = spellings.articles + excluded.articles"
)
_NEW_FORM = {column.name: column.type.python_type() for column in forms.c}
_FORM_COLUMNS = forms.c[
    "key", "name", "stem", "type", "articles", "entity", "pinned", "tentative", "shown_type"
]


class Mention(NamedTuple):
    """A row of `article_entities`."""

    article: int
    written: str
    key: str
    seen: int
    times: int
    prominent: bool
    name: str
    stem: str
    type: int
    aliases: str


def save_analyses(connection: Connection, analyses: Mapping[int, Analysis]) -> None:
    """Replace the language and the entities of the articles with these numbers."""
    found = select(articles.c.number, articles.c.seen).where(among(articles.c.number, analyses))
    seen = dict(connection.execute(found).all())
    new, entities = {}, {}
    for number, analysis in analyses.items():
        for item in analysis.entities:
            key = storable(item.entity.key, _KEY_CHARS)
            name, *aliases = (
                storable(one, MAX_NAME_CHARS) for one in (item.entity.name, *item.forms)
            )
            facts = (item.count, item.prominent, *spelling_of(item, name, analysis.language))
            new[number, key] = Mention(number, key, key, seen[number], *facts, "\n".join(aliases))
            entities[key] = item.entity
    _replace(connection, analyses, list(new.values()), entities)
    languages = [(number, storable(one.language, 35)) for number, one in analyses.items()]
    update_rows(connection, articles.c["number", "language"], languages)


def drop_entities(connection: Connection, numbers: Collection[int]) -> None:
    """Forget what articles name, and every spelling that no other article has."""
    _replace(connection, numbers, [], {})


def name_events(connection: Connection, event_ids: Collection[str]) -> None:
    """Resolve the short names of the events' articles, and note what each event names most."""
    for batch in batched(event_ids, _EVENTS_AT_ONCE):
        _name_events(connection, batch)


def _name_events(connection: Connection, event_ids: Collection[str]) -> None:
    mention = article_entities.c["article", "written", "key", "prominent"]
    query = select(articles.c.event_id, articles.c.original.is_(None), *mention).where(
        among(articles.c.event_id, event_ids), article_entities.c.article == articles.c.number
    )
    by_event = defaultdict(list)
    for event_id, *row in connection.execute(query).all():
        by_event[event_id].append(row)
    keys = {row[2] for rows in by_event.values() for row in rows}
    known = read_forms(connection, among(forms.c.key, keys))
    known |= read_forms(
        connection, among(forms.c.key, {one.entity for one in known.values()} - keys)
    )
    moved, tops = {}, []
    for event_id, rows in by_event.items():
        meant = resolve_in_event(Counter(known[row[2]] for row in rows), known)
        reports, prominent = Counter[str](), Counter[str]()
        counted = set()
        for is_report, article, written, before, is_prominent in rows:
            if (key := meant.get(written, written)) != before:
                moved[article, written] = key
            # "Trump" and "Donald J. Trump" in one article are one report of him.
            if is_report and (pair := (article, known[key].entity)) not in counted:
                counted.add(pair)
                reports[key] += 1
                prominent[key] += is_prominent
        ranked = sorted(reports, key=lambda key: (-reports[key] - prominent[key], key))
        tops += [(event_id, key, reports[key], prominent[key]) for key in ranked[:_KEYS_PER_EVENT]]
    connection.execute(delete(event_names).where(among(event_names.c.event_id, event_ids)))
    insert_rows(connection, event_names, tops)
    if not moved:
        return
    theirs = select(article_entities).where(among(mention[0], {article for article, _ in moved}))
    old = [Mention(*row) for row in connection.execute(theirs).all() if row[:2] in moved]
    new = [one._replace(key=moved[one[:2]]) for one in old]
    insert_rows(
        connection, article_entities, new, "(article, written) DO UPDATE SET key = excluded.key"
    )
    _count(connection, old, new, {})


def read_forms(connection: Connection, condition: ColumnElement[bool]) -> dict[str, Form]:
    rows = connection.execute(select(*_FORM_COLUMNS).where(condition)).all()
    return {row[0]: Form(*row) for row in rows}


def resolve_blocks(connection: Connection, blocks: set[str], ended: Collection[str] = ()) -> None:
    """Resolve the forms of some blocks, and then those that follow an entity which has ended."""
    # An acronym follows a name of another block, which one more pass settles.
    for _ in range(2):
        bereft = set(connection.scalars(select(forms.c.block).where(among(forms.c.entity, ended))))
        found = read_forms(connection, among(forms.c.block, blocks | bereft))
        before = {key: (form.entity, form.shown_type) for key, form in found.items()}
        resolve_forms(found.values(), _meanings(connection, found.values(), ended))
        moved = [
            form for form in found.values() if (form.entity, form.shown_type) != before[form.key]
        ]
        rows = [(form.key, form.entity, form.shown_type) for form in moved]
        update_rows(connection, forms.c["key", "entity", "shown_type"], rows)
        blocks = bereft
        ended = {form.key for form in moved if before[form.key][0] == form.key != form.entity}
        if not (blocks or ended):
            return


def _replace(
    connection: Connection,
    numbers: Collection[int],
    new: list[Mention],
    entities: Mapping[str, Entity],
) -> None:
    theirs = select(article_entities).where(among(article_entities.c.article, numbers))
    old = [Mention(*row) for row in connection.execute(theirs).all()]
    # When the index is filled again, most articles name what they did before.
    numbers = {one.article for one in {*new} ^ {one._replace(key=one.written) for one in old}}
    old, new = ([one for one in some if one.article in numbers] for some in (old, new))
    if old:
        stale = among(article_entities.c.article, numbers)
        connection.execute(delete(article_entities).where(stale))
    insert_rows(connection, article_entities, new)
    forget_in_topics(connection, numbers, _count(connection, old, new, entities))
    homes = select(events.c.id).where(
        among(articles.c.number, numbers), events.c.id == articles.c.event_id
    )
    if event_ids := set(connection.scalars(homes)):
        name_events(connection, event_ids)


def _count(
    connection: Connection, old: list[Mention], new: list[Mention], entities: Mapping[str, Entity]
) -> list[str]:
    """Count spellings anew and resolve what that touches. Return the spellings that are gone."""
    changes: Counter[tuple[str, str, str, int]] = Counter()
    for sign, mentions in ((-1, old), (1, new)):
        for one in mentions:
            changes[one.written, one.name, one.stem, one.type] += sign
            for alias in one.aliases.splitlines():
                changes[one.written, alias, "", ALIAS] += sign
            if one.key != one.written:
                changes[one.key, one.name, "", ALIAS] += sign
    rows = [
        (*one, normalise(one[1])[:_KEY_CHARS], change) for one, change in changes.items() if change
    ]
    if not rows:
        return []
    insert_rows(connection, spellings, rows, _ADD_COUNTS)
    keys = {row[0] for row in rows}
    counted = select(*spellings.c["key", "name", "stem", "type", "articles"])
    now = connection.execute(counted.where(among(spellings.c.key, keys))).all()
    if gone := [row.name for row in now if row[4] <= 0]:
        unused = among(spellings.c.key, keys) & (spellings.c.articles <= 0)
        connection.execute(delete(spellings).where(unused))
    stepped = [row for row in now if _is_step(row[4] - changes[row[:4]], row[4])]
    aliases = {Form("", name).block for _, name, _, kind, _ in stepped if kind == ALIAS}
    voters = [row for row in now if row[4] > 0 and row[3] != ALIAS]
    blocks, ended = _update_forms(connection, keys, voters, {row[0] for row in stepped}, entities)
    resolve_blocks(connection, blocks | aliases, ended)
    return gone


def _is_step(before: int, now: int) -> bool:
    """Whether a count has changed enough to resolve its block anew, which is dear for big names."""
    ignored = max(now.bit_length() - _COUNT_BITS, 0)
    return now < before or before >> ignored != now >> ignored


def _update_forms(
    connection: Connection,
    keys: set[str],
    voters: Iterable[Any],
    stepped: set[str],
    entities: Mapping[str, Entity],
) -> tuple[set[str], set[str]]:
    """Let the spellings vote on these keys' forms. Return the blocks touched, and the keys gone."""
    votes = defaultdict[str, dict[Spelling, int]](dict)
    for key, name, declined, kind, count in voters:
        votes[key][name, declined, kind] = count
    found = connection.execute(select(forms).where(among(forms.c.key, keys))).all()
    stored = {row[0]: dict(zip(_NEW_FORM, row, strict=True)) for row in found}
    rows, blocks = [], {row["block"] for key, row in stored.items() if key not in votes}
    for key, counts in votes.items():
        form, before = voted(key, counts), stored.get(key, {})
        row = _NEW_FORM | {"key": key, "entity": key} | before
        row |= {"name": form.name, "stem": form.stem, "block": form.block}
        row |= {"articles": form.articles, "tentative": form.tentative}
        row["type"] = row["type"] if row["retyped"] else form.type
        if link := entities.get(key):
            row |= {"wikidata": link.wikidata, "wikipedia": link.wikipedia}
        rows.append(tuple(row.values()))
        if key in stepped or row != before | {"articles": row["articles"]}:
            blocks |= {form.block, before.get("block", form.block)}
    upsert_rows(connection, forms, rows)
    if ended := keys - votes.keys():
        connection.execute(delete(forms).where(among(forms.c.key, ended)))
        # What an editor merged into a name stays together without it.
        heirs: dict[str, str] = {}
        merged = read_forms(connection, among(forms.c.entity, ended) & forms.c.pinned)
        for form in sorted(merged.values(), key=lambda form: (-form.articles, form.key)):
            heir = heirs.setdefault(form.entity, form.key)
            connection.execute(update(forms).where(forms.c.key == form.key).values(entity=heir))
            blocks.add(form.block)
    return blocks, ended


def _meanings(
    connection: Connection, found: Iterable[Form], ended: Collection[str]
) -> dict[str, Counter[str]]:
    """Forms that still follow an `ended` entity have no say until they have found another."""
    short = {form.words[0].normal: form for form in found if form.is_bare and not form.is_linked}
    query = select(
        spellings.c.normal, forms.c.key, forms.c.entity, forms.c.name, spellings.c.articles
    ).where(
        among(spellings.c.normal, short), spellings.c.type == ALIAS, forms.c.key == spellings.c.key
    )
    meanings = defaultdict[str, Counter[str]](Counter)
    for normal, key, entity, name, count in connection.execute(query).all():
        form = short[normal]
        if not (form.key in (key, entity) or entity in ended or is_mere_part(form.name, name)):
            meanings[form.key][entity] += count
    return meanings
