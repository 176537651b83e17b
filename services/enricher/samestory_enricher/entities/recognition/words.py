"""What single words say about the names around them."""

import re
from functools import cache, lru_cache
from importlib.resources import files

from samestory.names import normalise, without_legal_form
from samestory_enricher.entities.recognition.kinds import is_common_noun, is_surely_a_person
from samestory_enricher.vocabulary import frequencies

# Scripts that have no capitals. The first group has no spaces either.
UNSPACED_LANGUAGES = frozenset(["zh", "ja", "th", "lo", "km", "my"])
CASELESS_LANGUAGES = UNSPACED_LANGUAGES | {"ko", "ar", "fa", "ur", "he", "hi", "bn", "ta"}

_UPPER = "".join(char for char in map(chr, range(0x2000)) if char.isupper())
# "U.S.", "Obama", "O'Neill", "AT&T", "al-Maliki", "iPhone", "3M". The first test passes quickly
# over most places in a text.
CAPITALISED = re.compile(
    r"(?=[^ b-df-hj-z])\b"
    rf"(?:(?:[A-Z]\.){{2,9}}(?:[A-Z]\b)?|(?:[ae]l-|[ei\d])?[{_UPPER}]\w{{0,60}}(?![\w$])(?:['’&][A-Z]\w{{1,60}}|&[A-Z])?)"
)

# Words that stand before a person's name and are no part of it.
_TITLES = re.compile(
    r"mrs?|ms|dr|prof|professor|sens?|senators?|reps?|gov|gen|lt|col|sgt|capt|maj|adm|rev"
    r"|governor|mayor|secretary|chair(?:man|woman)|ceo|cfo|spokes(?:man|woman|person)|speaker"
    r"|congress(?:wo)?man|chancellor|premier|pm|mps?|leader|director|commissioner|ambassador|sheriff"
    r"|coach|attorney|officer|vice|ex|former|representative|herrn?|frau|señora?|presidenta|papa"
    r"|\w*(?:pr[eä]sident|minister|kanzler|chef|sprecher|trainer|politiker|bürgermeister)(?:in|e)?"
    r"|\w*(?:sekretär|vorsitzende[rn]?)|ministr[oa]|presiden|menteri|datuk|papst|könig(?:in)?"
)
# These also end names, as in "Stephen King" and "Burger King".
_LEADING_TITLES = frozenset(
    ["king", "queen", "prince", "princess", "pope", "judge", "justice", "general", "sir", "chief"]
)
_NO_NAME = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|may|june|july"
    r"|august|september|october|november|december|jan|feb|aug|sept|oct|nov|dec|i|a|the|tv|ok|am|jr|sr"
)
# More frequent words are taken for ordinary where no better evidence exists.
_ORDINARY_FREQUENCY = 2.5e-4
_LISTED, _GRAMMAR, _NAME_LETTERS = 1.5e-5, 3e-3, 8
# How many times more often a language may use a name than English does.
_HOME_ADVANTAGE = 40


@lru_cache(maxsize=2**15)
def is_title(word: str) -> bool:
    return len(word) < 40 and bool(_TITLES.fullmatch(word.lower()))


def follows_title(text: str, start: int) -> bool:
    before = text[max(0, start - 40) : start].split()[-1:]
    return bool(before) and (is_title(before[0].rstrip(".")) or is_leading_title(before[0]))


def is_leading_title(word: str) -> bool:
    return word.lower() in _LEADING_TITLES


@lru_cache(maxsize=2**15)
def is_no_name(word: str) -> bool:
    is_grammar = word.istitle() and frequency(word, "en") > _GRAMMAR
    return is_grammar or bool(_NO_NAME.fullmatch(word.lower()))


@lru_cache(maxsize=2**15)
def is_legal_form(word: str) -> bool:
    return not without_legal_form(f" {normalise(word)}")


def is_acronym(name: str) -> bool:
    return name.isupper() and " " not in name


@lru_cache(maxsize=2**16)
def is_ordinary(word: str, language: str) -> bool:
    """Whether the word is usually no name, so that only its place can explain a capital."""
    if language == "en":
        return word.lower() in _english()
    if not word[1:].islower():  # An acronym, such as "PiS".
        return frequency(word, language) > 4 * _ORDINARY_FREQUENCY
    if language == "de" and is_common_noun(normalise(word)):
        return True
    return frequency(word, language) > _ORDINARY_FREQUENCY and not is_international(word, language)


@lru_cache(maxsize=2**15)
def only_looks_like_a_person(name: str, language: str, titled: bool) -> bool:
    """Whether a name needs confirming: one word, or common words such as "Storm Babet"."""
    words = re.findall(r"\w{2,}", name)
    sure = is_surely_a_person(normalise(name))
    if " " not in name:
        known = language == "en" or is_international(name, language)
        return is_ordinary(name, language) or not (titled or (sure and known))
    # The model takes many a rare German name for a noun.
    listed = (word for word in words if word[0].isupper() and frequency(word, language) > _LISTED)
    common = any(is_ordinary(word, language) for word in listed)
    common = common or (len(words) > 1 and all(frequency(word, "en") for word in words))
    return common and not (titled or sure)


def may_be_a_name(noun: str) -> bool:
    """Whether a German word that looks like a noun is short and rare enough to be a name."""
    return len(noun) <= _NAME_LETTERS and frequency(noun, "de") < _LISTED


def is_native(word: str, language: str) -> bool:
    """Whether it is a listed word of a language other than English, and no name in English."""
    listed = language != "en" and frequency(word, language) > 0
    return listed and not is_international(word, language)


def is_international(word: str, language: str) -> bool:
    """Whether English knows the word too, and as a name: "Berlin", but not "Polizei" or "Bank"."""
    english = frequency(word, "en")
    return frequency(word, language) < _HOME_ADVANTAGE * english and not is_ordinary(word, "en")


def is_name_pair(first: str, second: str) -> bool:
    """Whether English prints the two with capitals although one is ordinary: "White House"."""
    return f"{first}_{second}".lower() in _english()


def frequency(word: str, language: str) -> float:
    return frequencies(language).get(word.casefold(), 0)


@cache
def _english() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("ordinary_en.txt").read_text("utf-8").split())
