"""Taking out of articles what is no evidence: shared boilerplate, and dates that cannot be true."""

import re
import time
import zlib
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from samestory.v1.article_pb2 import Article
from samestory.words import long_words

# Later text weighs little in any signal.
_OPENING_CHARS = 1200
# A full stop soon after a capital mostly ends an abbreviation.
_PASSAGE_END = re.compile(r"[.!?。！？\n](?:(?<=[。！？\n])|(?<=[^A-Z.]{4}.) )")
_TITLE_JOINT = re.compile(r"(\s+(?:[-–—|·•»]|::)\s+|\s*｜\s*)")
# Shorter passages are shared by chance.
_SHORTEST = 12
# Two subjects with less than this share of their words in common are unrelated.
_RELATED = 0.15
_SUBJECT_BITS = 4096
# The passages of some 30,000 articles are remembered, and as many again.
_REMEMBERED = 250_000
_DAY = 24 * 3600


class _Parts(NamedTuple):
    title: list[str]
    """The pieces of the headline, with the marks between them."""
    text: list[str]
    rest: str


class Cleaner:
    """Learns the passages that unrelated articles share, such as a paywall notice or a site's name.

    A wire story is no such passage, because its copies are related through their opening.
    """

    def __init__(self) -> None:
        self._subjects: dict[int, int] = {}
        self._older: dict[int, int] = {}

    def learn(self, articles: Iterable[Article]) -> None:
        for article in articles:
            parts = _parts(article)
            if len(parts.title) > 1:
                for end in (0, -1):
                    rest = " ".join(parts.title[1:] if end == 0 else parts.title[:-1])
                    self._meet(parts.title[end], _bits(long_words(rest)))
            if len(self._subjects) > _REMEMBERED:
                self._subjects, self._older = {}, self._subjects
            words = long_words(self._headline(parts.title)[0])
            passages = [one for one in parts.text if len(one) >= _SHORTEST]
            opening = long_words(passages[0]) if passages else set()
            subject = _bits(words | opening if len(words & opening) > 1 or not words else words)
            for passage in passages:
                self._meet(passage, subject)

    def _meet(self, passage: str, subject: int) -> None:
        """A passage keeps the subject that it was first seen with, or 0 if it is boilerplate."""
        if subject:
            key = hash(passage.strip())
            first = self._subjects.get(key, self._older.get(key, subject))
            least = min(first.bit_count(), subject.bit_count())
            self._subjects[key] = first if (first & subject).bit_count() >= _RELATED * least else 0

    def _is_boilerplate(self, passage: str) -> bool:
        key = hash(passage.strip())
        return self._subjects.get(key, self._older.get(key)) == 0

    def _headline(self, pieces: list[str]) -> tuple[str, list[str]]:
        """The headline without a site's or a section's name at either end, and those names."""
        pieces, dropped = list(pieces), []
        for end in (-1, 0):
            if len(pieces) > 1 and self._is_boilerplate(pieces[end]):
                dropped.append(pieces.pop(end))
                pieces.pop(end)
        return "".join(pieces), dropped

    def clean(self, article: Article) -> Article:
        """Return the article as the enricher is to read it."""
        parts, clean = _parts(article), Article()
        clean.CopyFrom(article)
        clean.title, names = self._headline(parts.title)
        text = "".join(one for one in parts.text if not self._is_boilerplate(one)) + parts.rest
        for name in names:
            text = text.rstrip().removesuffix(name.strip())
        if clean.title.strip() or text.strip():
            clean.text, clean.description = text, ""
        if not believable(article.publish_time.seconds):
            clean.ClearField("publish_time")
        return clean


def believable(seconds: int) -> bool:
    """A date in the future, or one that software writes for a missing date, says nothing."""
    placeholder = abs(seconds) < _DAY or seconds < -2_208_900_000  # 1970, or up to 1 January 1900.
    return not placeholder and seconds < time.time() + 2 * _DAY


def _parts(article: Article) -> _Parts:
    text = article.text or article.description
    ends = [0, *(end.end() for end in _PASSAGE_END.finditer(text, 0, _OPENING_CHARS))]
    # In a longer text the last passage may be cut off, and then stays with the rest.
    if len(text) <= _OPENING_CHARS:
        ends.append(len(text))
    passages = [text[start:end] for start, end in pairwise(ends)]
    return _Parts(_TITLE_JOINT.split(article.title), passages, text[ends[-1] :])


def _bits(words: Iterable[str]) -> int:
    """A set of words in half a kilobyte."""
    return sum({1 << zlib.crc32(word.encode()) % _SUBJECT_BITS for word in words})
