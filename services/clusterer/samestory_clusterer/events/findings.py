"""The events of a run that keeps nothing, with the ids and descriptions of an empty store."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from samestory.plugins.summarizer import Summarizer
from samestory.v1.article_pb2 import Article
from samestory.v1.event_pb2 import Event
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.v1.stories_pb2 import Story
from samestory_clusterer.events.description import describe, summarized
from samestory_clusterer.events.importance import apply_freshness, apply_period
from samestory_clusterer.events.lineage import assign_ids
from samestory_clusterer.events.listed import listed, seen_at
from samestory_clusterer.events.members import Member
from samestory_clusterer.events.reprints import find_originals, sketch
from samestory_clusterer.events.summary import bare_title
from samestory_clusterer.pipeline.graphs import grouped
from samestory_clusterer.pipeline.run import Clustering, content_digest
from samestory_clusterer.stories.description import describe_stories


class Findings:
    """An event is described only when it is asked for, since most outputs show few."""

    def __init__(self, articles: Sequence[Article], found: Clustering) -> None:
        now = int(time.time())
        members = [
            Member(
                number=number,
                digest=content_digest(article),
                language=features.language,
                seen=seen_at(article, now),
                event_id=None,
                original=None,
                **listed(article),
            )
            for number, (article, features) in enumerate(
                zip(articles, found.features, strict=True), 1
            )
        ]
        groups = grouped(members, found.events)
        self.clustering = found
        self.articles = {article.id: article for article in articles}
        self._features = {one.article_id: one for one in found.features}
        self._members = dict(zip(assign_ids(groups, (), lambda _: set()), groups, strict=True))
        self._story_labels = dict(zip(found.events.tolist(), found.stories.tolist(), strict=True))
        self._outlines: dict[str, Event] = {}
        self.event_of = {one.id: id_ for id_, group in self._members.items() for one in group}
        """The id of each article's event, by the article's id."""
        self.sizes = {id_: len(group) for id_, group in self._members.items()}
        self.members = [one._replace(event_id=self.event_of[one.id]) for one in members]
        """In the order of the articles."""

    def largest_first(self) -> list[str]:
        return sorted(self.sizes, key=lambda id_: (self.sizes[id_], id_), reverse=True)

    def title(self, event_id: str) -> str:
        first, *others = self._members[event_id]
        if others:
            return self._outline(event_id).headline.title
        return bare_title(first, self._features[first.id]) or first.title

    def event(self, event_id: str) -> Event:
        """Its names are as its articles write them."""
        self._outlines[event_id] = event = self._describe(event_id, self._features)
        return event

    @cached_property
    def stories(self) -> dict[str, Story]:
        """The story of each event that is in one, by the event's id."""
        groups = defaultdict[int, list[str]](list)
        for label, id_ in enumerate(self._members):
            groups[self._story_labels[label]].append(id_)
        related = [list(map(self._outline, ids)) for ids in groups.values() if len(ids) > 1]
        stories = {one.id: one for one in describe_stories(related, self._members)}
        return {event.id: stories[event.story_id] for group in related for event in group}

    @cached_property
    def resolved(self) -> dict[str, ArticleFeatures]:
        """Each article's features, with its names resolved across all articles."""
        from samestory_clusterer.names.collection import with_resolved_names

        groups = [[self._features[one.id] for one in group] for group in self._members.values()]
        return {one.article_id: one for one in with_resolved_names(groups)}

    def whole_events(self) -> list[Event]:
        """Every event, largest first, with its names resolved.

        The articles count as one period, so an event's age takes nothing from its importance.
        """
        events = [self._describe(id_, self.resolved) for id_ in self.largest_first()]
        for event in events:
            apply_period(event, 1)
        return events

    def summarized(self, event: Event, summarizer: Summarizer) -> Event:
        return summarized(event, self._with_reprints(event.id), self._features, summarizer) or event

    def _outline(self, event_id: str) -> Event:
        """The event, though perhaps without its summary, which titles and stories do not need."""
        if event_id not in self._outlines:
            self._outlines[event_id] = self._describe(event_id, self._features, summary=False)
        return self._outlines[event_id]

    def _describe(
        self, event_id: str, features: dict[str, ArticleFeatures], *, summary: bool = True
    ) -> Event:
        event = describe(event_id, self._with_reprints(event_id), features, summary=summary)
        apply_freshness(event, self._newest)
        return event

    def _with_reprints(self, event_id: str) -> list[Member]:
        members = sorted(self._members[event_id], key=Member.age)
        if len(members) == 1:
            return members
        articles = (self.articles[one.id] for one in members)
        firsts = find_originals([sketch(one.title, one.text) for one in articles])
        return [
            member if first == at else member._replace(original=members[first].number)
            for at, (member, first) in enumerate(zip(members, firsts, strict=True))
        ]

    @cached_property
    def _newest(self) -> int | None:
        dates = (one.date for group in self._members.values() for one in group)
        return max((date for date in dates if date is not None), default=None)
