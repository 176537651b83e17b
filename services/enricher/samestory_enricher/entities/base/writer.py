"""Writing to the entity base. Every source speaks through a `Batch`."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from samestory.names import MAX_NAME_CHARS, normalise, unlinked_key
from samestory.v1.entity_pb2 import ENTITY_TYPE_PLACE
from samestory_enricher.entities.base.schema import EVERYTHING, explained, open_for_writing
from samestory_enricher.entities.names import TITLE, Form, case_of, title_key, without_qualifier

# Past this many names in one batch, analysing every article again is simpler than listing keys.
_MAX_LISTED_NAMES = 20_000
# Longer descriptions link a little better and make the base much larger.
_MAX_TERMS = 30
_MAX_TERM_CHARS = 600
# A title goes to the best-known of its namesakes only if that one leads by this factor.
_CLEAR_LEAD = 1.5

_ADD_ENTITY = f"""
INSERT INTO entities VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    name = coalesce(nullif(excluded.name, ''), name),
    type = coalesce(nullif(excluded.type, 0), type),
    title = coalesce(nullif(excluded.title, ''), title),
    weight = max(weight, excluded.weight),
    links = links + excluded.links,
    lower_links = lower_links + excluded.lower_links,
    words = iif(instr(words, excluded.words), words,
        substr(words || '|' || excluded.words, 1, {_MAX_TERM_CHARS})),
    related = iif(instr(related, excluded.related), related,
        substr(related || '|' || excluded.related, 1, {_MAX_TERM_CHARS}))
"""
_ADD_ALIAS = """
INSERT INTO aliases VALUES (?1, ?2, ?3, max(?4, ?5), ?6) ON CONFLICT DO UPDATE SET
    forms = forms | ?3, links = max(links + ?4, ?5), weight = max(weight, ?6)
"""


class Term(NamedTuple):
    """A term of office. Days are ISO dates, empty where the term is open."""

    country: str
    office: str
    holder: str
    first_day: str
    last_day: str


@dataclass(slots=True)
class _Entity:
    name: str = ""
    type: int = 0
    title: str = ""
    weight: float = 0
    links: int = 0
    lower_links: int = 0


@dataclass(slots=True)
class _Alias:
    forms: int = 0
    counted_links: int = 0
    stated_links: int = 0

    def adds_to(self, forms: int, links: int) -> bool:
        return bool(self.forms & ~forms or self.counted_links or self.stated_links > links)


@dataclass
class Batch:
    """Facts gathered in memory, to be written in one transaction."""

    entities: defaultdict[str, _Entity] = field(default_factory=lambda: defaultdict(_Entity))
    aliases: defaultdict[tuple[str, str], _Alias] = field(
        default_factory=lambda: defaultdict(_Alias)
    )
    words: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    related: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    redirects: dict[str, str] = field(default_factory=dict)
    terms: list[Term] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.entities) + len(self.aliases) + len(self.redirects) + len(self.terms)

    def entity(self, key: str, name: str = "", type: int = 0, weight: float = 0) -> None:
        entity = self.entities[key]
        entity.name = " ".join(name.split())[:MAX_NAME_CHARS] or entity.name
        entity.type = type or entity.type
        entity.weight = max(weight, entity.weight)

    def title(self, key: str, title: str, language: str = "en") -> None:
        """Record an entity's page. The English title is the one shown, where there is one."""
        page = title_key(title, language)
        self.redirect(page, key)
        self.alias(without_qualifier(title), key, language, label=not title.endswith(")"))
        if language == "en" or not self.entities[key].title:
            self.entities[key].title = page.removeprefix(TITLE)

    def redirect(self, key: str, target: str) -> None:
        if key != target:
            self.redirects[key] = target

    def alias(
        self, name: str, key: str, language: str = "en", *, label: bool = False, links: int = 0
    ) -> _Alias:
        """Record a name. `links` is a total, so stating it twice changes nothing."""
        normal = normalise(name) if len(name) <= MAX_NAME_CHARS else ""
        alias = self.aliases[normal, key] if normal else _Alias()
        alias.forms |= case_of(name).value | (Form.LABEL.value if label else 0)
        alias.forms |= Form.ENGLISH.value if language == "en" else 0
        alias.stated_links = max(links, alias.stated_links)
        return alias

    def link(self, anchor: str, key: str, language: str = "en") -> None:
        """Count one link in a text."""
        self.entities[key].links += 1
        if anchor.islower():
            self.entities[key].lower_links += 1
        else:
            self.alias(anchor, key, language).counted_links += 1

    def describe(self, key: str, text: str = "", related: Iterable[str] = ()) -> None:
        """Record words and entities that an article about this entity is likely to hold."""
        self.words[key].update(word for word in normalise(text).split() if len(word) > 4)
        self.related[key].update(other for other in related if other != key)


class BaseWriter:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def write(self, batch: Batch) -> None:
        """Add a batch to the open transaction; `with writer.db:` commits it."""
        self._record_changes(batch)
        self.db.executemany(_ADD_ENTITY, _entity_rows(batch))
        self.db.executemany(_ADD_ALIAS, _alias_rows(batch))
        self.db.executemany("REPLACE INTO redirects VALUES (?, ?)", sorted(batch.redirects.items()))
        self.db.executemany("REPLACE INTO terms VALUES (?, ?, ?, ?, ?)", batch.terms)

    def _record_changes(self, batch: Batch) -> None:
        names = {name for name, _ in batch.aliases}
        if len(names) + len(batch.redirects) > _MAX_LISTED_NAMES:
            self.db.execute("DELETE FROM changes")
            keys = {EVERYTHING}
        else:
            known = "SELECT * FROM aliases WHERE name IN (SELECT value FROM json_each(?))"
            rows = self.db.execute(known, [json.dumps(list(names))])
            before = {(name, key): (forms, links) for name, key, forms, links, _ in rows}
            changed = {
                pair[0]
                for pair, alias in batch.aliases.items()
                if alias.adds_to(*before.get(pair, (0, 0)))
            }
            # A name's former meanings may lose it to the new one.
            keys = {*map(unlinked_key, changed), *(key for name, key in before if name in changed)}
            keys.update(self._corrected(batch))
            keys.update(page for page in batch.redirects if not self._has(page, batch))
            stored = "SELECT 1 FROM terms WHERE (country, office, holder, first_day, last_day) = "
            for term in batch.terms:
                if not self.db.execute(f"{stored} (?, ?, ?, ?, ?)", term).fetchone():
                    keys.update((term.country, term.holder))
        self.db.executemany("INSERT INTO changes (key) VALUES (?)", zip(sorted(keys)))

    def _corrected(self, batch: Batch) -> Iterator[str]:
        """Yield the keys of the stored entities that get another name or type."""
        query = "SELECT key, name, type FROM entities WHERE key IN (SELECT value FROM json_each(?))"
        for key, name, kind in self.db.execute(query, [json.dumps(list(batch.entities))]):
            new = batch.entities[key]
            if new.name not in ("", name) or new.type not in (0, kind):
                yield key

    def _has(self, page: str, batch: Batch) -> bool:
        query = "SELECT 1 FROM redirects WHERE key = ? AND target = ?"
        return bool(self.db.execute(query, (page, batch.redirects[page])).fetchone())

    def progress(self, source: str) -> tuple[int, int]:
        """How many of a file's records are written, and its size if that is all of them."""
        query = "SELECT records, size FROM progress WHERE source = ?"
        return self.db.execute(query, [source]).fetchone() or (0, 0)

    def set_progress(self, source: str, records: int, size: int) -> None:
        self.db.execute("REPLACE INTO progress VALUES (?, ?, ?)", (source, records, size))

    def match_titles(self) -> None:
        """Join pages that have no Wikidata id to the items of the same name that have no page."""
        batch = Batch()
        pages = self.db.execute(
            "SELECT key FROM entities WHERE key GLOB ? AND key NOT IN (SELECT key FROM redirects)"
            " AND lower_links * 2 <= links ORDER BY links",
            [f"{TITLE}*"],
        )
        for (page,) in pages:
            title = page.removeprefix(TITLE)
            namesakes = self.db.execute(
                "SELECT key, (1 + e.weight) * iif(forms & ?2, 1.5, 1) * iif(type = ?5, 3, 1) AS fit"
                " FROM aliases JOIN entities e USING (key)"
                " WHERE aliases.name = ?1 AND key GLOB 'Q*' AND title = '' AND forms & ?3"
                " AND forms & ?4 ORDER BY fit DESC LIMIT 2",
                (normalise(title), Form.LABEL, case_of(title), Form.ENGLISH, ENTITY_TYPE_PLACE),
            ).fetchall()
            if namesakes and all(namesakes[0][1] >= _CLEAR_LEAD * fit for _, fit in namesakes[1:]):
                batch.title(namesakes[0][0], title)
        self.write(batch)


@contextmanager
def open_writer(path: Path) -> Iterator[BaseWriter]:
    with explained(path), closing(open_for_writing(path)) as db:
        yield BaseWriter(db)


def _entity_rows(batch: Batch) -> Iterator[tuple[object, ...]]:
    for key, entity in sorted(batch.entities.items()):
        words, related = (
            "|".join(term for term, _ in terms[key].most_common(_MAX_TERMS)) if key in terms else ""
            for terms in (batch.words, batch.related)
        )
        facts = (entity.name, entity.type, entity.title, entity.weight)
        yield key, *facts, entity.links, entity.lower_links, words, related


def _alias_rows(batch: Batch) -> Iterator[tuple[object, ...]]:
    # In order, because SQLite then touches each page once.
    for (name, key), alias in sorted(batch.aliases.items()):
        weight = batch.entities[key].weight if key in batch.entities else 0
        yield name, key, alias.forms, alias.counted_links, alias.stated_links, weight
