"""Reading the stories and lone events that some changed events may affect."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection

from samestory_clusterer.events.constraints import Rule
from samestory_clusterer.events.lineage import STORY
from samestory_clusterer.flow.story_arrivals import GROWTH, Entries
from samestory_clusterer.store.database import among
from samestory_clusterer.store.schema import story_events
from samestory_clusterer.store.stories import Entry, Sums, counts_in, read_entries, read_sums
from samestory_clusterer.store.story_corrections import corrected_events, story_rules
from samestory_clusterer.stories.placing import Node, without

# Judged against a story's sum, events join a little too readily, and only regrouping neighbouring
# stories together undoes that. It is done when they have so many times the articles they had.
JOINT_GROWTH = 1.1

_of = story_events.c


class Region:
    """A story is one node, but for its changed events, so that its size does not matter.

    It is opened into all its events only if it is to be regrouped, is corrected, or cannot do
    without them.
    """

    def __init__(
        self,
        connection: Connection,
        old: Entries,
        new: Entries,
        *,
        due: Collection[str] = (),
        near: Collection[str] = (),
        regroup: Collection[str] | None = (),
    ) -> None:
        """`old` has the events that changed or ended as they were, and `new` as they are saved.

        Those that are `due` are judged anew. `near` names lone events and stories to take in.
        `regroup` names the stories all of whose events are judged anew; with None, it is those
        that have grown enough.
        """
        self._connection, self._due, self.old = connection, due, old
        self.entries: Entries = dict(new)
        """The events that are nodes of their own."""
        self.stories: dict[str, Sums] = {}
        """Every story in the region, as it is stored."""
        self.rests: dict[str, Sums] = {}
        """Of those that are not opened, the events that are not among `entries`."""
        self.regrouped: set[str | None] = set()
        self.corrected: set[str] = set()
        """The events that start from their homes."""

        self._add_corrected()
        self._add_events(id_ for id_ in near if not id_.startswith(STORY))
        self._add_stories({id_ for id_ in near if id_.startswith(STORY)}, regroup)
        rules, story_of = story_rules(connection, self.stories, self.entries)
        self.nodes = [*map(self._event_node, self.entries.values()), *self._story_nodes()]
        self.nodes.sort(key=lambda node: node.id)
        self.rules: list[Rule] = [
            rule._replace(
                sides={key: self.nodes_of(side, story_of) for key, side in rule.sides.items()},
                outsiders=self.nodes_of(rule.outsiders, story_of),
            )
            for rule in rules
        ]

    def _add_events(self, ids: Iterable[str]) -> None:
        if wanted := set(ids) - self.entries.keys():
            self.entries |= read_entries(self._connection, among(_of.event_id, wanted))

    def _add_corrected(self) -> None:
        """Take in all that homes and rules tie to the events of a correction."""
        event_ids, seen = corrected_events(self._connection), set[str]()
        story_ids: set[str] = set()
        while event_ids or story_ids:
            wanted = among(_of.event_id, event_ids) | among(_of.story_id, story_ids)
            found = read_entries(self._connection, wanted)
            self.entries |= found
            self.corrected |= event_ids | found.keys()
            seen |= story_ids
            story_ids = {id_ for one in found.values() for id_ in (one.story_id, one.home) if id_}
            story_ids -= seen
            event_ids = story_rules(self._connection, (), found)[1].keys() - self.corrected

    def _add_stories(self, near: set[str], regroup: Collection[str] | None) -> None:
        gone = defaultdict(list)
        for old in self.old.values():
            gone[old.story_id].append(old)
        corrected = {self.entries[id_].story_id for id_ in self.corrected & self.entries.keys()}
        wanted, seen = {*gone, *near}, set[str | None]([None])
        # An event may bring back the id of its home, unless that story exists elsewhere.
        while wanted := wanted.union(*(e[1:3] for e in self.entries.values())) - seen:
            seen |= wanted
            found = read_sums(self._connection, filter(None, wanted))
            self.stories |= found
            opening = self._grown(found) if regroup is None else regroup
            for id_, sums in found.items():
                rest = sums.counts.copy()
                for old in gone[id_]:
                    rest -= counts_in(old.counts)
                profiles = [old.profile for old in gone[id_]]
                if id_ in corrected or not all([sums.profile, *profiles]):
                    continue
                if id_ in opening:
                    self.regrouped.add(id_)
                elif rest["events"] > 1:
                    self.rests[id_] = sums._replace(counts=rest)
            if opened := found.keys() - self.rests.keys():
                self.entries |= read_entries(self._connection, among(_of.story_id, opened))
        parts = {id_: [old.profile for old in gone[id_]] for id_ in self.rests if gone[id_]}
        left = without([self.rests[id_].profile for id_ in parts], list(parts.values()))
        for id_, profile in zip(parts, left, strict=True):
            self.rests[id_] = self.rests[id_]._replace(profile=profile)

    def _grown(self, stories: Mapping[str, Sums]) -> Collection[str]:
        """All, if they have grown enough together, and else those that have on their own."""
        sizes = {id_: sums.counts["articles"] for id_, sums in stories.items()}
        coming = sum(one.size for one in self.old.values() if not one.story_id)
        judged = sum(sums.judged for sums in stories.values())
        if sum(sizes.values()) + coming >= JOINT_GROWTH * judged:
            return stories.keys()
        return {id_ for id_, sums in stories.items() if sizes[id_] >= GROWTH * sums.judged}

    def _event_node(self, entry: Entry) -> Node:
        id_, story, home = entry.event_id, entry.story_id, entry.home or entry.story_id
        start: str | None = (home if id_ in self.corrected else story) or id_
        if id_ in self._due or story in self.regrouped:
            start = None
        return Node(id_, story, home, start, 1, entry.size, entry.profile)

    def _story_nodes(self) -> list[Node]:
        return [
            Node(id_, id_, id_, id_, rest.counts["events"], rest.counts["articles"], rest.profile)
            for id_, rest in self.rests.items()
        ]

    def nodes_of(self, event_ids: Iterable[str], story_of: Mapping[str, str | None]) -> list[str]:
        """The nodes that hold these events, as far as they are in the region."""
        held = (id_ if id_ in self.entries else story_of[id_] for id_ in event_ids)
        return [id_ for id_ in dict.fromkeys(held) if id_ in self.entries or id_ in self.rests]
