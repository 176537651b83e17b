"""Taking articles out of the index and their events: the deleted, and those that keep failing."""

from collections.abc import Sequence

import structlog
from sqlalchemy import Connection, update

from samestory.limits import batched
from samestory.v1 import enricher_pb2, events_pb2
from samestory_clusterer.events.lineage import Change
from samestory_clusterer.flow.story_keeping import forget_articles
from samestory_clusterer.peers import Peers
from samestory_clusterer.store import articles, corrections, edges, events, queue, schema
from samestory_clusterer.store.database import among
from samestory_clusterer.store.queue import Task

log = structlog.get_logger()


def unindex(peers: Peers, ids: Sequence[str]) -> None:
    for batch in batched(ids, 10_000):
        peers.enricher.RemoveArticles(enricher_pb2.RemoveArticlesRequest(article_ids=batch))


def detach(connection: Connection, tasks: Sequence[Task]) -> tuple[set[int], set[int]]:
    """Erase the deleted articles and set the others aside, unless they were sent again.

    Return the articles that are now to be grouped anew, and those to be published anew.
    """
    table = schema.articles
    articles.lock(connection, (task.id for task in tasks))
    going = queue.still_as_read(connection, tasks)
    deleted = going & {task.number for task in tasks if task.step == queue.DELETE}
    own = articles.read_members(connection, among(table.c.number, going))
    touched = {member.event_id for member in own if member.event_id}
    # Without these articles, the corrections that they were part of may hold others differently.
    around, rules = corrections.entangled(connection, touched)
    articles.erase(connection, sorted(deleted))
    if failed := going - deleted:
        log.info("articles set aside", count=len(failed))
        queue.set_aside(connection, failed)
        edges.drop_edges(connection, failed)
        loose = update(table).where(among(table.c.number, failed))
        connection.execute(loose.values(event_id=None, home=None, original=None))
    staying = [member for member in around if member.number not in going]
    emptied = sorted(touched - {member.event_id for member in staying})
    events.publish(connection, [Change(events_pb2.CHANGE_KIND_DELETED, id_) for id_ in emptied], {})
    forget_articles(connection, touched, emptied)
    left = {member.number for member in staying if member.event_id in touched}
    return left, {member.number for member in staying if rules}
