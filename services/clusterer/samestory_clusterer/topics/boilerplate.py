"""Sentences that many unrelated articles share: notices, promotions and standing credits."""

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np

from samestory.arrays import Floats, Ints

# Two events may share a sentence because they are one story, or should be one event.
_FEWEST_EVENTS = 3
# Shorter pieces are mostly the ends of abbreviations, and no evidence.
_SHORTEST = 12
# Sentences that begin alike for so long are the same, whatever follows.
_COMPARED_CHARS = 80
# Where the text of a page's pop-up or widget was run into a sentence: "Joe SmithRead more".
_JOINT = re.compile(r"[A-Z](?<=[a-z]{3}.)")


class Boilerplate:
    def __init__(self, texts: Iterable[str], events: Ints) -> None:
        """Only hashes are held, so the texts may be more than fits into memory."""
        found = (
            (article, _identity(sentence), len(sentence), "://" in sentence)
            for article, text in enumerate(texts)
            for sentence in _sentences(text)
        )
        columns = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 4).T
        articles, hashes, lengths, has_address = columns
        distinct, sentences = np.unique(hashes, return_inverse=True)
        once = np.unique(sentences * len(events) + events[articles]) // len(events)
        shared = (np.bincount(once)[sentences] >= _FEWEST_EVENTS) & (lengths >= _SHORTEST)
        unwanted = shared | (has_address > 0)
        self._unwanted = set(distinct[sentences[unwanted]].tolist())
        totals = np.bincount(articles, lengths).clip(1)
        self.shares: Floats = np.bincount(articles, lengths * unwanted) / totals
        """How much of each text is boilerplate, or a sentence with a web address."""

    def removed(self, text: str) -> str:
        return "".join(one for one in _sentences(text) if _identity(one) not in self._unwanted)


def _identity(sentence: str) -> int:
    return hash(sentence[:_COMPARED_CHARS].strip())


def _sentences(text: str) -> list[str]:
    """Pieces that add up to the text."""
    for end in (". ", "! ", "? ", "。", "\n"):
        text = text.replace(end, f"{end}\0")
    return _JOINT.sub(lambda joint: f"\0{joint[0]}", text).split("\0")
