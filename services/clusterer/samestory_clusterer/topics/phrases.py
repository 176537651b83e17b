"""The phrases that set each topic apart, and a label made of the few that cover it best."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samestory.arrays import Bools, Floats, Ints
from samestory_clusterer.topics.collection import OPENING_CHARS, Collection, codes
from samestory_clusterer.topics.headings import Headings
from samestory_clusterer.topics.vectors import grouping
from samestory_clusterer.topics.wording import Wording
from samestory_clusterer.topics.words import Word, joined, tokenize

MAX_PHRASES = 30
LABEL_PHRASES = 3
# Enough to know a topic's words, and it keeps the time in bounds for any size.
_READ_PER_TOPIC = 100
# The articles read share the first number of characters, but each gets at least the second.
_READ_CHARS, _LEAST_CHARS = 2_500_000, 800
_CANDIDATES = 60
_LABEL_CANDIDATES = 15
# A longer phrase stands in for a word if it has this share of the word's articles.
_WHOLE_NAME = 0.5
# An article that the label covers already counts this much for the next phrase.
_COVERED = 0.35
# Below 1, a label prefers phrases that many of its articles have to the most telling ones.
_BREADTH = 0.6
# Higher lists phrases that go together; lower lists more sides of the topic.
_COHESION = 8
# Words that begin with so many equal letters, such as "Demonstranten" and "Demonstration", are one.
_ROOT_CHARS = 8
# A phrase is an outlet's own if that outlet has this share of its uses, and twice its fair share.
_OWN_SHARE = 0.9


@dataclass(frozen=True)
class Keywords:
    label: str
    phrases: list[tuple[str, float]]
    """Heaviest first."""


class _Choice(NamedTuple):
    words: list[Word]
    stems: set[str]
    score: float
    holders: Ints
    """The articles that have it in any form, in any topic."""
    writers: Ints
    """Those that spell it as `words` does."""

    @property
    def pieces(self) -> set[str]:
        pieces = (piece for word in self.words for piece in word.text.casefold().split("-"))
        return {piece[:_ROOT_CHARS] for piece in pieces}


def find_keywords(
    collection: Collection, labels: Ints, headings: Headings, stop_words: Sequence[str]
) -> list[Keywords]:
    """One for each topic from 0 up."""
    read = np.concatenate(
        [np.flatnonzero(labels == one)[:_READ_PER_TOPIC] for one in np.unique(labels)]
    )
    wording = _wording(collection, read, stop_words)
    outlets = codes(collection.members[position].outlet for position in read)
    events = collection.events[read]
    # The reports of one large event say the same, and must not speak for the whole topic.
    votes = np.bincount(events)[events] ** -0.5
    keywords = []
    for topic, scored in enumerate(_scored(wording, labels[read], events, votes)):
        inside = labels[read] == topic
        fair = np.bincount(outlets[inside], minlength=outlets.max() + 1) / inside.sum()
        choices = []
        for phrase, score in scored:
            holders = wording.holders(phrase)
            words, writers = wording.spelling(phrase, inside)
            if words and not _house_style(outlets[holders], fair):
                stems = {word.stem for word in words if word.capital or not word.stop}
                choices.append(_Choice(words, stems, score, holders, writers))
        choices = _distinct(choices, inside)
        best = choices[:_LABEL_CANDIDATES]
        heading = headings.of(labels == topic, [joined(one.words) for one in best])
        label = _label(heading, best, votes * inside)
        keywords.append(Keywords(label, _cohering(choices, len(read))))
    return keywords


def _wording(collection: Collection, read: Ints, stop_words: Sequence[str]) -> Wording:
    boilerplate, texts = collection.boilerplate, []
    chars = max(_READ_CHARS // len(read), _LEAST_CHARS)
    for position, (title, text) in zip(read, collection.texts(read, OPENING_CHARS), strict=True):
        own = boilerplate.removed(text) if boilerplate.shares[position] else text
        texts.append((title, own[: max(own.find(" ", chars), 0) or None]))
    languages = [collection.members[position].language for position in read]
    return Wording(tokenize(languages, texts, stop_words), fewest_uses=2)


def _scored(
    wording: Wording, labels: Ints, events: Ints, votes: Floats
) -> Iterator[Iterable[tuple[int, float]]]:
    """For each topic, the phrases that are most common in it and rarest elsewhere, best first."""
    counts = wording.counts.tocsr()
    holds = counts.sign()
    # A phrase that is repeated, or stands in the headline, is more than a passing mention.
    stress = (holds + (counts > 1) + 2 * wording.headlines.tocsr().sign()) / 2
    topics, by_event = grouping(labels), grouping(codes(events.tolist()))
    topic_events = (topics @ by_event.T).sign()
    voters = (topics * votes).tocsr()
    held, stressed = voters @ holds, voters @ stress
    events_with = topic_events @ (by_event @ holds).sign()
    everywhere = holds.T @ votes
    for topic, (own, size) in enumerate(zip(topics @ votes, topic_events.sum(axis=1), strict=True)):
        fewest = 1 + (size > 2) + (size >= 10)
        found = np.flatnonzero(events_with[topic].toarray() >= fewest)
        here = held[topic].toarray()[found]
        elsewhere = (everywhere[found] - here + 1) / (votes.sum() - own + 100)
        surprise = np.log(here / own / elsewhere).clip(0.01)
        scores = stressed[topic].toarray()[found] ** 0.75 * surprise**1.5
        best = np.argsort(-scores, kind="stable")[:_CANDIDATES]
        yield zip(found[best].tolist(), scores[best].tolist(), strict=True)


def _house_style(outlets: Ints, fair: Floats) -> bool:
    """Whether only one outlet writes a phrase, though others have most of the topic."""
    uses = np.bincount(outlets)
    first = uses.argmax()
    return bool(uses[first] >= _OWN_SHARE * len(outlets) and fair[first] < _OWN_SHARE / 2)


def _distinct(choices: Sequence[_Choice], inside: Bools) -> list[_Choice]:
    """Complete each phrase to the name that it is mostly part of, and drop repetitions."""
    kept: list[_Choice] = []
    uses = [np.count_nonzero(inside[choice.holders]) for choice in choices]
    said: set[str] = set()
    for choice, used in zip(choices, uses, strict=True):
        if len(kept) == MAX_PHRASES or _repeats(choice.stems, said):
            continue
        longer = [
            (len(other.words), times, -place)
            for place, (other, times) in enumerate(zip(choices, uses, strict=True))
            if choice.stems <= other.stems
            and times > _WHOLE_NAME * used
            and (other is choice or not _repeats(other.stems, said))
        ]
        whole = choices[-max(longer)[2]]
        kept.append(whole._replace(score=choice.score, holders=choice.holders))
        said |= whole.stems
    return kept


def _cohering(choices: Sequence[_Choice], articles: int) -> list[tuple[str, float]]:
    """Weigh down the phrases that seldom stand in one article with the better ones."""
    if not choices:
        return []
    writers = np.zeros((len(choices), articles), np.float32)
    for row, choice in zip(writers, choices, strict=True):
        row[choice.writers] = 1
    both = writers @ writers.T / (articles + 1)
    alone, seen = both.diagonal(), both.clip(1e-9)
    together = np.where(both > 0, np.log(seen / alone / alone[:, None]) / -np.log(seen), -1)
    merits, company = np.log([choice.score for choice in choices]), np.zeros(len(choices))
    listed: list[tuple[str, float]] = []
    weight = choices[0].score
    while len(listed) < len(choices):
        best = (merits + _COHESION * company / max(len(listed), 1)).argmax()
        merits[best], weight = -np.inf, min(choices[best].score, weight)
        company += together[best]
        listed.append((joined(choices[best].words), weight))
    return listed


def _repeats(stems: set[str], said: set[str]) -> bool:
    """Also by an ending that the stemmer leaves, as in "Iran" and "Iranian"."""
    return any(
        (one.startswith(other) or other.startswith(one))
        and (one == other or min(len(one), len(other)) >= max(len(one) - 3, len(other) - 3, 4))
        for one in stems
        for other in said
        if one[:1] == other[:1]
    )


def _restates(words: Sequence[Word], heading: str) -> bool:
    return all(_repeats({word.text.casefold()}, set(heading.casefold().split())) for word in words)


def _label(heading: str, choices: Sequence[_Choice], votes: Floats) -> str:
    """Take the best phrase, and then those that say most about the articles not yet covered."""
    left = [one for one in choices if not _restates(one.words, heading)]
    open_votes = votes.copy()
    parts: list[str] = []
    while left and len(parts) < LABEL_PHRASES:
        gains = [
            one.score * open_votes[one.holders].sum() / votes[one.holders].sum() ** _BREADTH
            for one in left
        ]
        best = left.pop(int(np.argmax(gains)))
        open_votes[best.holders] *= _COVERED
        parts.append(joined(best.words))
        # "EU, EU-Kommission, EU-Gipfel" would say one thing three times.
        left = [one for one in left if not one.pieces & best.pieces]
    return ": ".join(filter(None, [heading, ", ".join(parts)]))
