"""Cutting leads into whole sentences."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from samestory.prose.linear import probability_given
from samestory.prose.seams import run_on_cues, seams_of
from samestory.words import WORD, words_of

_CLOSERS = "\"'”“’»«)」』"
_END = re.compile(
    rf"(?<!\w)(\w*+)([.!?]+|…)[{_CLOSERS}]* +(?=(?:[-–] )?[\"'“„«»‘¿¡(]?(\w))|[。！？।][」』”]?"
)
# Longer ones that stand before a capital or a number. Any word of one or two letters may be one.
_ABBREVIATIONS = frozenset(
    words_of(
        "mrs sen sens rep reps gov gen col sgt maj adm capt cpl det supt rev prof pres atty sra "
        "mme inc corp bros ave blvd calif fla mich tenn ariz conn okla minn colo wis jan feb aug "
        "sept sep oct nov dec okt dez mio mrd bzw inż hab płk ppłk mjr kpt asp sierż podkom nadkom "
        "woj pow art tys godz tzw abp proc"
    )
)
_SHORT_WORDS = frozenset(["it", "up", "on", "in", "to", "so", "us", "an", "ab", "zu", "US", "UK"])
# "(CNN) —", "WASHINGTON —", "（中央社台北25日電）" and "[Video]" come before the first sentence.
_PREAMBLE = re.compile(
    r"^(?:[(（〔【\[][^)）〕】\]]{1,40}[)）〕】\]]|(?:\w+ )?[A-Z][A-Z .,]{3,30}"
    r"(?:\s[-–—]+|, [A-Z]\w+\.))[-–— ]*"
)
# News names the weekday. Only captions give the whole date, or say who stands where.
_CAPTION = re.compile(
    r"\d, \d{4}\b|\((?:[LRC]|left|right|center|pictured)\)|, (?:left|right|center), "
)
_LINK = re.compile(r" [-–] (?:live|latest)\b|MORE\b|https?:|[|@{•]")
_LOOSE_SPACE = re.compile(r" (?=[,.;](?: |$)|’s\b)")

_REPEATS = 3
# A seam that is likelier than this is cut. The lower bar is for what opens as a standfirst does.
_SEAM, _STANDFIRST_SEAM = 0.9, 0.55


class Piece(NamedTuple):
    text: str
    run_on: float
    """The probability that it is not one sentence, but has a seam left in it."""
    tail: float
    """The probability that the seam at its start is none, and it is only a sentence's tail."""


def sentences_of(lead: str) -> Iterator[Piece]:
    """Yield the sentences, and standfirsts that run into them. The last may be cut off."""
    for place, sentence in enumerate(punctuated(lead)):
        seams = dict(seams_of(sentence))
        run_on = _run_on(sentence, seams.values(), place)
        bar = _STANDFIRST_SEAM if run_on > 0.5 and not place else _SEAM
        start, tail = 0, 0.0
        for at, seam in seams.items():
            if seam > bar and not _quoting(sentence[start:at]):
                yield Piece(sentence[start:at].rstrip(), run_on, tail)
                start, tail = at, 1 - seam
        if start:
            sentence = _PREAMBLE.sub("", sentence[start:]) or sentence[start:]
            run_on = _run_on(sentence, [seams[at] for at in seams if at > start], place)
        yield Piece(sentence, run_on, tail)


def _run_on(text: str, seams: Collection[float], place: int) -> float:
    """Standfirsts come first, and there the whole passage tells more than any one gap."""
    by_gap = max(seams, default=0) ** 2
    if place or not seams:
        return by_gap
    return max(by_gap, probability_given("run_on", run_on_cues(text, seams)))


def punctuated(lead: str) -> Iterator[str]:
    """Cut where the punctuation ends a sentence. In doubt, two are left as one."""
    lead, start = _LOOSE_SPACE.sub("", lead), 0
    for end in filter(_ends_sentence, _END.finditer(lead)):
        # The middle of a quotation would pass for the outlet's own words.
        if not _quoting(piece := lead[start : end.end()]):
            start = end.end()
            if text := _PREAMBLE.sub("", piece.strip()):
                yield text
    if text := _PREAMBLE.sub("", lead[start:].strip()):
        yield text


def _ends_sentence(end: re.Match[str]) -> bool:
    word, mark, following = end.groups()
    if mark is None:
        return True
    if following.islower():
        return False
    if mark != "." or not word or word in _SHORT_WORDS:
        return True
    return len(word) > 2 and word.casefold() not in _ABBREVIATIONS


def _quoting(text: str) -> bool:
    return sum(map(text.count, '"“”„«»「」')) % 2 == 1


def is_whole(sentence: str) -> bool:
    """Whether it ends as a sentence does, and closes the quotations and brackets that it opens."""
    bare = sentence.rstrip(_CLOSERS)
    if not bare.endswith(tuple(".!?。！？।؟")) or bare.endswith("..") or sentence[0].islower():
        return False
    return sentence[0] not in "-–" and not is_abbreviated(bare) and is_balanced(sentence)


def is_abbreviated(text: str) -> bool:
    """Whether its last word is an abbreviation."""
    return text.rpartition(" ")[2].rstrip(".").casefold() in _ABBREVIATIONS


def is_balanced(text: str) -> bool:
    return not _quoting(text) and text.count("(") == text.count(")")


def is_furniture(sentence: str) -> bool:
    """Whether it is worded as a caption is, or has a link's text or a teaser run into it."""
    words = Counter(word for word in WORD.findall(sentence.casefold()) if len(word) > 3)
    says_it_twice = sum(count > 1 for count in words.values()) >= _REPEATS
    return says_it_twice or bool(_CAPTION.search(sentence) or _LINK.search(sentence))
