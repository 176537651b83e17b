"""Hashed term counts of an article, each with how common the term is in its language at large."""

import math
import re
import struct
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import mmh3
import numpy as np
import Stemmer

from samestory.arrays import Ints
from samestory.features import TERM_SPACE
from samestory.v1.entity_pb2 import ArticleEntity
from samestory.words import WORD, pieces_of, words_of
from samestory_enricher.days import days_named
from samestory_enricher.vocabulary import frequencies, glossary

KINDS = ("words", "lead", "grams", "glosses", "entities", "numbers", "headline", "facts", "days")
# The key is the term's hash plus TERM_SPACE times the place of its kind. The prior is the share of
# all texts expected to hold the term, before any article is seen.
TERM = np.dtype([("key", "<u4"), ("count", "<u2"), ("prior", "<f2")])
_FIRST_KEYS = np.arange(len(KINDS) + 1, dtype=np.uint32) * TERM_SPACE
# One use of a term. Read as a 64-bit number, it sorts by hash and then by prior.
_USE = struct.Struct("<fI")

# Later text costs time and mostly adds background, which different events of a story share.
_TEXT_CHARS, _GLOSSED_CHARS, _FACT_CHARS = 5000, 1500, 250
# A term's prior is the chance that a text of this many words holds it.
_TYPICAL_WORDS = 200
_UNSEEN_FREQUENCY = 3e-7
_NAME_PRIOR, _DAY_PRIOR = 1e-3, 0.1
_GRAM = 4
# A longer piece of text is a sentence in a script without spaces, which will not come again.
_PIECE_BYTES = 48

# A result such as 3-1 is one number, from whichever side it is told.
_NUMBER = re.compile(r"(\d+(?:[.,]\d+)*)(?:[-–:](\d+))?")


@dataclass(frozen=True)
class Terms:
    """The terms of all kinds in one array, so that one operation weighs or stores them all."""

    rows: np.ndarray
    """Of the type TERM, with ascending and distinct keys."""

    @cached_property
    def hashes(self) -> Ints:
        return self.rows["key"] % TERM_SPACE

    @cached_property
    def kinds(self) -> dict[str, slice]:
        bounds = self.rows["key"].searchsorted(_FIRST_KEYS).tolist()
        return dict(zip(KINDS, map(slice, bounds, bounds[1:]), strict=True))

    def only(self, kind: str) -> "Terms":
        return Terms(self.rows[self.kinds[kind]])


def terms_of(
    title: str,
    lead: str,
    text: str,
    language: str,
    entities: Sequence[ArticleEntity],
    published: int | None = None,
) -> Terms:
    speller = _speller(language)
    opening, body = pieces_of(f"{title} {lead}"), pieces_of(text[:_TEXT_CHARS])
    numbers = [
        re.sub("[.,]", "", "".join(sorted(parts))) for parts in _NUMBER.findall(f"{title} {lead}")
    ]
    written = WORD.findall(f"{title} {lead[:_FACT_CHARS]}")
    facts = [word for word in written if not word.islower()]
    days = days_named(f"{title} {text[:_GLOSSED_CHARS]}", language, published)
    stems = speller.stems.of(opening)
    uses = {
        # The opening counts twice: it says what happened.
        "words": stems + speller.stems.of(body),
        "lead": stems,
        "grams": speller.grams.of(opening),
        "glosses": speller.glosses.of(opening + pieces_of(text[:_GLOSSED_CHARS])),
        "entities": b"".join(
            _use(f"@{one.entity.key}", _NAME_PRIOR) * (max(one.count, 1) + one.prominent)
            for one in entities
        ),
        "numbers": b"".join(_use(f"#{one}", _number_prior(one)) for one in numbers),
        "headline": speller.stems.of(pieces_of(title)),
        "facts": speller.stems.of(pieces_of(" ".join(facts))),
        "days": b"".join(_use(day, _DAY_PRIOR) for day in days),
    }
    return _counted([uses[kind] for kind in KINDS])


def _counted(uses_by_kind: Sequence[bytes]) -> Terms:
    """Of the forms that share a hash, the commonest gives the prior."""
    uses = np.frombuffer(bytearray().join(uses_by_kind), [("prior", "<f4"), ("key", "<u4")])
    uses["key"] += _FIRST_KEYS[:-1].repeat([len(one) // _USE.size for one in uses_by_kind])
    uses.view("<u8").sort()
    last = np.flatnonzero(uses["key"] != np.append(uses["key"][1:], _FIRST_KEYS[-1]))
    rows = np.empty(len(last), TERM)
    rows["key"], rows["prior"] = uses["key"][last], uses["prior"][last]
    rows["count"] = np.minimum(last - np.append(-1, last[:-1]), 2**16 - 1)
    return Terms(rows)


def _use(term: str, prior: float) -> bytes:
    return _USE.pack(prior, mmh3.hash(term, signed=False) % TERM_SPACE)


def _number_prior(digits: str) -> float:
    return 0.2 ** min(len(digits.rstrip("0")) or 1, 5)


class _Uses(dict[bytes, bytes]):
    """The terms in pieces of text. It remembers up to `size` of them, as news repeats itself."""

    def __init__(self, of_word: Callable[[str], bytes], size: int) -> None:
        self._of_word, self._size = lru_cache(size // 4)(of_word), size

    def of(self, pieces: list[bytes]) -> bytes:
        return b"".join(map(self.__getitem__, pieces))

    def __missing__(self, piece: bytes) -> bytes:
        text = piece.decode()
        uses = b"".join(map(self._of_word, [text] if text.isascii() else words_of(text)))
        if len(self) >= self._size:
            self.clear()
        if len(piece) <= _PIECE_BYTES:
            self[piece] = uses
        return uses


class _Speller:
    """Turns the words of one language into terms."""

    def __init__(self, language: str) -> None:
        self._frequencies, self._glossary = frequencies(language), glossary(language)
        try:
            self._stemmer = Stemmer.Stemmer(language, 0)
        except KeyError:
            self._stemmer = None
        self._stemming = threading.Lock()  # A stemmer keeps state.
        self.stems = _Uses(self._stem, 100_000)
        self.glosses = _Uses(self._gloss, 100_000) if self._glossary else self.stems
        self.grams = _Uses(self._grams, 40_000)

    def _prior(self, word: str) -> float:
        if word.isdigit():
            return _number_prior(word)
        return -math.expm1(-self._frequencies.get(word, _UNSEEN_FREQUENCY) * _TYPICAL_WORDS)

    def _stemmed(self, word: str) -> str:
        with self._stemming:
            return self._stemmer.stemWord(word) if self._stemmer else word

    def _stem(self, word: str) -> bytes:
        return _use(self._stemmed(word), self._prior(word))

    def _gloss(self, word: str) -> bytes:
        """A word that has no English may be a name, which English can match in its own script."""
        if not (gloss := self._glossary.get(word, word)).isascii():
            return b""
        english = _speller("en")
        return _use(english._stemmed(gloss), max(self._prior(word), english._prior(gloss)))

    def _grams(self, word: str) -> bytes:
        """Character 4-grams match compounds, inflections and other spellings of a name."""
        prior, padded = self._prior(word), f" {word[:40]} "
        starts = range(max(len(padded) - _GRAM, 0) + 1)
        return b"".join(_use(f"~{padded[start : start + _GRAM]}", prior) for start in starts)


_speller = lru_cache(maxsize=64)(_Speller)
