"""The thread that follows the log of changes, and puts what alerts fire for into the outbox."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

import structlog
from sqlalchemy import Connection, func, select

from samestory.errors import SamestoryError
from samestory.limits import batched
from samestory.settings.alerts import AlertSettings
from samestory.v1.events_pb2 import CHANGE_KIND_MERGED, CHANGE_KIND_SPLIT
from samestory_clusterer.alerts.coverage import Coverage, of_events, of_stories, read_texts
from samestory_clusterer.alerts.prefilter import Prefilter
from samestory_clusterer.alerts.rules import Candidate, Hit, Rule
from samestory_clusterer.flow.writer import Writer
from samestory_clusterer.store import alerts as saved
from samestory_clusterer.store import outbox
from samestory_clusterer.store.alerts import alerts
from samestory_clusterer.store.database import POLL_SECONDS, Database, among
from samestory_clusterer.store.election import Lease
from samestory_clusterer.store.events import ENDINGS, last_cursor
from samestory_clusterer.store.schema import UNDATED, changes, events, stories

_PER_STEP = 200
_PAUSE_SECONDS = 2

log = structlog.get_logger()


def follow_changes(
    database: Database, writer: Writer, settings: AlertSettings, stopping: threading.Event
) -> None:
    alerter = None
    while not stopping.is_set():
        try:
            if lease := writer.lease:
                if alerter is None or alerter.lease is not lease:
                    alerter = Alerter(lease, settings)
                alerter.catch_up()
        except SamestoryError:  # The writer reports trouble with the store.
            stopping.wait(_PAUSE_SECONDS)
        except Exception:
            log.exception("checking the alerts failed")
            stopping.wait(_PAUSE_SECONDS)
        stopping.wait(POLL_SECONDS)


class Alerter:
    def __init__(self, lease: Lease, settings: AlertSettings) -> None:
        self.lease = lease
        self._settings = settings
        self._rules: dict[int, Rule] = {}
        self._prefilter = Prefilter({})
        self._versions: object = None
        with lease.read() as connection:
            self._cursor: int = connection.scalar(select(saved.progress)) or 0

    def catch_up(self) -> None:
        """Deal with all new changes in one transaction, so that a crash repeats and loses none."""
        firings: dict[int, list[Hit]] = defaultdict(list)
        with self.lease.read() as connection:
            if (last := last_cursor(connection)) <= self._cursor:
                return
            self._refresh(connection)
            more, ended = self._inherited(connection)
            for found in self._changed(connection):
                for number, hits in self._firing(connection, found, more).items():
                    firings[number] += hits
        for number, hits in firings.items():
            for one, _ in hits:
                more.setdefault(one.id, set()).add(number)
        # Going over changes that led to nothing does no harm, so they need no commit.
        if more or ended:
            with self.lease.write() as connection:
                saved.forget_fired(connection, ended)
                saved.add_fired(connection, more)
                left = select(alerts.c.number).where(among(alerts.c.number, firings))
                ordered = {
                    number: {
                        one.id: article for one, article in sorted(firings[number], key=_by_weight)
                    }
                    for number in connection.scalars(left)
                }
                outbox.enqueue(connection, ordered, self._settings.messages_per_hour)
                saved.save_progress(connection, last)
        self._cursor = last

    def _refresh(self, connection: Connection) -> None:
        # Numbers are never given twice, so these three tell of any change.
        summary = select(func.count(), func.max(alerts.c.number), func.sum(alerts.c.version))
        if (versions := connection.execute(summary).one()) == self._versions:
            return
        rules = {}
        for row in connection.execute(select(alerts).where(~alerts.c.paused)).all():
            old = self._rules.get(row.number)
            rules[row.number] = old if old and old.version == row.version else Rule(row)
        self._prefilter = Prefilter({number: one.clauses for number, one in rules.items()})
        self._rules, self._versions = rules, versions

    def _changed(self, connection: Connection) -> Iterator[list[Coverage]]:
        """Yield in batches the events and stories that changed and may have a young article."""
        young = time.time() - self._settings.max_age_hours * 3600
        changed = select(changes.c.event_id).where(changes.c.cursor > self._cursor)
        if subjects := {rule.for_stories for rule in self._rules.values()}:
            self._prefilter.forget(connection.scalars(changed))
        for for_stories in subjects:
            table, read = (stories, of_stories) if for_stories else (events, of_events)
            current = (table.c.last_seen >= young) | (table.c.last_seen == UNDATED)
            ids = connection.scalars(select(table.c.id).where(table.c.id.in_(changed), current))
            for some in batched(ids.all(), _PER_STEP):
                yield read(connection, some, young)

    def _inherited(self, connection: Connection) -> tuple[dict[str, set[int]], set[str]]:
        """Pass on through merges and splits which alerts have fired for an event or a story.

        Return what the heirs have now, and the ids that had some and are gone.
        """
        kinds = changes.c.kind.in_((CHANGE_KIND_SPLIT, *ENDINGS))
        query = select(*changes.c["kind", "event_id", "other_event_id"]).order_by(changes.c.cursor)
        rows = connection.execute(query.where(changes.c.cursor > self._cursor, kinds)).all()
        held = saved.read_fired(connection, {id_ for _, *ids in rows for id_ in ids})
        more: dict[str, set[int]] = {}
        ended = set()
        for kind, id_, other in rows:
            source, heir = (other, id_) if kind == CHANGE_KIND_SPLIT else (id_, other)
            if held.get(source) and kind in (CHANGE_KIND_SPLIT, CHANGE_KIND_MERGED):
                more[heir] = held[heir] = held[heir] | held[source]
            if kind in ENDINGS and held.get(id_):
                del held[id_]
                more.pop(id_, None)
                ended.add(id_)
        return more, ended

    def _firing(
        self, connection: Connection, found: Sequence[Coverage], inherited: dict[str, set[int]]
    ) -> dict[int, list[Hit]]:
        fired = saved.read_fired(connection, (one.id for one in found))
        likely = self._prefilter.alerts(connection, [p.id for one in found for p in one.parts])
        candidates: dict[int, list[Candidate]] = defaultdict(list)
        searched: set[str] = set()
        for one in found:
            parts = defaultdict(list)
            for part in one.parts:
                for number in likely[part.id]:
                    parts[number].append(part)
            for number in parts.keys() - fired[one.id] - inherited.get(one.id, set()):
                rule = self._rules[number]
                if rule.for_stories == bool(one.events) and rule.is_triggered(one):
                    candidates[number].append((one, parts[number]))
                    searched.update(part.id for part in parts[number] if rule.search)
        texts = read_texts(connection, searched)
        return {
            number: hits
            for number, some in candidates.items()
            if (hits := self._rules[number].firing(connection, some, texts))
        }


def _by_weight(hit: Hit) -> tuple[int, int, str]:
    one = hit.coverage
    return -len(one.outlet_numbers), -len(one.rows), one.id
