"""What could head or summarise an event: headlines, sentences and parts of them, each judged."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from samestory.prose.consensus import Consensus
from samestory.prose.cues import cues_of
from samestory.prose.headlines import headline_parts, opening_clauses
from samestory.prose.linear import Cues, probability
from samestory.prose.reports import REMEMBERED, Report, stems_among
from samestory.prose.sentences import Piece, is_furniture, is_whole, sentences_of
from samestory.words import words_of

Form = Literal["headline", "sentence"]

_HEADLINE_REPORTS, _QUOTED_REPORTS = 30, 8
_SENTENCES_PER_REPORT = 3
_SENTENCE_BYTES = range(30, 420)
_RUN_ON = 0.4
# A part may lack the speaker whom the whole names, so other outlets must say as much of it too.
_CORROBORATED = 0.5


class Statement(NamedTuple):
    text: str
    report: Report
    place: int
    """0 for a whole headline or a first sentence."""
    stems: set[str]
    wording: Cues
    agreement: Cues
    plain: float
    """The probability that it is a neutral statement of news which can stand alone."""

    @property
    def merit(self) -> float:
        """From 0 to 1. Being plain counts for more than telling the event and not a side of it."""
        return self.plain * probability("central", self.agreement) ** 0.5


def headlines_of(consensus: Consensus) -> Iterator[Statement]:
    """The headlines of the most typical reports, and those parts that others bear out."""
    for report in consensus.reports[:_HEADLINE_REPORTS]:
        for place, text in enumerate(filter(None, [report.title, *headline_parts(report.title)])):
            one = _judged("headline", text, place, report, consensus, {})
            if not place or _corroborated(one, consensus):
                yield one


def clauses_of(quotes: Sequence[Statement], consensus: Consensus) -> Iterator[Statement]:
    """Headlines made from the start of a sentence."""
    for quote in quotes:
        for text in opening_clauses(quote.text):
            whole = len(text) + 1 == len(quote.text)
            cues = {"<clause>": 1.0, "<cut>": not whole, "<plain sentence>": 3 * quote.plain - 2}
            cues[f"<cut from {text.partition(' ')[0]}>"] = not whole
            cues[f"<cut at {quote.text[len(text) :].split()[0][:6]}>"] = not whole
            one = _judged("headline", text, quote.place, quote.report, consensus, cues)
            if whole or _corroborated(one, consensus):
                yield one


def quotes_of(consensus: Consensus) -> list[Statement]:
    """The whole sentences at the start of the most typical reports, news before comment."""
    reports = (report for report in consensus.reports if report.lead)
    return [
        _judged("sentence", piece.text, place, report, consensus, _doubts(piece))
        for report in sorted(reports, key=lambda report: report.is_comment)[:_QUOTED_REPORTS]
        for place, piece in _quotable(report.lead)
    ]


@lru_cache(REMEMBERED)
def _quotable(lead: str) -> list[tuple[int, Piece]]:
    pieces = enumerate(islice(sentences_of(lead), _SENTENCES_PER_REPORT))
    return [(place, piece) for place, piece in pieces if _is_quotable(piece)]


def _is_quotable(piece: Piece) -> bool:
    text = piece.text
    stated = len(text.encode()) in _SENTENCE_BYTES and text[-1] not in "?？؟"
    return stated and piece.run_on < _RUN_ON and is_whole(text) and not is_furniture(text)


def _doubts(piece: Piece) -> Cues:
    return {"<run on>": 8 * piece.run_on, "<tail>": 8 * piece.tail}


def _corroborated(part: Statement, consensus: Consensus) -> bool:
    return len(consensus.echoed(part.stems)) >= _CORROBORATED * len(part.stems)


@lru_cache(REMEMBERED)
def _worded(text: str) -> tuple[set[str], Cues]:
    words = words_of(text)
    return stems_among(words), cues_of(text, words)


def _judged(
    form: Form, text: str, place: int, report: Report, consensus: Consensus, cues: Cues
) -> Statement:
    stems, own_cues = _worded(text)
    # A plain headline and a first sentence say the same.
    other = report.title_stems if form == "sentence" or cues else report.opening_stems
    restated = len(stems & other) / (min(len(stems), len(other)) or 1) if other else 0.3
    agreement = consensus.cues(stems, report) | {
        "<later>": min(place, 1),
        "<restated>": 2 * restated,
    }
    wording = own_cues | cues | agreement | {"<in comment>": 2 * report.comment}
    agreement |= {f"<{form}>": 1.0} | {
        cue: wording.get(cue, 0) for cue in ("<news>", "<opening>", "<quoted>", "<clause>")
    }
    return Statement(text, report, place, stems, wording, agreement, probability(form, wording))
