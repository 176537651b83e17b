"""Wikidata's JSON for one item, which the dumps and the API share."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from samestory_enricher.entities.base.schema import NOT_A_NAME
from samestory_enricher.entities.base.writer import Batch, Term
from samestory_enricher.entities.linking.offices import HEAD_OF_GOVERNMENT, HEAD_OF_STATE
from samestory_enricher.entities.names import WIKIDATA_ID
from samestory_enricher.entities.sources.classes import type_of

LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")
_OFFICES = {"P35": HEAD_OF_STATE, "P6": HEAD_OF_GOVERNMENT}
# Country, citizenship, region, party, employer, team, headquarters, chief, founder, league.
_RELATIONS = ("P17", "P27", "P131", "P102", "P108", "P54", "P159", "P169", "P112", "P118")

Json = Mapping[str, Any]
# What reading JSON of another shape than the documented one raises.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


def add_item(batch: Batch, item: Json, languages: Collection[str]) -> bool:
    """Add an item that has a page in one of the languages' Wikipedias; say whether it has."""
    # Wikibase writes an empty map as [] in places.
    labels, aliases, descriptions, claims, sitelinks = (
        item.get(part) or {}
        for part in ("labels", "aliases", "descriptions", "claims", "sitelinks")
    )
    titles = {code: link["title"] for code in languages if (link := sitelinks.get(f"{code}wiki"))}
    if item.get("type") != "item" or not titles:
        return False
    if not WIKIDATA_ID.fullmatch(key := item["id"]):
        raise ValueError(f"{key[:30]!r} is not the id of an item")
    # "mul" holds the names that are the same in most languages.
    codes = ["en", "mul", *languages]
    name = next((labels[code]["value"] for code in codes if code in labels), "")
    kind = type_of([value for value, _ in _values(claims, "P31")], claims.keys())
    if not kind and name.islower():
        kind = NOT_A_NAME
    batch.entity(key, name, kind, weight=len(sitelinks))
    for code, title in titles.items():
        batch.title(key, title, code)
    for code in dict.fromkeys(codes):
        language = "en" if code == "mul" else code
        if code in labels:
            batch.alias(labels[code]["value"], key, language, label=True)
        for alias in aliases.get(code, ()):
            batch.alias(alias["value"], key, language)
    text = " ".join(descriptions[code]["value"] for code in languages if code in descriptions)
    batch.describe(key, text, [value for name in _RELATIONS for value, _ in _values(claims, name)])
    if "P297" in claims:  # Only countries have an ISO 3166-1 code.
        batch.terms += _terms(key, claims)
    return True


def _values(claims: Json, name: str) -> Iterator[tuple[str, Json]]:
    """Yield the item that each statement points to, with the statement's qualifiers."""
    for statement in claims.get(name, ()):
        value = statement["mainsnak"].get("datavalue", {}).get("value")
        if statement.get("rank") != "deprecated" and isinstance(value, dict):
            target = value.get("id") or f"Q{value['numeric-id']}"
            yield str(target), statement.get("qualifiers") or {}


def _terms(country: str, claims: Json) -> Iterator[Term]:
    for name, office in _OFFICES.items():
        for holder, qualifiers in _values(claims, name):
            # A term with no known start could be given to the wrong person.
            if first_day := _day(qualifiers, "P580"):
                yield Term(country, office, holder, first_day, _day(qualifiers, "P582"))


def _day(qualifiers: Json, name: str) -> str:
    """Cut "+2019-05-20T00:00:00Z" to the day. An unknown month or day is "00", which sorts well."""
    snak = (qualifiers.get(name) or [{}])[0]
    if snak.get("snaktype") == "somevalue":
        return "0000-00-00" if name == "P582" else ""  # It ended, but nobody knows when.
    return snak["datavalue"]["value"]["time"][:-10][-10:] if "datavalue" in snak else ""
