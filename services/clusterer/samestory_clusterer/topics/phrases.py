"""The phrases that set each topic apart."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from samestory.arrays import Bools, Floats, Ints
from samestory.v1.article_pb2 import Article
from samestory_clusterer.pipeline.cleaning import Cleaner
from samestory_clusterer.topics.collection import Collection, codes
from samestory_clusterer.topics.headings import Headings
from samestory_clusterer.topics.labels import LABEL_CANDIDATES, Choice, label
from samestory_clusterer.topics.vectors import grouping
from samestory_clusterer.topics.wording import Wording
from samestory_clusterer.topics.words import barred_by, joined, repeats, tokenize

MAX_PHRASES = 30
# Enough to know a topic's words, and it keeps the time in bounds for any size.
_READ_PER_TOPIC = 100
# The articles read share this many characters, within the bounds for each.
_READ_CHARS, _LEAST_CHARS, _MOST_CHARS = 2_500_000, 800, 3000
_CANDIDATES = 60
_NAMES = 30
# A longer phrase stands in for a word if it has this share of the word's articles.
_WHOLE_NAME = 0.5
# Higher lists phrases that go together; lower lists more sides of the topic.
_COHESION = 8
# A phrase is an outlet's own if that outlet has this share of its uses, and twice its fair share.
_OWN_SHARE = 0.9
# Fewer events may share a sentence because they quote one statement.
_FORMULA_EVENTS = 3


@dataclass(frozen=True)
class Keywords:
    label: str
    phrases: list[tuple[str, float]]
    """Heaviest first."""
    heading: str = ""
    has_subject: bool = True
    """Whether its articles fit one heading, even if that is too unsure for the label."""
    reach: float = 1
    """The largest share of the topic that one of its best phrases covers, besides one article."""


def find_keywords(
    collection: Collection, labels: Ints, headings: Headings, stop_words: Sequence[str]
) -> list[Keywords]:
    """One for each topic from 0 up."""
    read = np.concatenate(
        [np.flatnonzero(labels == one)[:_READ_PER_TOPIC] for one in np.unique(labels)]
    )
    texts = _openings(collection, read)
    languages = [collection.members[position].language for position in read]
    wording = Wording(tokenize(languages, texts, stop_words), fewest_uses=2)
    outlets = codes(collection.members[position].outlet for position in read)
    events = collection.events[read]
    # The reports of one large event say the same, and must not speak for the whole topic.
    votes = np.bincount(events)[events] ** -0.5
    insides = labels[read] == np.arange(labels.max() + 1)[:, None]
    scored = _scored(wording, labels[read], events, votes)
    chosen = [_choices(wording, *one, outlets, events) for one in zip(scored, insides, strict=True)]
    # A phrase that several topics have leads only in the one where it is commonest.
    shares = [
        (inside[one.holders].sum() / inside.sum(), topic, joined(one.words).casefold())
        for topic, (choices, inside) in enumerate(zip(chosen, insides, strict=True))
        for one in choices
    ]
    homes = {text: topic for _, topic, text in sorted(shares)}
    keywords = []
    for topic, (choices, inside) in enumerate(zip(chosen, insides, strict=True)):
        best, own = choices[:LABEL_CANDIDATES], votes * inside
        heading, has_subject = headings.of(labels == topic, [joined(one.words) for one in choices])
        names = _names(collection, read[inside], list(compress(texts, inside)), stop_words)
        borrowed = [homes[joined(one.words).casefold()] != topic for one in choices]
        phrases = _cohering(choices, borrowed, len(read))
        reach = (max((own[one.holders].sum() for one in best), default=0) - 1) / own.sum()
        keywords.append(
            Keywords(label(heading, best, own, names), phrases, heading, has_subject, reach)
        )
    return keywords


def _names(
    collection: Collection,
    positions: Ints,
    texts: Sequence[tuple[str, str]],
    stop_words: Sequence[str],
) -> dict[str, int]:
    """How many of these articles spell out each of their commonest names that a label may hold."""
    barred = barred_by(stop_words)
    counts = Counter(key for position in positions for key in collection.names[position])
    names = (collection.entities[key].name for key, _ in counts.most_common(_NAMES))
    return {
        name: sum(name in title or name in text for title, text in texts)
        for name in names
        if barred.isdisjoint(name.casefold().split())
    }


def _openings(collection: Collection, read: Ints) -> list[tuple[str, str]]:
    """Each article's headline and opening, without boilerplate."""
    chars = min(max(_READ_CHARS // len(read), _LEAST_CHARS), _MOST_CHARS)
    openings = [
        # Without the last word, which may be cut off.
        Article(title=title, text=text[: text.rfind(" ")] if len(text) == chars else text)
        for title, text in collection.texts(read, chars)
    ]
    cleaner = Cleaner()
    cleaner.learn(openings)
    return [(one.title, one.text) for one in map(cleaner.clean, openings)]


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


def _choices(
    wording: Wording,
    scored: Iterable[tuple[int, float]],
    inside: Bools,
    outlets: Ints,
    events: Ints,
) -> list[Choice]:
    fair = np.bincount(outlets[inside], minlength=outlets.max() + 1) / inside.sum()
    choices = []
    for phrase, score in scored:
        holders = wording.holders(phrase)
        words, writers = wording.spelling(phrase, inside)
        formula = len(set(events[holders].tolist())) >= _FORMULA_EVENTS and wording.is_formula(
            phrase
        )
        if words and not formula and not _house_style(outlets[holders], fair):
            stems = {word.stem for word in words if word.capital or not word.stop}
            choices.append(Choice(words, stems, score, holders, writers))
    return _distinct(choices, inside)


def _house_style(outlets: Ints, fair: Floats) -> bool:
    """Whether only one outlet writes a phrase, though others have most of the topic."""
    uses = np.bincount(outlets)
    first = uses.argmax()
    return bool(uses[first] >= _OWN_SHARE * len(outlets) and fair[first] < _OWN_SHARE / 2)


def _distinct(choices: Sequence[Choice], inside: Bools) -> list[Choice]:
    """Complete each phrase to the name that it is mostly part of, and drop repetitions."""
    kept: list[Choice] = []
    uses = [np.count_nonzero(inside[choice.holders]) for choice in choices]
    said: set[str] = set()
    for choice, used in zip(choices, uses, strict=True):
        if len(kept) == MAX_PHRASES or repeats(choice.stems, said):
            continue
        longer = [
            (len(other.words), times, -place)
            for place, (other, times) in enumerate(zip(choices, uses, strict=True))
            if choice.stems <= other.stems
            and times > _WHOLE_NAME * used
            and (other is choice or not repeats(other.stems, said))
        ]
        whole = choices[-max(longer)[2]]
        kept.append(whole._replace(score=choice.score, holders=choice.holders))
        said |= whole.stems
    return kept


def _cohering(
    choices: Sequence[Choice], borrowed: Sequence[bool], articles: int
) -> list[tuple[str, float]]:
    """Weigh down the phrases that seldom stand in one article with the better ones.

    Those that are `borrowed` from another topic come last.
    """
    if not choices:
        return []
    writers = np.zeros((len(choices), articles), np.float32)
    for row, choice in zip(writers, choices, strict=True):
        row[choice.writers] = 1
    both = writers @ writers.T / (articles + 1)
    alone, seen = both.diagonal(), both.clip(1e-9)
    together = np.where(both > 0, np.log(seen / alone / alone[:, None]) / -np.log(seen), -1)
    merits, company = np.log([choice.score for choice in choices]), np.zeros(len(choices))
    merits -= 1000 * np.array(borrowed)
    listed: list[tuple[str, float]] = []
    weight = np.inf
    while len(listed) < len(choices):
        best = int(np.argmax(merits + _COHESION * company / max(len(listed), 1)))
        merits[best], weight = -np.inf, min(choices[best].score, weight)
        company += together[best]
        listed.append((joined(choices[best].words), weight))
    return listed
