"""Why an article is in its event, and why two articles are together or apart."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, select

from samestory.errors import InvalidInput, Misconfigured
from samestory.rpc.paging import Page
from samestory.v1 import events_pb2 as pb
from samestory_clusterer.events.constraints import Constraints
from samestory_clusterer.events.members import Member
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.store.articles import read_members, require_members
from samestory_clusterer.store.corrections import binding, newest_corrections, read_rules
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.edges import edges_within
from samestory_clusterer.store.events import require_event
from samestory_clusterer.store.schema import articles, links

MAX_REPRINTS = 500


def require_clustered(connection: Connection, ids: Sequence[str], field: str) -> list[Member]:
    members = require_members(connection, ids, field)
    for member in members:
        if member.event_id is None:
            raise Misconfigured(
                f"the article {member.id!r} is not clustered yet",
                reason="NOT_CLUSTERED",
                field=field,
            )
    return members


def list_reports(
    database: Database, finder: EventFinder, request: pb.ListEventArticlesRequest
) -> pb.ListEventArticlesResponse:
    page = Page(request, 200, (int, str, str))
    with database.read() as connection:
        event = require_event(connection, request.event_id, names=False)
        members = {m.number: m for m in read_members(connection, articles.c.event_id == event.id)}
        reprints = defaultdict(list)
        for member in members.values():
            reprints[member.original if member.original in members else None].append(member)
        originals = {member.number: member for member in reprints[None]}
        rows = [m for m in originals.values() if not page.after or list(m.age()) > page.after]
        rows = rows[: page.size + 1]
        closest = _closest(connection, [member.number for member in rows], originals)
        corrected = newest_corrections(connection, (member.number for member in rows))

    comment = set(event.comment_ids)

    def reports() -> Iterator[pb.Report]:
        for member in rows:
            report = pb.Report(
                original=member.headline(),
                reprints=[copy.headline() for copy in reprints[member.number][:MAX_REPRINTS]],
                reprint_count=len(reprints[member.number]),
                correction_id=str(corrected.get(member.number, "")),
            )
            for headline in (report.original, *report.reprints):
                headline.comment = member.id in comment
            if member.number in closest:
                report.link.score, other = closest[member.number]
                report.closest.CopyFrom(originals[other].headline())
            yield report

    found, token = page.cut(rows, reports(), Member.age)
    if request.explain and (linked := [report for report in found if report.HasField("closest")]):
        pairs = [(report.original.article_id, report.closest.article_id) for report in linked]
        named = {id_ for pair in pairs for id_ in pair}
        with database.read() as connection:
            graph = edges_within(connection, {n: m.id for n, m in members.items() if m.id in named})
        for report, link in zip(linked, finder.explain(pairs, graph), strict=True):
            report.link.CopyFrom(link)
    return pb.ListEventArticlesResponse(reports=found, next_page_token=token)


def _closest(
    connection: Connection, numbers: Sequence[int], others: dict[int, Member]
) -> dict[int, tuple[float, int]]:
    best: dict[int, tuple[float, int]] = {}
    for near, far in ((links.c.low, links.c.high), (links.c.high, links.c.low)):
        query = select(near, far, links.c.score).where(among(near, numbers))
        for number, other, score in connection.execute(query):
            if other in others:
                best[number] = max((score, other), best.get(number, (0, 0)))
    return best


def explain_pair(
    database: Database, finder: EventFinder, request: pb.ExplainPairRequest
) -> pb.ExplainPairResponse:
    ids = (request.left_id, request.right_id)
    if ids[0] == ids[1]:
        raise InvalidInput("name two different articles", field="right_id")
    with database.read() as connection:
        [left] = require_clustered(connection, [request.left_id], "left_id")
        [right] = require_clustered(connection, [request.right_id], "right_id")
        event_ids = [left.event_id or "", right.event_id or ""]
        members = {m.id: m for m in read_members(connection, among(articles.c.event_id, event_ids))}
        graph = edges_within(connection, {member.number: id_ for id_, member in members.items()})
        rules = read_rules(connection, binding(member.number for member in members.values()))
    edges = list(zip(graph.left, graph.right, graph.score.tolist(), strict=True))
    response = pb.ExplainPairResponse(
        together=left.event_id == right.event_id,
        pair=finder.explain([ids], graph)[0],
        left_event_id=event_ids[0],
        right_event_id=event_ids[1],
    )
    naming_both = (
        rule for rule in rules if {*ids} <= {id_ for side in rule.sides.values() for id_ in side}
    )
    response.correction_id = next((str(rule.number) for rule in naming_both), "")
    constraints = Constraints(rules)
    own = f"They score {response.pair.score:.2f}"
    if response.together:
        path = _strongest_path(edges, *ids)
        response.path.extend(members[id_].headline() for id_ in path[:100])
        if constraints.joined(*ids):
            response.reason = f"{own}, and a correction keeps them together."
        elif (left.original or left.number) == (right.original or right.number):
            response.reason = f"{own}, and they are copies of one report."
        elif len(path) == 2:
            response.reason = f"{own}, and no chain of other articles links them more strongly."
        elif path:
            response.reason = f"{own}, and other articles of the event link them more strongly."
        else:
            response.reason = f"{own}; a correction, freezing or the algorithm joined them."
        return response
    parted = (pair for pair in constraints.apart if members.keys() >= set(pair))
    if any(members[a].event_id != members[b].event_id for a, b in parted):
        response.reason = f"{own}, and a correction keeps their events apart."
        return response
    across = [score for a, b, score in edges if members[a].event_id != members[b].event_id]
    response.reason = (
        f"{own}; the best link between their events scores {max(across):.2f}, and taken as wholes "
        "the two are too unlike."
        if across
        else f"{own}, and their events have no link: they are unlike, or far apart in time."
    )
    return response


def _strongest_path(edges: Sequence[tuple[str, str, float]], start: str, goal: str) -> list[str]:
    """Return the chain with the highest product of scores, or nothing if there is no chain."""
    near = defaultdict(list)
    for one, other, score in edges:
        near[one].append((other, score))
        near[other].append((one, score))
    heap = [(-1.0, [start])]
    done = set()
    while heap:
        strength, path = heapq.heappop(heap)
        if path[-1] == goal:
            return path
        if path[-1] not in done:
            done.add(path[-1])
            for other, score in near[path[-1]]:
                if other not in done:
                    heapq.heappush(heap, (strength * score, [*path, other]))
    return []
