"""Describing an event by its articles: headline, summary, angles, entities and timeline."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy

import numpy as np

from samestory.arrays import Floats
from samestory.plugins.summarizer import QUOTES, Summarizer, run_summarizer
from samestory.prose.consensus import Consensus
from samestory.prose.quoting import quote_summary
from samestory.prose.reports import Report
from samestory.prose.statements import quotes_of
from samestory.v1.entity_pb2 import ENTITY_TYPE_PLACE, Entity
from samestory.v1.event_pb2 import Event, Headline, Tally
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.events.importance import voice, weigh
from samestory_clusterer.events.members import Member
from samestory_clusterer.events.summary import report_of, set_summary
from samestory_clusterer.events.titles import choose_title

MAX_READ = 200
MAX_SUMMARIZED = 20
MAX_ANGLES = 8
MAX_OUTLET_HEADLINES = 12
MAX_ENTITIES = 10
MAX_TIMELINE = 12
MAX_TALLIES = 200
MAX_ARTICLE_IDS = 1000
# Two reports whose embeddings are closer than this take the same angle.
_SAME_ANGLE = 0.86
_ALONE = np.ones((1, 1), np.float32)
_ENTITIES_PER_REPORT = 12
_HOUR = 3600


def reports_to_read(members: Sequence[Member]) -> list[Member]:
    """Choose the reports whose features `describe` needs, evenly over a very large event."""
    reports = [member for member in members if member.original is None]
    return reports[:: -(-len(reports) // MAX_READ)]


def tally(names: Iterable[str], most: int) -> list[Tally]:
    counts = Counter(filter(None, names)).most_common(most)
    return [Tally(name=name, count=count) for name, count in counts]


def describe(
    event_id: str,
    members: Sequence[Member],
    features: Mapping[str, ArticleFeatures],
    *,
    summary: bool = True,
) -> Event:
    """`members` come oldest first, with their reprints marked."""
    read = reports_to_read(members)
    typical, cosines = _rank(read, features)
    reports = [report_of(read[index], features[read[index].id]) for index in typical]
    consensus = Consensus(reports)
    # One of several reports' sentences may make the title.
    quotes = quotes_of(consensus) if summary or len(reports) > 1 else []
    title = choose_title(consensus, quotes, [m.id for m in read if m.date is not None])

    # The title's report leads, then news, comment and reprints, so that headlines differ.
    place = {
        one.id: (one is not title.report, one.is_comment, at) for at, one in enumerate(reports)
    }
    ranked = sorted(members, key=lambda member: place.get(member.id, (True, True, len(read))))
    comment = {read[at].number for at, one in zip(typical, reports, strict=True) if one.is_comment}
    comment_ids = {m.id for m in members if (m.original or m.number) in comment}

    def headline(member: Member) -> Headline:
        shown = member.headline()
        shown.comment = member.id in comment_ids
        return shown

    dates = [date for member in members if (date := member.date) is not None]
    event = Event(
        id=event_id,
        headline=headline(ranked[0]),
        article_count=len(members),
        report_count=sum(member.original is None for member in members),
        outlet_count=len({member.outlet for member in members} - {""}),
        outlets=tally((member.outlet for member in members), MAX_TALLIES),
        languages=tally((member.language for member in members), MAX_TALLIES),
        angles=map(headline, _angles(ranked[: len(read)], read, cosines)),
        outlet_headlines=map(headline, _one_per_outlet(ranked)),
        importance=weigh(members, max(dates, default=0)),
        article_ids=[member.id for member in members[:MAX_ARTICLE_IDS]],
        comment_ids=[member.id for member in members if member.id in comment_ids][:MAX_ARTICLE_IDS],
    )
    event.headline.title = title.text or event.headline.title
    if summary:
        in_language = [one for one in quotes if one.report.language == title.report.language]
        quoted = quote_summary(title.text, in_language, consensus)
        quoted = quoted or quote_summary(title.text, quotes, consensus)
        cited = {id_ for sentence in quoted for id_ in sentence.sources}
        set_summary(event, quoted, {m.id: headline(m) for m in read if m.id in cited}, QUOTES)
    _add_entities(event, [features[report.id] for report in reports])
    if dates:
        event.first_seen_time.seconds, event.last_seen_time.seconds = min(dates), max(dates)
        _add_timeline(event, ranked, headline)
    return event


def summarized(
    event: Event,
    members: Sequence[Member],
    features: Mapping[str, ArticleFeatures],
    summarizer: Summarizer,
) -> Event | None:
    """Return a described event with a plugin's summary, or None if that has none to give."""
    read = reports_to_read(members)
    reports = typical_reports(read, features)
    reports = sorted(reports, key=lambda report: report.is_comment)[:MAX_SUMMARIZED]
    if len(reports) < 2 or not (
        sentences := run_summarizer(summarizer, event.headline.title, reports)
    ):
        return None
    headlines = {member.id: member.headline() for member in read}
    for report in reports:
        headlines[report.id].comment = report.is_comment
    rewritten = deepcopy(event)
    set_summary(rewritten, sentences, headlines, summarizer.name)
    return rewritten


def typical_reports(
    read: Sequence[Member], features: Mapping[str, ArticleFeatures]
) -> list[Report]:
    """The reports, most typical first."""
    return [report_of(read[at], features[read[at].id]) for at in _rank(read, features)[0]]


def _rank(
    reports: Sequence[Member], features: Mapping[str, ArticleFeatures]
) -> tuple[list[int], Floats]:
    """Return the places of the reports, most typical first, and the cosines between them."""
    if len(reports) == 1:
        return [0], _ALONE
    data = b"".join(features[member.id].embedding for member in reports)
    vectors = np.frombuffer(data, "<f4").reshape(len(reports), -1)
    cosines = vectors @ vectors.T
    # Rounded so that of two reports, which are equally typical, the older one leads.
    return np.argsort(-cosines.mean(axis=1).round(4), kind="stable").tolist(), cosines


def _angles(ranked: Sequence[Member], read: Sequence[Member], cosines: Floats) -> list[Member]:
    """Those of the ranked reports that are unlike all before them. `cosines` follow `read`."""
    row = {member.id: index for index, member in enumerate(read)}
    angles: list[Member] = []
    covered = np.zeros(len(read), bool)
    for member in ranked:
        if not covered[row[member.id]] and len(angles) < MAX_ANGLES:
            angles.append(member)
            covered |= cosines[row[member.id]] >= _SAME_ANGLE
    return angles


def _one_per_outlet(ranked: Sequence[Member]) -> list[Member]:
    best: dict[str | int, Member] = {}
    for member in ranked:
        best.setdefault(voice(member), member)
    titles: dict[str, Member] = {}
    for member in best.values():
        titles.setdefault(member.title, member)
    repeats = [member for member in best.values() if titles[member.title] is not member]
    return [*titles.values(), *repeats][:MAX_OUTLET_HEADLINES]


def _add_entities(event: Event, reports: Sequence[ArticleFeatures]) -> None:
    weights: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    named: dict[str, Entity] = {}
    for report in reports:
        for item in report.entities[:_ENTITIES_PER_REPORT]:
            key = item.entity.key
            named.setdefault(key, item.entity)
            weights[key] += 2 if item.prominent else 1
            counts[key] += 1
    # Among many reports, a name that only one has is an aside or a photo credit.
    least = 2 if len(reports) > 3 else 1
    ranked = [key for key, _ in weights.most_common() if counts[key] >= least]
    for key in ranked[:MAX_ENTITIES]:
        event.entities.add(
            entity=named[key], count=counts[key], prominent=weights[key] > counts[key]
        )
    if place := next((named[key] for key in ranked if named[key].type == ENTITY_TYPE_PLACE), None):
        event.place.CopyFrom(place)


def _add_timeline(
    event: Event, ranked: Sequence[Member], headline: Callable[[Member], Headline]
) -> None:
    """Cut the event's time into equal stretches of whole hours, each under its best report."""
    first = event.first_seen_time.seconds
    step = ((event.last_seen_time.seconds - first) // (MAX_TIMELINE * _HOUR) + 1) * _HOUR
    stretches: dict[int, list[tuple[int, Member]]] = {}
    for member in ranked:
        if (date := member.date) is not None:
            stretches.setdefault((date - first) // step, []).append((date, member))
    for _, dated in sorted(stretches.items()):
        entry = event.timeline.add(headline=headline(dated[0][1]), article_count=len(dated))
        entry.start_time.seconds = min(date for date, _ in dated)
