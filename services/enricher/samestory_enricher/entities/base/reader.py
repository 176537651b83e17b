"""Reading the entity base, with the countries that are known without one."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from samestory.names import normalise
from samestory.v1.entity_pb2 import ENTITY_TYPE_ORGANIZATION, ENTITY_TYPE_PLACE
from samestory_enricher.entities.base.schema import NOT_A_NAME, open_for_reading
from samestory_enricher.entities.countries import (
    capital_of,
    countries,
    countries_by_id,
    country_names,
)
from samestory_enricher.entities.names import TITLE, without_qualifier

# Names and entities kept in memory. News repeats itself, so most lookups never reach the file.
_CACHED = 30_000
_MAX_CANDIDATES = 8
# A namesake with under this share of the first one's fame cannot win, so it is not loaded.
_MIN_FAME_SHARE = 0.05
_MAX_REDIRECTS = 4
_QUALIFIER = re.compile(r"(?: \(|, )(.*)")
_HOME = re.compile(r".*(?: \(|, | of )(.*)")


@dataclass(eq=False)
class Known:
    """An entity of the base. `full_name` may have a qualifier, as in "Portland, Maine"."""

    key: str
    full_name: str
    type: int
    title: str
    fame: float
    joined_words: str
    joined_related: str

    @property
    def name(self) -> str:
        return without_qualifier(self.full_name)

    @cached_property
    def qualifier(self) -> frozenset[str]:
        """The words that tell it from its namesakes."""
        found = self.key not in countries_by_id() and _QUALIFIER.search(self.full_name)
        return frozenset(normalise(found[1]).split() if found else ())

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.joined_words.split("|"))

    @cached_property
    def related(self) -> frozenset[str]:
        # "Senate of Chile" says where it belongs.
        found = _HOME.search(self.full_name)
        home = found and country_names("en").get(normalise(found[1]))
        return frozenset([*self.joined_related.split("|"), *([home.wikidata] if home else [])])


class Candidate(NamedTuple):
    entity: Known
    forms: int
    links: int


class BaseReader:
    """For one thread at a time. Without a path, or until the file exists, it is empty."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._db: sqlite3.Connection | None = None
        self._state: tuple[str, int] = ("", 0)
        self._countries = countries_by_id()
        self._country_pages = {TITLE + c.title: c.wikidata for c in countries().values()}
        self.candidates = lru_cache(_CACHED)(self._candidates)
        self.entity = lru_cache(_CACHED)(self._entity)

    @property
    def identity(self) -> str:
        """Tells this base from any other. Empty while there is none."""
        return self._state[0]

    @property
    def version(self) -> tuple[str, int]:
        """Changes whenever the base does."""
        return self._state

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Catch up with what writers have added, and see no later change within the block."""
        self._db = self._db or (open_for_reading(self._path) if self._path else None)
        # One transaction also spares each query its own file lock.
        self._rows("BEGIN")
        try:
            rows = self._rows("SELECT id, (SELECT max(position) FROM changes) FROM identity")
            if rows and rows[0] != self._state:
                self._state = rows[0]
                self.candidates.cache_clear()
                self.entity.cache_clear()
            yield
        finally:
            if self._db:
                self._db.rollback()

    def close(self) -> None:
        if self._db:
            self._db.close()

    def changes(self, after: int, most: int) -> list[tuple[int, str]]:
        query = "SELECT position, key FROM changes WHERE position > ? ORDER BY position LIMIT ?"
        return self._rows(query, after, most)

    def terms(self, country: str, office: str) -> list[tuple[str, str, str]]:
        """Return the holder, first day and last day of each term."""
        return self._rows(
            "SELECT holder, first_day, last_day FROM terms WHERE country = ? AND office = ?",
            country,
            office,
        )

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(query, values).fetchall() if self._db else []

    def _candidates(self, name: str) -> tuple[Candidate, ...]:
        merged: dict[str, Candidate] = {}
        rows = self._rows(
            "SELECT key, forms, links, weight FROM aliases WHERE name = ?"
            " ORDER BY key GLOB 'own:*' DESC, links DESC, weight DESC LIMIT ?",
            name,
            _MAX_CANDIDATES,
        )
        for key, forms, links, weight in rows:
            if not links and weight < _MIN_FAME_SHARE * rows[0][3]:
                break
            # Codes such as "LTU" and "IT" mean a country only in tables.
            is_code = key in self._countries and len(name) <= 3 and not links
            if not is_code and (entity := self.entity(key)):
                _, more_forms, more_links = merged.get(entity.key, (entity, 0, 0))
                merged[entity.key] = Candidate(entity, forms | more_forms, links + more_links)
        return tuple(merged.values())

    def _entity(self, key: str) -> Known | None:
        """Load what a key stands for, following redirects."""
        for _ in range(_MAX_REDIRECTS):
            if not key.startswith(TITLE):
                break
            rows = self._rows("SELECT target FROM redirects WHERE key = ?", key)
            if not (target := self._country_pages.get(key) or (rows and rows[0][0])):
                break
            key = target
        return self._load(key)

    def _load(self, key: str) -> Known | None:
        query = (
            "SELECT name, type, title, weight + links, links - 2 * lower_links, words, related"
            " FROM entities WHERE key = ?"
        )
        rows = self._rows(query, key)
        if country := self._countries.get(key):
            kind: int = (
                ENTITY_TYPE_ORGANIZATION if country.code in ("EU", "UN") else ENTITY_TYPE_PLACE
            )
            rows.insert(0, ("", kind, country.title, 0, 0, normalise(capital_of(country)), ""))
        if not rows:
            return None
        name, kind, title, *_ = rows[0]
        if key.startswith(TITLE):
            title = key.removeprefix(TITLE)
        elif title:
            # What was learned of the page before its Wikidata id was known.
            rows += self._rows(query, TITLE + title)
        _, _, _, fame, capitals, words, related = zip(*rows, strict=True)
        if not kind and sum(capitals) < 0:
            kind = NOT_A_NAME
        # Only an English title starts with no lower-case language code.
        name = (name if title[:1].islower() else title) or name or title or key
        return Known(key, name, kind, title, sum(fame), "|".join(words), "|".join(related))
