"""Telling wire copies and near-duplicates from separate reports, by the passages they share.

A sketch is the hashes of one in eight of a text's 24-letter windows. The hash decides which, so
two texts sample the same windows of a shared passage, wherever in them it stands.
"""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

_CHARS = 3000  # Editors cut wire copy from the end, so the opening decides.
_WINDOW = 24
_ONE_IN = 8
_LEAST_HASHES = 5
# A shorter text may be a teaser that the outlet puts under every headline.
_LEAST_TEXT = 120
# Of the shorter text. Reports that quote the same statement stay far below it.
_SHARED = 0.6
_BASE = 0x9E3779B97F4A7C15
_POWERS, _INVERSES = (
    np.cumprod(np.full(_CHARS, base, np.uint64)) for base in (_BASE, pow(_BASE, -1, 2**64))
)
_IS_LETTER = np.strings.isalnum(np.arange(2**16, dtype=np.uint32).view("U1"))


def sketch(title: str, text: str) -> bytes:
    """Fingerprint an article, ignoring case, spacing and punctuation."""
    content = (text if len(text) >= _LEAST_TEXT else title + text)[:_CHARS].casefold()[:_CHARS]
    codes = np.frombuffer(content.encode("utf-16-le"), "<u2")[:_CHARS]
    letters = codes[_IS_LETTER[codes]]
    # A polynomial hash of every window at once, from prefix sums modulo 2^64.
    sums = np.cumsum(letters * _POWERS[: len(letters)])
    windows = sums[_WINDOW:] - sums[:-_WINDOW]
    windows *= _INVERSES[: len(windows)]
    hashes = ((windows ^ (windows >> np.uint64(29))) * np.uint64(_BASE)) >> np.uint64(32)
    sample = hashes[hashes % _ONE_IN == 0]
    if len(sample) < _LEAST_HASHES:  # Too short to compare in parts: only equal texts match.
        sample = np.array([zlib.crc32((letters if len(letters) else codes).tobytes())])
    return sample.astype("<u4").tobytes()


def find_originals(sketches: Sequence[bytes]) -> list[int]:
    """For articles in order of age, return the index of the first with each one's text."""
    holders: dict[int, int] = {}
    sizes, originals = [], []
    for index, data in enumerate(sketches):
        hashes = set(np.frombuffer(data, "<u4").tolist())
        sizes.append(len(hashes))
        shared = Counter(holders[value] for value in hashes & holders.keys())
        copied = (
            other
            for other, count in shared.items()
            if count >= _SHARED * min(sizes[other], sizes[-1])
        )
        originals.append(min(copied, default=index))
        if originals[-1] == index:
            holders.update(dict.fromkeys(hashes.difference(holders), index))
    return originals
