"""The views as static files that open with no server."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from samestory.client import Client
from samestory.errors import InvalidInput, SamestoryError
from samestory.v1.event_pb2 import Event
from samestory.v1.events_pb2 import EventFilter
from samestory_app.runtime.topic_runs import Topics, query_of
from samestory_app.terminal import err, one_line, progress
from samestory_app.web.links import REPORT_FOLDER, ReportLinks, report_file
from samestory_app.web.rendering import STATIC, View, render
from samestory_app.web.selection import Comparison, Selection
from samestory_app.web.spreadsheet import events_csv
from samestory_app.web.views import coverage, entities, events, status, stories, topics
from samestory_clusterer.stories.description import leads_among

_INDEX = report_file("now")
_TABLE = report_file("events.csv")
_MAX_ENTITIES = 200


def check_folder(folder: Path) -> None:
    """Refuse, before any work is done, a folder where the report would replace other files."""
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"cannot write a report to {folder}: it is no folder")
    index = folder / _INDEX
    if index.exists() and f'href="{REPORT_FOLDER}/'.encode() not in index.read_bytes():
        raise InvalidInput(f"{index} is not from a report; choose another folder")


def write_report(
    client: Client,
    folder: Path,
    limit: int,
    with_topics: bool,
    where: EventFilter | None = None,
    totals: Sequence[str] = (),
) -> tuple[int, bool]:
    """Write `index.html` and one folder beside it. Return how many events they show, and whether
    more pass the filter.

    An earlier report stays until this one is whole.
    """
    where = where or EventFilter()
    shown = list(client.events(where, limit=limit + 1, totals=totals))
    shown, cut = shown[:limit], len(shown) > limit
    found = _topics(client, where) if with_topics and shown else Topics(client)
    views = _views(client, where, events.Results(shown, cut=cut), found)
    files = {*views, _TABLE}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".samestory-") as name, progress() as bars:
        draft = Path(name)
        (draft / REPORT_FOLDER).mkdir()
        for asset in STATIC.iterdir():
            shutil.copyfile(asset, draft / REPORT_FOLDER / asset.name)
        (draft / _TABLE).write_bytes(events_csv(shown, totals))
        for file, view in bars.track(views.items(), description="Writing"):
            (draft / file).write_text(render(view(), ReportLinks(files, file)), "utf-8")
        if (folder / REPORT_FOLDER).exists():
            shutil.rmtree(folder / REPORT_FOLDER)
        for made in (REPORT_FOLDER, _INDEX):
            (draft / made).replace(folder / made)
    return len(shown), cut


def _topics(client: Client, where: EventFilter) -> Topics:
    """The store's topics, or new ones for a filter. A report is worth having without any."""
    found = topics.listed(client)
    if not found.run.id or (where.ListFields() and found.run.query != query_of(where, 0)):
        found = Topics(client)
        try:
            found.compute(query_of(where, 0))
        except SamestoryError as error:
            err.print(one_line(f"samestory: the report has no topics: {error}"))
    return found


def _headlines(client: Client, event: Event) -> list[str]:
    reports = client.reports(event.id) if event.article_count > 1 else ()
    shown = (event.headline, *event.angles, *event.outlet_headlines)
    every = (one for report in reports for one in (report.original, *report.reprints))
    return list(dict.fromkeys(one.title for one in (*shown, *every)))


def _views(
    client: Client, where: EventFilter, listed: events.Results, found: Topics
) -> dict[str, Callable[[], View]]:
    shown, by_id = listed.events, {event.id: event for event in listed.events}
    headlines = {event.id: _headlines(client, event) for event in shown}
    told = {id_: client.story(id_) for id_ in {event.story_id for event in shown} - {""}}
    leads = leads_among(shown, {one.id: told[one.story_id] for one in shown if one.story_id})
    cards = {lead.event.id: lead for lead in leads}
    folded = [event for event in shown if event.id not in cards]
    # Under a filter, a story's own importance would count events that do not pass.
    ordered = shown if where.ListFields() else [*(lead.event for lead in leads), *folded]
    front = replace(listed, events=ordered, leads=cards)
    now = partial(events.now, client, headlines=headlines)
    views: dict[str, Callable[[], View]] = {
        _INDEX: partial(now, Selection(), front),
        report_file("now", flat=True): partial(now, Selection(flat=True), listed),
        report_file("coverage"): partial(coverage.coverage, client, Comparison(), where),
        report_file("entities"): partial(entities.entities, client, Selection(), where),
    }
    if not where.ListFields():  # It tells of the whole store.
        views[report_file("status")] = partial(status.status, client, {})
    for event in shown:
        views[report_file("event", id=event.id)] = partial(
            events.event, client, event, whole=True, story=told.get(event.story_id)
        )
    for id_, story in told.items():
        views[report_file("story", id=id_)] = partial(stories.story, client, story, whole=True)
    named: Counter[str] = Counter()
    for event in shown:
        named.update({item.entity.key: item.count for item in event.entities})
    for key, _ in named.most_common(_MAX_ENTITIES):
        views[report_file("entity", key=key)] = partial(
            entities.reported_entity, client, key, where, by_id
        )
    if run := found.run.id:
        file = report_file("topics")
        placed = islice(found.articles(), topics.MAP_POINTS)
        points = topics.map_points(placed, ReportLinks(views, file).to)
        views[file] = partial(topics.topics, client, found, points)
        for one in found.topics:
            views[report_file("topic", run=run, number=one.id)] = partial(
                topics.topic, client, found, one.id, whole=True
            )
    return views
