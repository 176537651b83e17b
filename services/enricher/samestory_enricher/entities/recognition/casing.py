"""Removing the capitals that say nothing: of Title Case, first words and German nouns.

The length of the text never changes, so offsets stay valid.
"""

import re
from collections.abc import Callable
from itertools import pairwise

from samestory.names import normalise
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON
from samestory_enricher.entities.recognition.kinds import kind_of
from samestory_enricher.entities.recognition.words import (
    CAPITALISED,
    frequency,
    is_name_pair,
    is_no_name,
    is_ordinary,
    is_title,
    may_be_a_name,
)

_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_START = re.compile(
    r"(?:^|[.!?:][\"'”’)]{0,3} {1,4}|\n[^\S\n]{0,9}| [-–—|]{1,3} |[\"“„«¿¡])[\"'“‘(]{0,3}(?=\w)"
)
# The headline, and subheadings: lines without a full stop.
_HEADING = re.compile(r"\A.*|^.{25,150}[^.\n]$", re.MULTILINE)
# A heading is in Title Case if this share of its longer words has capitals.
_TITLE_CASE_SHARE = 0.75
_MAX_ACRONYM_LETTERS = 4
# Words more frequent than this, such as "while" and "after", open no names.
_GRAMMAR_FREQUENCY = 1.5e-4
_SURNAME_FREQUENCY = 1e-5


def recase(text: str, language: str, is_famous: Callable[[str], bool]) -> tuple[str, set[int]]:
    """Judge words by how the article, and then the language, writes them.

    `is_famous` tells the names that keep their capitals anywhere. Also return where words start
    whose capital was kept although the article gives no reason for it.
    """
    text = re.sub(r"\A.*", lambda title: _unshouted(title[0], text, language), text)
    starts = {start.end() for start in _SENTENCE_START.finditer(text)}
    headings = {
        at
        for line in _HEADING.finditer(text)
        if _is_title_case(line[0])
        for at in range(*line.span())
    }
    words = list(CAPITALISED.finditer(text))
    before = {
        b.start(): a[0] for a, b in pairwise(words) if text[a.end() : b.start()] in (" ", ". ")
    }
    after = {a.start(): b[0] for a, b in pairwise(words) if text[a.end() : b.start()] == " "}
    forced = {word.start() for word in words} if language == "de" else starts | headings
    free = {(word[0], after.get(word.start(), "")) for word in words if word.start() not in forced}
    capitalised, plain = {word for word, _ in free}, set(text.split())

    def is_pair(first: str, second: str) -> bool:
        return bool(first and second) and (
            (first, second) in free
            or is_name_pair(first, second)
            or (first != "The" and is_famous(f"{first} {second}"))
        )

    def opens_name(first: str, second: str) -> bool:
        """Tell "Pat Riley" and "General Motors" from "Yesterday Riley" and "Asked Monday"."""
        return (
            language == "en"
            and second.istitle()
            and frequency(first, language) < _GRAMMAR_FREQUENCY
            and not first.endswith(("ly", "ing", "ed", "day", "s"))
            and not (is_no_name(second) or is_famous(second))
        )

    def is_surname(first: str, second: str) -> bool:
        """Tell "Markus Söder" from "Trumps Zölle"."""
        return (
            bool(first)
            and not is_ordinary(first, language)
            and not (first.endswith("s") and frequency(first[:-1], "de") > frequency(first, "de"))
            and frequency(second, language) < _SURNAME_FREQUENCY
            and kind_of(normalise(f"{first} {second}"), False, 0) == ENTITY_TYPE_PERSON
        )

    surnames = {
        word[0]
        for word in words
        if language == "de" and is_surname(before.get(word.start(), ""), word[0])
    }
    letters, doubtful, title_end = list(text), set(), text.find("\n")
    for match in words:
        if (at := match.start()) not in forced:
            continue
        word = match[0]
        is_initial = len(word) == 1 and (language == "en" or text[at + 1 : at + 2] != " ")
        if is_initial or not word.istitle():
            continue
        previous, following = before.get(at, ""), after.get(at, "")
        if (
            (word in capitalised and word.lower() not in plain)
            or is_famous(word)
            # "Sen. Mark Kelly" starts no sentence, and "Kanzler Merz" needs both capitals.
            or (
                is_title(previous)
                and text[at - 2] == "."
                and frequency(word, language) < _GRAMMAR_FREQUENCY
            )
            or (language == "de" and is_title(word))
        ):
            continue
        # A store can tell that "Lindner" in a German headline is a surname, if it gets the word.
        alone = (
            language == "de" and at < title_end and (not previous or is_ordinary(previous, "de"))
        )
        if not is_ordinary(word, language) or (alone and may_be_a_name(word)):
            doubtful.add(at)
        elif not (
            is_pair(previous, word)
            or is_pair(word, following)
            or (at not in headings and opens_name(word, following))
            or not surnames.isdisjoint([word, word.removesuffix("s")])
        ):
            letters[at] = word[0].lower()[0]
    return "".join(letters), doubtful


def _is_title_case(line: str) -> bool:
    longer = [word[0].isupper() for word in _WORD.findall(line) if len(word) > 3]
    return sum(longer) >= _TITLE_CASE_SHARE * len(longer)


def _unshouted(title: str, text: str, language: str) -> str:
    def calm(match: re.Match[str]) -> str:
        word, plain = match[0], match[0].capitalize()
        short = len(word) <= _MAX_ACRONYM_LETTERS and not is_ordinary(word, language)
        keep = short or word == "US" or len(plain) != len(word) or word in text[len(title) :]
        return word if keep else plain

    return _WORD.sub(calm, title) if title.isupper() else title
