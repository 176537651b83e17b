"""A report of an event, and the words by which it is compared with others."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from samestory.words import UNSPACED, words_of

# An event is described again as it grows, so what was found in so many texts is remembered.
REMEMBERED = 4000
# The start of a word stands for all its inflections.
_STEM_CHARS = 5
_OPENING_CHARS = 200
# Lower, and more reports are marked as comment; higher, and more comment passes for news.
_COMMENT = 0.42


def stems_of(text: str) -> set[str]:
    return stems_among(words_of(text))


def stems_among(words: Iterable[str]) -> set[str]:
    """Short words are mostly grammar, but for the pairs that stand for words in Chinese."""
    return {word[:_STEM_CHARS] for word in words if len(word) > 3 or word >= UNSPACED[0]}


@dataclass(frozen=True)
class Report:
    """One article about an event."""

    id: str
    outlet: str
    """Empty if unknown."""
    language: str
    title: str
    lead: str
    """The opening of the text, which may be empty or end in mid-sentence."""
    comment: float = 0.0
    """The probability that it is opinion or analysis, and not a news report."""

    @property
    def is_comment(self) -> bool:
        return self.comment >= _COMMENT

    @property
    def voice(self) -> str:
        """Who speaks: the outlet, or with none named, the report itself."""
        return self.outlet or self.id

    @cached_property
    def title_stems(self) -> set[str]:
        return stems_of(self.title)

    @cached_property
    def opening_stems(self) -> set[str]:
        return stems_of(self.lead[:_OPENING_CHARS])

    @cached_property
    def stems(self) -> set[str]:
        rest = stems_of(self.lead[_OPENING_CHARS:].partition(" ")[2] or self.lead[_OPENING_CHARS:])
        return self.title_stems | self.opening_stems | rest
