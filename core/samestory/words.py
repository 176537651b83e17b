"""What a word is, in any script."""

import re
import unicodedata

# Scripts written without spaces are read as overlapping pairs of characters.
UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
# Naming what divides words keeps the vowel signs that \w leaves out, and is much faster than
# Unicode properties: spaces, punctuation (Arabic and Indic too), symbols and emoji.
_DIVIDERS = (
    r"\x00-/:-@\[-`{-\xbf×÷\u02bc\u060c\u061b\u061f\u06d4\u0964\u0965\u2000-\u2e7f\u3000-\u3040"
    r"\ufe00-\uffff\U0001f000-\U0001faff"
)
WORD = re.compile(f"[^{_DIVIDERS}{UNSPACED}]+")
"""A word of a script that has spaces, as it is written."""
_PAIR = re.compile(f"([{UNSPACED}])(?=([{UNSPACED}]))")
_PLAIN = bytes(
    code if code > 127 else ord(chr(code).lower() if WORD.match(chr(code)) else " ")
    for code in range(256)
)


def words_of(text: str) -> list[str]:
    """The case-folded words, and after them the pairs of characters that stand for words."""
    if text.isascii():
        return text.encode().translate(_PLAIN).decode().split()
    text = unicodedata.normalize("NFKC", text).casefold()
    return [*WORD.findall(text), *map("".join, _PAIR.findall(text))]


def pieces_of(text: str) -> list[bytes]:
    """The text in UTF-8, cut wherever ASCII divides words. The pieces have the text's words.

    It is far quicker than `words_of`, for callers that remember what each piece holds.
    """
    return text.encode().translate(_PLAIN).split()


def long_words(text: str) -> set[str]:
    """The words that are likely to say something. Short ones are mostly grammar."""
    return {word for word in words_of(text) if len(word) > 3 or not WORD.match(word)}
