"""Telling comment from news."""

import re
from functools import lru_cache

from samestory.prose.cues import COMMENT_WORDS, cues_of, lead_cues
from samestory.prose.headlines import bare_headline
from samestory.prose.linear import Cues, probability
from samestory.prose.reports import REMEMBERED, Report
from samestory.words import words_of

_TONE_CHARS = 400
_FOLDERS = re.compile(r"//[^/]*/(.*)/[^/]")
_LABELS = re.compile(r"^([^:|：]{2,24})[:|：]|\s[-–|]\s([^-–|]{2,24})$")
# The outlet's own word settles it, whatever the style.
_DECLARED = 0.95


def declared_comment(title: str, url: str, section: str, outlet: str) -> bool:
    """Whether the outlet files it as comment: "/opinion/", "Kommentar: …", "Daily - Opinion"."""
    labels = [section, *map("".join, _LABELS.findall(title) + _LABELS.findall(outlet))]
    if folders := _FOLDERS.search(url):
        labels += [one for one in folders[1].split("/") if one.count("-") < 2]
    return not COMMENT_WORDS.isdisjoint(words_of(" ".join(labels)))


def comment_cues(title: str, lead: str) -> Cues:
    kinds = {cue: value for cue, value in cues_of(title, words_of(title)).items() if cue[0] == "<"}
    return kinds | lead_cues(lead[:_TONE_CHARS])


@lru_cache(REMEMBERED)
def read_report(
    id_: str, title: str, lead: str, *, outlet: str, language: str, declared: bool
) -> Report:
    """Bare the headline, and judge whether it is comment unless its outlet `declared` it so."""
    title = bare_headline(title, outlet, language)
    comment = _DECLARED if declared else probability("comment", comment_cues(title, lead))
    return Report(id_, outlet, language, title, lead, comment)
