"""Which names are known in one language, from the countries and the base."""

import re
from collections.abc import Iterator
from functools import lru_cache

from samestory.names import normalise, stem, without_legal_form
from samestory.plugins.recognizer import Span
from samestory.v1.entity_pb2 import ENTITY_TYPE_MISC, ENTITY_TYPE_ORGANIZATION
from samestory_enricher.entities.base.reader import BaseReader, Candidate
from samestory_enricher.entities.base.schema import NOT_A_NAME
from samestory_enricher.entities.countries import (
    adjectives,
    country_names,
    country_stems,
    written_names,
)
from samestory_enricher.entities.names import OWN, Form
from samestory_enricher.entities.recognition.words import (
    CASELESS_LANGUAGES,
    UNSPACED_LANGUAGES,
    frequency,
    is_ordinary,
)

# In English these are as often a US state, a person or a shirt, and need the context's support.
_SHARED_NAMES = frozenset(["georgia", "georgian", "georgians", "jersey", "reunion", "chad"])
_ANY_FORM = int(Form.CAPITALISED | Form.UPPER | Form.ENGLISH)
# An entity needs this much fame before an ordinary word is taken for its name.
_FAMOUS = 25
_ENGLISH_WORD = 2e-5  # The "s" of "Fox News" is no genitive.
_NOUN = re.compile(
    r" (?:military|army|navy|air force|(?:armed )?forces|coast guard|government|parliament"
    r"|province|county|state|region|river|airport|stock exchange)\b"
)
_JUNIOR = re.compile(r",? Jr\b")
_LOWER_WORD = re.compile(r"[^\W\d_]{4,}")
_REMEMBERED = 2**15


class Lexicon:
    """It remembers its answers, so it serves only until the base changes."""

    def __init__(self, base: BaseReader, language: str) -> None:
        self.base, self.language = base, language
        self.countries = country_names(language)
        self.candidates = lru_cache(_REMEMBERED)(self._candidates)
        self.normal = lru_cache(_REMEMBERED)(self._normal)
        self.type_of = lru_cache(_REMEMBERED)(self._type_of)
        self.is_famous = lru_cache(_REMEMBERED)(self._is_famous)

    def _candidates(self, normal: str) -> tuple[Candidate, ...]:
        """Return what a name in normal form may mean."""
        found = self.base.candidates(normal)
        if (country := self.countries.get(normal)) and (
            entity := self.base.entity(country.wikidata)
        ):
            if not self.means_country(normal):
                mine = [one for one in found if one.entity.key == entity.key]
                return found if mine else (*found, Candidate(entity, _ANY_FORM, 0))
            forms = _ANY_FORM if len(normal) > 2 or not normal.isascii() else int(Form.UPPER)
            others = (one for one in found if one.entity.key != entity.key)
            return Candidate(entity, forms, 1), *others
        if not found and (short := without_legal_form(normal)) != normal:
            # "Preston Corp" is not the football club that is also called Preston.
            return tuple(
                one
                for one in self.base.candidates(short)
                if (one.entity.type in (0, ENTITY_TYPE_ORGANIZATION) and " " in short)
                or (
                    one.entity.type == ENTITY_TYPE_ORGANIZATION
                    and normalise(one.entity.name).startswith(short)
                )
            )
        return found

    def means_country(self, normal: str) -> bool:
        return normal in self.countries and not (self.language == "en" and normal in _SHARED_NAMES)

    def _normal(self, name: str) -> str:
        """Return the normal form, without a German genitive's "s" or a country's case ending."""
        normal = normalise(name)
        if self.language == "de" and name.endswith("s") and not self.candidates(normal):
            word = name.rpartition(" ")[2]
            is_stem = (
                frequency(word[:-1], "de") > frequency(word, "de")
                and frequency(word, "en") < _ENGLISH_WORD
            )
            if is_stem or self.candidates(normal[:-1]):
                return normal[:-1]
        if self.language != "de" and normal not in self.countries:
            return country_stems(self.language).get(stem(name, self.language), normal)
        return normal

    def _type_of(self, name: str) -> int | None:
        """Return the type of a known name's likeliest meaning, or None if it is not known."""
        if self.language == "de" and " " not in name and not name.isupper():
            return self._famous_type(name)
        for entity, forms, _ in self.candidates(self.normal(name)):
            if entity.type != NOT_A_NAME and forms & (Form.CAPITALISED.value | Form.UPPER.value):
                return entity.type
        return None

    def _is_famous(self, name: str) -> bool:
        """Whether words are a name even where capitals say nothing."""
        return self._famous_type(name) is not None

    def _famous_type(self, name: str) -> int | None:
        normal = self.normal(name)
        for entity, forms, _ in self.candidates(normal)[:1]:
            if not forms & Form.CAPITALISED.value:
                return None
            if entity.key.startswith(OWN) or normal in self.countries:
                return entity.type
            if entity.type in (0, NOT_A_NAME, ENTITY_TYPE_MISC):
                return None
            rare = not any(is_ordinary(word, self.language) for word in name.split())
            if (rare and self.language == "de") or (
                entity.fame >= _FAMOUS and (rare or " " in name)
            ):
                return entity.type
        return None

    def widened(self, text: str, span: Span) -> Span:
        """Take in a "Jr", or the noun of "Aleppo province" where the base knows that name."""
        if junior := _JUNIOR.match(text, span.end):
            return Span(span.start, junior.end())
        noun = _NOUN.match(text, span.end) if self.language == "en" else None
        if noun and self.type_of(text[span.start : noun.end()]) is not None:
            return Span(span.start, noun.end())
        return span

    def countries_without_capitals(self, text: str) -> Iterator[Span]:
        """Find adjectives such as "ukrainische", and countries in scripts without capitals."""
        if self.language in CASELESS_LANGUAGES:
            yield from (
                Span(*name.span()) for name in _country_pattern(self.language).finditer(text)
            )
        elif known := adjectives(self.language):
            yield from (
                Span(*word.span()) for word in _LOWER_WORD.finditer(text) if word[0] in known
            )


@lru_cache(maxsize=len(CASELESS_LANGUAGES))
def _country_pattern(language: str) -> re.Pattern[str]:
    names = sorted((name for name in written_names(language) if not name.isascii()), key=len)
    pattern = "|".join(map(re.escape, reversed(names)))
    if language in UNSPACED_LANGUAGES:
        return re.compile(pattern)
    # Korean attaches its particles to the name.
    return re.compile(rf"(?<!\w)(?:{pattern})" + ("" if language == "ko" else r"(?!\w)"))
