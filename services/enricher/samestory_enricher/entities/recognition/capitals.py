"""Names found without a model, in runs of capitalised words."""

import re
from collections.abc import Callable, Iterator

from samestory.names import normalise
from samestory.plugins.recognizer import Span
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON
from samestory_enricher.entities.countries import country_names
from samestory_enricher.entities.recognition.words import (
    CAPITALISED,
    is_leading_title,
    is_legal_form,
    is_no_name,
    is_ordinary,
    is_title,
)

_MAX_WORDS = 8
# What may stand between two words of any name.
_TIGHT = frozenset(
    [" ", "\xa0", "-", " & ", " van ", " van der ", " bin ", " da ", " do ", " von der "]
)
# What may stand between two words of a known name.
_LOOSE = frozenset(
    [" of ", " of the ", " for ", " and ", " on ", ", ", "'s ", "’s ", " de ", " del ", " de la "]
) | {" von ", " für ", " der ", " di ", ". "}
_ABBREVIATION = re.compile(r"[A-Z]|St|Mt|Ft")

# The EntityType of a known name (0 if it has none), or None for an unknown one.
TypeOf = Callable[[str], int | None]


def capitalised_names(text: str, language: str, type_of: TypeOf) -> Iterator[Span]:
    """A name that follows a title has the type of a person, and the others none."""
    for run in runs_of(text):
        yield from _Run(text, run, language, type_of).names()


def runs_of(text: str) -> Iterator[list[re.Match[str]]]:
    """Capitalised words that may be one name. The last run may be empty."""
    run: list[re.Match[str]] = []
    for word in CAPITALISED.finditer(text):
        if run:
            gap = text[run[-1].end() : word.start()]
            ends = gap == ". " and not (_ABBREVIATION.fullmatch(run[-1][0]) or is_title(run[-1][0]))
            if ends or (gap not in _TIGHT and gap not in _LOOSE):
                yield run
                run = []
        run.append(word)
    yield run


class _Run:
    """Capitalised words that follow each other, such as "Iraqi Prime Minister Nouri al-Maliki"."""

    def __init__(self, text: str, words: list[re.Match[str]], language: str, type_of: TypeOf):
        self._text, self._words, self._language, self._type_of = text, words, language, type_of

    def names(self) -> Iterator[Span]:
        first = 0
        while first < len(self._words):
            last = self._longest_known(first)
            if last:
                yield self._span(first, last)
            elif self._is_filler(first):
                last = first + 1
            else:
                last = self._chunk_end(first)
                yield from self._unknown(first, last)
            first = last

    def _longest_known(self, first: int) -> int:
        """Return where the longest known name from here ends, or 0."""
        for last in range(min(len(self._words), first + _MAX_WORDS), first, -1):
            if last == first + 1 and (len(self._words[first][0]) == 1 or self._is_filler(first)):
                break
            if is_title(self._words[first][0]) and self._known(first + 1, last):
                break
            # In "Ukraine-Krieg" and "Israel-Hamas" a name ends within the run.
            if (self._breaks_at(last) or self._gap(last) == "-") and self._known(first, last):
                return last
        return 0

    def _unknown(self, first: int, last: int) -> Iterator[Span]:
        if last < len(self._words) and is_title(self._words[last][0]) and self._gap(last) == " ":
            # "Iraqi Prime" or "White House Press", before a title.
            while last > first and self._is_ordinary(last - 1) and not self._known(first, last):
                last -= 1
        for middle in range(first + 1, last - 1):
            # "Democrat Jon Ossoff" and "U.S. National Guard" are two names each.
            kind = self._type_of(self._name(middle, last))
            national = normalise(self._name(first, middle)) in country_names(self._language)
            if kind == ENTITY_TYPE_PERSON or (national and kind is not None):
                yield from self._unknown(first, middle)
                first = middle
                break
        # German nouns have already lost their capitals.
        alone = last > first and len(self._words[first][0]) > 1 and self._language == "de"
        if last > first + 1 or alone or (last > first and not self._is_ordinary(first)):
            yield self._span(first, last)

    def _chunk_end(self, first: int) -> int:
        most = min(len(self._words), first + _MAX_WORDS)
        return next((last for last in range(first + 1, most) if self._breaks_at(last)), most)

    def _breaks_at(self, index: int) -> bool:
        if index == len(self._words):
            return True
        word, gap = self._words[index][0], self._gap(index)
        if is_title(word) or (is_no_name(word) and len(word) > 1):
            return True
        goes_on = index + 1 < len(self._words) and self._gap(index + 1) == " "
        if gap == " and " and goes_on and all(map(self._is_ordinary, (index - 1, index + 1))):
            # "Food and Drug Administration" is one name, "White House and State Department" two.
            return (
                index > 1
                and self._gap(index - 1) == " "
                and self._name(index - 2, index - 1)[1:].islower()
            )
        if gap == " of ":
            # "University of Leeds" is no mention of Leeds, but "Smith of Leeds" is.
            return not self._is_ordinary(index - 1) and self._words[index - 1][0] != "Co"
        if is_legal_form(word):
            return gap not in (" ", " and ", " & ", ", ")
        if word.isupper() and is_legal_form(self._words[index - 1][0]):
            return True  # A ticker symbol.
        return gap not in _TIGHT and gap != ". "

    def _is_filler(self, index: int) -> bool:
        word = self._words[index][0]
        leads = is_leading_title(word) and not self._breaks_at(index + 1)
        # "State" in "Secretary of State John Kerry".
        post = (
            index > 0
            and self._gap(index) in (" of ", " de ", " del ")
            and is_title(self._words[index - 1][0])
        )
        return is_title(word) or is_no_name(word) or leads or (post and self._is_ordinary(index))

    def _follows_title(self, index: int) -> bool:
        return index > 0 and is_title(self._words[index - 1][0]) and self._gap(index) in (" ", ". ")

    def _is_ordinary(self, index: int) -> bool:
        word = self._words[index][0]
        return len(word) == 1 or is_ordinary(word, self._language)

    def _gap(self, index: int) -> str:
        return self._text[self._words[index - 1].end() : self._words[index].start()]

    def _name(self, first: int, last: int) -> str:
        return self._text[self._words[first].start() : self._words[last - 1].end()]

    def _known(self, first: int, last: int) -> bool:
        return self._type_of(self._name(first, last)) is not None

    def _span(self, first: int, last: int) -> Span:
        kind = ENTITY_TYPE_PERSON if self._follows_title(first) else 0
        return Span(self._words[first].start(), self._words[last - 1].end(), kind)
