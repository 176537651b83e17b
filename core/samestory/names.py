"""What two spellings of a name have in common: the normal form, the sound and the stem."""

import re
import unicodedata
from functools import lru_cache

from anyascii import anyascii
from Stemmer import Stemmer

MAX_NAME_CHARS = 200
UNLINKED = "name:"
"""Opens the key of a name that is linked to nothing."""

_DROPPED = re.compile(r"[\u0300-\u036f\u00ad.]|['’]s\b|['’ʻʼ]")
_SEPARATORS = re.compile(r"[\s\x00-\x2f:-@\[-`{-~\u2010-\u2027«»]+")
_LEGAL_FORMS = "inc|incorporated|corp|corporation|co|company|ltd|limited|plc|llc|gmbh|ag|se|sa|nv"
_LEGAL_FORM = re.compile(rf"(?: (?:and )?(?:{_LEGAL_FORMS}))+$")
# Letters that languages use for one sound when they transliterate.
_SIBILANTS = re.compile("t?sch|t?ch|sh|zh|sz|cz")
_ALIKE = str.maketrans(dict(zip("wzjycq", "vsiikk", strict=True)) | {"x": "ks"})
_SILENT = re.compile(r"(?<=.)h|\W")
_DOUBLED = re.compile(r"([a-z])\1+")
# These languages decline names: "Tusk", "Tuska", "Tuskiem".
_DECLINING = frozenset(["cs", "el", "et", "fi", "hu", "hy", "lt", "pl", "ru", "sr"])


@lru_cache(maxsize=2**16)
def normalise(name: str) -> str:
    """Drop case, accents, punctuation, possessives and a leading "the"."""
    plain = _DROPPED.sub("", unicodedata.normalize("NFKD", name).casefold())
    return _SEPARATORS.sub(" ", plain).strip().removeprefix("the ")


@lru_cache(maxsize=2**16)
def without_legal_form(normal: str) -> str:
    return _LEGAL_FORM.sub("", normal)


def unlinked_key(normal: str) -> str:
    return UNLINKED + without_legal_form(normal)


@lru_cache(maxsize=2**16)
def sound(word: str) -> str:
    """Spell a word so that "Zelenskiy", "Selenskyj" and "Зеленский" come out the same."""
    plain = _SIBILANTS.sub("s", anyascii(word).lower().replace("ph", "f"))
    return _DOUBLED.sub(r"\1", _SILENT.sub("", plain).translate(_ALIKE)) or word


@lru_cache(maxsize=2**16)
def stem(name: str, language: str) -> str:
    """Return a name's words without their case endings, or "" if the language has none."""
    if name.isupper() or not (language in _DECLINING or language == "de"):
        return ""
    *others, last = name.lower().replace("-", " ").split() or [""]
    stemmer = Stemmer(language, 0)  # One cannot be shared between threads.
    # German declines the adjectives in a name, but its last word has only a genitive.
    last = last.removesuffix("s") if language == "de" else stemmer.stemWord(last)
    return normalise(" ".join([*stemmer.stemWords(others), last]))
