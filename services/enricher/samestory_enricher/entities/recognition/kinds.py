"""What kind of thing a name is, judged by its spelling. `scripts/name_kinds.py` fits the model."""

from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np

from samestory.arrays import Floats
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON

WEIGHTS = Path(__file__).with_name("kinds.npz")
BUCKETS = 2**18
# The classes are the values of EntityType, with common nouns in the place of "unspecified".
COMMON_NOUN = 0
# The log-odds that a recogniser's label adds to a kind. It seldom errs about a full name.
_HINT, _HINT_FOR_FULL_NAME = 2.0, 4.0
_SURE = 3.1


def features(normal: str, is_acronym: bool) -> list[int]:
    """Hash the name, its words by their places, and the pieces of its first and last word."""
    words = normal.split() or [""]
    size = f"{min(len(words), 4)}{'!' * is_acronym}"
    found = [size, f"={normal}", f"{size}<{words[0]}", f"{size}>{words[-1]}", *words[:6]]
    for place, word in {"<": words[0], ">": words[-1]}.items() if words[1:] else [("", normal)]:
        marked = f"^{word[-24:]}$"
        found += [place + marked[at : at + n] for n in (3, 5) for at in range(len(marked) - n + 1)]
    return [crc32(one.encode()) % BUCKETS for one in found]


@lru_cache(maxsize=2**16)
def kind_of(normal: str, is_acronym: bool, hint: int) -> int:
    """Return an EntityType. `hint` is the one that the sentence suggests, or 0."""
    scores = _scores(normal, is_acronym)
    scores[hint] += (
        _HINT_FOR_FULL_NAME if hint == ENTITY_TYPE_PERSON and normal.count(" ") == 1 else _HINT
    )
    return int(scores[1:].argmax()) + 1


@lru_cache(maxsize=2**16)
def is_common_noun(normal: str) -> bool:
    """Whether a German word owes its capital to grammar."""
    return bool(_scores(normal, False).argmax() == COMMON_NOUN)


def is_surely_a_person(normal: str) -> bool:
    scores = _scores(normal, False)
    return bool(scores[ENTITY_TYPE_PERSON] - scores[ENTITY_TYPE_PERSON + 1 :].max() > _SURE)


def _scores(normal: str, is_acronym: bool) -> Floats:
    return _weights().take(features(normal, is_acronym), axis=0).sum(axis=0)


@cache
def _weights() -> Floats:
    with np.load(WEIGHTS) as shipped:
        return (shipped["steps"] * shipped["step"]).astype(np.float32)
