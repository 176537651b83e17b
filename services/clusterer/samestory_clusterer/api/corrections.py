"""CorrectionService."""

from collections.abc import Iterator, Sequence

from google.protobuf.timestamp_pb2 import Timestamp
from grpc import ServicerContext
from sqlalchemy import Connection, select, true

from samestory.errors import InvalidInput, NotFound
from samestory.limits import check_count, check_range, message_batches
from samestory.rpc.paging import Page
from samestory.v1 import corrections_pb2 as pb
from samestory.v1.corrections_pb2_grpc import CorrectionServiceServicer
from samestory_clusterer.api.explaining import require_clustered
from samestory_clusterer.events.constraints import Constraints, Rule
from samestory_clusterer.events.members import TITLE_CHARS, Member
from samestory_clusterer.store.articles import read_members
from samestory_clusterer.store.corrections import (
    LEAVING,
    OUTSIDE,
    STORY_KINDS,
    binding,
    read_rules,
    record,
    withdraw,
)
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.events import require_event
from samestory_clusterer.store.schema import articles, correction_articles, corrections
from samestory_clusterer.store.stories import require_story
from samestory_clusterer.store.story_corrections import about_story, record_story, speakers
from samestory_clusterer.store.titles import record_title

_SHOWN_ARTICLES = 5
_MAX_EVENTS = 100


class CorrectionServicer(CorrectionServiceServicer):
    def __init__(self, database: Database) -> None:
        self._database = database

    def CreateCorrection(
        self, request: pb.CreateCorrectionRequest, context: ServicerContext
    ) -> pb.CreateCorrectionResponse:
        check_count(request.event_ids, _MAX_EVENTS, "event_ids")
        check_count(request.story_ids, _MAX_EVENTS, "story_ids")
        check_count(request.article_ids, 1000, "article_ids")
        check_range(len(request.note), 0, 1000, "note")
        with self._database.write() as connection:
            if request.kind == pb.CORRECTION_KIND_RETITLE:
                number = _retitle(connection, request)
            elif request.kind in STORY_KINDS:
                title = _title(request) if request.kind == pb.CORRECTION_KIND_RETITLE_STORY else ""
                sides = _story_sides(connection, request)
                number = record_story(connection, request.kind, request.note, title, sides)
            else:
                number = record(connection, request.kind, request.note, _sides(connection, request))
            return pb.CreateCorrectionResponse(correction=_read(connection, number), receipt=number)

    def UndoCorrection(
        self, request: pb.UndoCorrectionRequest, context: ServicerContext
    ) -> pb.UndoCorrectionResponse:
        id_ = request.correction_id
        with self._database.write() as connection:
            if id_.isdecimal() and len(id_) < 19 and (receipt := withdraw(connection, int(id_))):
                return pb.UndoCorrectionResponse(receipt=receipt)
        raise NotFound(
            f"there is no correction {id_!r}", reason="NO_SUCH_CORRECTION", field="correction_id"
        )

    def ListCorrections(
        self, request: pb.ListCorrectionsRequest, context: ServicerContext
    ) -> pb.ListCorrectionsResponse:
        page = Page(request, 100)
        query = select(corrections.c.number).order_by(corrections.c.number.desc())
        if page.after:
            query = query.where(corrections.c.number < page.after)
        with self._database.read() as connection:
            if request.event_id:
                members = _members(connection, _current(connection, request.event_id))
                query = query.where(binding(member.number for member in members))
            if request.story_id:
                query = query.where(about_story(require_story(connection, request.story_id).id))
            numbers = connection.scalars(query.limit(page.size + 1)).all()
            found, token = page.cut(numbers, (_read(connection, n) for n in numbers), int)
        return pb.ListCorrectionsResponse(corrections=found, next_page_token=token)

    def StreamLabels(
        self, request: pb.StreamLabelsRequest, context: ServicerContext
    ) -> Iterator[pb.StreamLabelsResponse]:
        with self._database.read() as connection:
            rules = read_rules(connection, true())
        constraints = Constraints(rules)
        labels = (
            pb.PairLabel(
                left_id=one, right_id=other, same_event=same, correction_id=str(rule.number)
            )
            for rule in rules
            for one, other, same in constraints.labels(rule)
        )
        for batch in message_batches(labels, 5000):
            yield pb.StreamLabelsResponse(labels=batch)


def _current(connection: Connection, event_id: str) -> str:
    return require_event(connection, event_id, names=False).id


def _members(connection: Connection, event_id: str | None) -> list[Member]:
    return read_members(connection, articles.c.event_id == event_id)


def _title(request: pb.CreateCorrectionRequest) -> str:
    title = " ".join(request.title.replace("\0", "").split())
    _demand(0 < len(title) <= TITLE_CHARS, f"a title has 1 to {TITLE_CHARS} characters", "title")
    return title


def _retitle(connection: Connection, request: pb.CreateCorrectionRequest) -> int:
    title = _title(request)
    _demand(len(request.event_ids) == 1, "a title is for one event", "event_ids")
    members = _members(connection, _current(connection, request.event_ids[0]))
    return record_title(connection, title, request.note, members)


def _sides(connection: Connection, request: pb.CreateCorrectionRequest) -> Sequence[list[Member]]:
    """Work out which articles a correction binds, and on which side each stands."""
    if request.kind == pb.CORRECTION_KIND_MERGE:
        ids = dict.fromkeys(_current(connection, id_) for id_ in request.event_ids)
        _demand(len(ids) > 1, "a merge needs two or more different events", "event_ids")
        return [_members(connection, id_) for id_ in ids]
    named = require_clustered(connection, list(dict.fromkeys(request.article_ids)), "article_ids")
    if request.kind == pb.CORRECTION_KIND_SAME_EVENT:
        _demand(len(named) > 1, "name two or more different articles")
        return [named]
    if request.kind == pb.CORRECTION_KIND_DIFFERENT_EVENT:
        _demand(len(named) == 2, "name two different articles")
        return [named[:1], named[1:]]
    _demand(request.kind in LEAVING, "say which kind of correction it is", "kind")
    _demand(len({member.event_id for member in named}) == 1, "name articles of one event")
    numbers = {member.number for member in named}
    moving: list[Member] = []
    staying: list[Member] = []
    for member in _members(connection, named[0].event_id):
        (moving if {member.number, member.original} & numbers else staying).append(member)
    if request.kind == pb.CORRECTION_KIND_MOVE:
        _demand(len(request.event_ids) == 1, "name the one event to move them to", "event_ids")
        target = _current(connection, request.event_ids[0])
        _demand(target != named[0].event_id, "they are in that event already", "event_ids")
        return [moving, staying, _members(connection, target)]
    _demand(bool(staying), "these articles and their reprints are the whole event")
    return [moving, staying]


def _story_sides(
    connection: Connection, request: pb.CreateCorrectionRequest
) -> dict[int, list[str]]:
    """Work out which events a correction of stories binds, and on which side each stands."""
    stories = list(dict.fromkeys(require_story(connection, id_).id for id_ in request.story_ids))
    if request.kind == pb.CORRECTION_KIND_MERGE_STORIES:
        _demand(len(stories) > 1, "a merge needs two or more different stories", "story_ids")
        return {side: speakers(connection, id_) for side, id_ in enumerate(stories)}
    if request.kind == pb.CORRECTION_KIND_RETITLE_STORY:
        _demand(len(stories) == 1, "a title is for one story", "story_ids")
        return {0: speakers(connection, stories[0])}
    events = {one.id: one for one in (require_event(connection, id_) for id_ in request.event_ids)}
    _demand(bool(events), "name the events to move", "event_ids")
    sources = dict.fromkeys(one.story_id for one in events.values())
    left = [
        id_ for one in sources if one not in stories for id_ in speakers(connection, one, events)
    ]
    if request.kind == pb.CORRECTION_KIND_REMOVE_FROM_STORY:
        _demand(len(sources) == 1 and all(sources), "name events of one story", "event_ids")
        _demand(not stories, "name only the events, and no story", "story_ids")
        _demand(bool(left), "these events are the whole story", "event_ids")
        return {0: list(events), 1: left}
    _demand(len(stories) <= 1, "an event is part of one story at most", "story_ids")
    _demand(len(events) + len(stories) > 1, "name a story, or two or more events", "story_ids")
    joined = {1: speakers(connection, stories[0], events)} if stories else {}
    return {0: list(events), **joined, OUTSIDE: left}


def _demand(condition: bool, message: str, field: str = "article_ids") -> None:
    if not condition:
        raise InvalidInput(message, field=field)


def _read(connection: Connection, number: int) -> pb.Correction:
    row = connection.execute(select(corrections).where(corrections.c.number == number)).one()
    if row.title or row.kind in (*STORY_KINDS, pb.CORRECTION_KIND_MOVE):
        side = correction_articles.c.side
        tied = select(side, articles.c.id).join_from(correction_articles, articles)
        tied = tied.where(correction_articles.c.correction == number, side != OUTSIDE)
        rule = Rule(number, False, {})
        for index, id_ in connection.execute(tied.order_by(side, articles.c.seen, articles.c.id)):
            rule.sides.setdefault(index, []).append(id_)
    else:
        [rule] = read_rules(connection, corrections.c.number == number)
    ids = [id_ for side in rule.sides.values() for id_ in side]
    members = {member.id: member for member in read_members(connection, among(articles.c.id, ids))}
    shown = [side[0] for side in rule.sides.values()]
    if row.kind in (*LEAVING, pb.CORRECTION_KIND_SAME_EVENT):
        shown = rule.sides.get(0, [])
    return pb.Correction(
        id=str(number),
        kind=row.kind,
        note=row.note,
        title=row.title,
        create_time=Timestamp(seconds=row.time),
        article_count=len(ids),
        articles=[members[id_].headline() for id_ in shown[:_SHOWN_ARTICLES]],
        event_ids=[*dict.fromkeys(filter(None, (members[id_].event_id for id_ in ids)))][
            :_MAX_EVENTS
        ],
    )
