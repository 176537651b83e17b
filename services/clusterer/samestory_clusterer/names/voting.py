"""The spelling and the type that most articles give a name."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from samestory.names import MAX_NAME_CHARS, UNLINKED, stem
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON, ArticleEntity
from samestory_clusterer.names.forms import Form

TENTATIVE = -2
"""In place of an EntityType, for a spelling that only looks like a person's."""

Spelling = tuple[str, str, int]
"""A name, its stem if it is not linked, and its type."""


def spelling_of(item: ArticleEntity, name: str, language: str) -> Spelling:
    declined = stem(name, language) if item.entity.key.startswith(UNLINKED) else ""
    return name, declined[:MAX_NAME_CHARS], TENTATIVE if item.tentative else item.entity.type


def voted(key: str, spellings: Mapping[Spelling, int]) -> Form:
    """`spellings` counts the articles that have each."""
    names, stems, kinds = tallies = Counter[Any](), Counter[Any](), Counter[Any]()
    for spelling, count in spellings.items():
        for tally, choice in zip(tallies, spelling, strict=True):
            tally[choice] += count
    tentative = bool(kinds[TENTATIVE] and not kinds[ENTITY_TYPE_PERSON])
    kinds += Counter({ENTITY_TYPE_PERSON: kinds.pop(TENTATIVE, 0)})
    chosen = _winner(names, ""), _winner(stems, ""), _winner(kinds, 0)
    return Form(key, *chosen, articles=names.total(), entity=key, tentative=tentative)


def _winner(votes: Counter[Any], empty: Any) -> Any:
    """The commonest choice that is not empty. Of equals the last, so "Berlin" beats "BERLIN"."""
    return max(filter(None, votes), key=lambda choice: (votes[choice], choice), default=empty)
