"""A short summary of an event, from the openings of its reports."""

from collections import Counter
from collections.abc import Sequence

import regex

from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.events.members import shorten

SUMMARY_CHARS = 600
_CANDIDATES = 8
# A second opening must bring this many words that other reports share and the first lacks.
_LEAST_NEWS = 4
# It would rather miss a boundary than cut at "Sen." or "3. März".
_SENTENCE_END = regex.compile(
    r"""[.!?](?<=(?:\b\p{Ll}{3,}|\p{L}{6}|\d{4}).)["”“’»)]?(?=\s+[\p{Lu}"“„«¿]|$)|[。！？।]"""
)
# Short words are mostly grammar. Han has no spaces, so it is taken in pairs.
_WORD = regex.compile(r"\p{Han}{2}|[^\W\p{Han}]{5,}")


def summarize(reports: Sequence[ArticleFeatures]) -> str:
    """Take the opening that says most of what the reports agree on, and one that adds to it.

    `reports` come most typical first; the first with a text sets the language.
    """
    with_text = [report for report in reports if report.lead]
    reports = [one for one in with_text if one.language == with_text[0].language][:_CANDIDATES]
    openings = [_opening(report.lead) for report in reports]
    if len(openings) < 2:
        return "".join(openings)
    counts = Counter(word for one in reports for word in _words(f"{one.title} {one.lead}"))
    counts.update(_words(reports[0].title))  # It is read under this headline.
    shared = {text: {word for word in _words(text) if counts[word] > 1} for text in openings}
    first = max(shared, key=lambda text: sum(counts[w] for w in shared[text]) / (len(text) + 150))
    fitting = [text for text in shared if len(first) + len(text) < SUMMARY_CHARS]
    second = max(fitting, key=lambda text: len(shared[text] - shared[first]), default=first)
    return f"{first} {second}" if len(shared[second] - shared[first]) >= _LEAST_NEWS else first


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _opening(lead: str) -> str:
    """Take whole sentences until they say something, which is at about 100 characters."""
    text = shorten(lead, SUMMARY_CHARS * 2 // 3)
    end = _SENTENCE_END.search(text, 100) or _SENTENCE_END.search(text)
    return text[: end.end()] if end else text
