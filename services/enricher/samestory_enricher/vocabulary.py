"""What is known of a language's words without any article: how common each is, and its English."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import wordfreq

# For each language, the place in the English list of the gloss of each of its commonest words.
# scripts/glossaries.py writes it, in the order of wordfreq's lists.
GLOSSARIES = Path(__file__).with_name("glossaries.npz")
NO_GLOSS = -1
_LISTED_AS = {"no": "nb", "hr": "sh", "bs": "sh", "tl": "fil"}


@lru_cache(maxsize=64)
def frequencies(language: str) -> dict[str, float]:
    """Each case-folded word's share of running text, commonest first. Empty if none are known."""
    language = _LISTED_AS.get(language, language)
    listed = language in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(language, "small") if listed else {}


def glossary(language: str) -> dict[str, str]:
    """The English word that is nearest in meaning to each of a language's common words."""
    language = _LISTED_AS.get(language, language)
    with np.load(GLOSSARIES) as shipped:
        if language not in shipped.files:
            return {}
        places = shipped[language].tolist()
    english = list(frequencies("en"))
    pairs = zip(frequencies(language), places, strict=False)
    return {word: english[place] for word, place in pairs if place != NO_GLOSS}
