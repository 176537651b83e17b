"""One form of a name, and whether another is the same name."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from nicknames import NickNamer

from samestory.names import UNLINKED, normalise, sound, without_legal_form
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON

_VOWELS = "aeiou"
_PARTICLES = frozenset(["al", "el", "bin", "von", "van", "der", "de", "la", "da", "di", "jr"])
# Shorter words sound alike by chance: "Kim" and "Cym".
_MIN_SOUNDS = 5
_BLOCK_LETTERS = 5
_REMEMBERED = 30_000


class Word(NamedTuple):
    normal: str
    sound: str
    stem: str
    """The sound of its stem, in a language that declines names."""

    def matches(self, other: "Word") -> bool:
        return (
            self.normal == other.normal
            or (self.sound == other.sound and len(self.sound) >= _MIN_SOUNDS)
            or (self.stem != "" and self._declines(other))
            or (other.stem != "" and other._declines(self))
        )

    def matches_given_name(self, other: "Word") -> bool:
        """Also an initial, a nickname, or other vowels: "Vladimir" and "Wolodymyr"."""
        short, long = sorted([self.normal, other.normal], key=len)
        consonants = {re.sub(rf"\B[{_VOWELS}]\B", "", word.sound) for word in (self, other)}
        return (
            self.matches(other)
            or self.sound == other.sound
            or short == long[0]
            # The stemmer cuts too much off some: "Janusza" becomes "janu".
            or any(
                one.stem not in ("", one.sound) and one.normal[:-1] == short
                for one in (self, other)
            )
            or long in _nicknames().canonicals_of(short)
            or (len(consonants) == 1 and len(short) > _MIN_SOUNDS)
        )

    def _declines(self, other: "Word") -> bool:
        # "Kaczyńskiego" is "Kaczynski" of an English article, but a short stem needs its ending.
        whole = other.sound.rstrip(_VOWELS) if len(self.stem) > _MIN_SOUNDS else other.sound
        return len(self.stem) > 2 and self.stem in (other.stem, other.sound, whole)


@dataclass(eq=False)
class Form:
    """A key that articles have, with the spelling and the type that most of them give it."""

    key: str
    name: str
    stem: str = ""
    type: int = 0
    articles: int = 0
    entity: str = ""
    """The key of the form that stands for its entity."""
    pinned: bool = False
    """Whether an editor chose `entity`."""
    tentative: bool = False
    """Whether it only looks like a person's name in every article."""
    shown_type: int = 0
    """A name that is not known to be one person's is shown as some other name."""

    def __post_init__(self) -> None:
        self.words, self.block = _words(self.name, self.stem)
        """The block is what all forms of one name, and its surname alone, have in common."""
        self.is_bare = len(self.words) == 1
        """Whether it is one word, such as a surname or an acronym."""

    @property
    def is_linked(self) -> bool:
        return not self.key.startswith(UNLINKED)

    @property
    def is_person(self) -> bool:
        return self.type == ENTITY_TYPE_PERSON

    @property
    def is_first_name(self) -> bool:
        return self.is_bare and bool(_nicknames().nicknames_of(self.words[0].normal))

    @property
    def marks(self) -> set[str]:
        """Variants share one of these, which spares comparing every Smith with every other."""
        return _marks(self.name, self.stem)

    @property
    def initials(self) -> set[str]:
        return _initials(self.name)

    @property
    def is_junior(self) -> bool:
        """ "Donald Trump Jr" is the son, while "Joseph R. Biden Jr" is only formal."""
        return len(self.words) < 3 and self.name.rstrip(".").endswith(" Jr")

    def is_variant(self, other: "Form") -> bool:
        """Whether the two are spellings of one name. A surname alone is not its bearer's."""
        if len(self.words) != len(other.words) and not (self.is_person or other.is_person):
            return False
        if not self.words[-1].matches(other.words[-1]) or self.contradicts(other):
            return False
        short, long = sorted([self, other], key=lambda form: len(form.words))
        ends_it = all(map(Word.matches, reversed(short.words), reversed(long.words)))
        if len(short.words) == len(long.words) and ends_it:
            return True
        if short.is_bare or not (short.is_person or long.is_person):
            return False
        return (ends_it and short.is_person) or short.words[0].matches_given_name(long.words[0])

    def contradicts(self, other: "Form") -> bool:
        """Tell "George W. Bush" from "George H. W. Bush", and two items of Wikidata."""
        first, second = self.words, other.words
        has_middles = len(first) > 2 and len(second) > 2 and first[0].matches(second[0])
        return (
            (self.is_linked and other.is_linked)
            or self.is_junior != other.is_junior
            or (has_middles and not first[1].matches_given_name(second[1]))
        )

    def is_surname_of(self, other: "Form") -> bool:
        fits = other.is_person and not other.is_bare and self.is_junior == other.is_junior
        return fits and self.is_bare and self.words[0].matches(other.words[-1])


# A block's forms are read again with each new member, so what follows from a name is remembered.
@lru_cache(_REMEMBERED)
def _words(name: str, stem: str) -> tuple[list[Word], str]:
    normal, stems = normalise(name), stem.split()
    plain = without_legal_form(normal).split() or [normal]
    stems = stems if len(stems) == len(plain) else [""] * len(plain)
    found = [
        Word(word, sound(word), stem and sound(stem))
        for word, stem in zip(plain, stems, strict=True)
    ]
    if not name.startswith("Al "):  # Al Gore's is a first name.
        found = [word for word in found if word.normal not in _PARTICLES] or found
    return found, (found[-1].stem or found[-1].sound).rstrip(_VOWELS)[:_BLOCK_LETTERS]


@lru_cache(_REMEMBERED)
def _marks(name: str, stem: str) -> set[str]:
    first, *_ = words = _words(name, stem)[0]
    sounds = [word.sound for word in (*words[:-1][:1], *words[-2:-1])] or [""]
    if len(words) > 1:
        sounds += map(sound, _nicknames().canonicals_of(first.normal))
    return {re.sub(rf"\B[{_VOWELS}]", "", one)[:2] for one in sounds}


@lru_cache(_REMEMBERED)
def _initials(name: str) -> set[str]:
    every = "".join(word[0] for word in name.replace("-", " ").split() if word[0].isalpha())
    return {normalise(every), normalise("".join(filter(str.isupper, every)))}


@cache
def _nicknames() -> NickNamer:
    return NickNamer()
