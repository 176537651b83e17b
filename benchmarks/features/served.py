"""One `samestory serve`: over gRPC, over HTTP, and as the page."""

import random
from collections.abc import Iterator
from functools import partial
from urllib.parse import quote

from google.protobuf.json_format import MessageToDict

from benchmarks.deployment import Deployment, serving
from benchmarks.features.page import time_page
from benchmarks.features.workload import CALLS, Timing, Workload, clock, counted, typical
from samestory.limits import batched
from samestory.rpc.encoding import to_json
from samestory.v1.corrections_pb2 import CORRECTION_KIND_MERGE
from samestory.v1.enricher_pb2 import AnalyzeArticlesRequest, StreamFeaturesRequest
from samestory.v1.events_pb2 import EVENT_ORDER_SIZE
from samestory.v1.linker_pb2 import StreamMentionsRequest
from samestory.v1.scorer_pb2 import ScorePairsRequest
from samestory.v1.scraper_pb2 import ExtractArticleRequest
from samestory.v1.topics_pb2 import TopicQuery
from samestory_app.files.articles import read_articles
from samestory_app.runtime.topic_runs import Topics
from samestory_app.web.api.operations import VARIABLE, operations


def time_server(work: Workload) -> Iterator[Timing]:
    articles = read_articles([work.file("articles", work.rows)]).articles
    size, stored = counted(len(articles), "articles"), f"{len(articles):,} stored"
    with serving(work.folder) as served:
        client, topics = served.client, Topics(served.client)
        ingest = clock(lambda: client.wait(client.ingest(articles).receipt))
        yield Timing("`IngestArticles`, until clustered", size, ingest)
        yield Timing("`ComputeTopics`, until listed", size, clock(topics.compute, TopicQuery()))
        yield from _batches(served, articles, work)
        events = [one for one in client.events(None, EVENT_ORDER_SIZE, 100) if one.article_ids[1:]]
        yield from _queries(served, articles, events, stored)
        yield from time_page(served, events, topics, stored)
        merged = clock(client.correct, CORRECTION_KIND_MERGE, [one.id for one in events[:2]])
        yield Timing("`CreateCorrection`, until in force", stored, merged)


def _batches(served: Deployment, articles, work: Workload) -> Iterator[Timing]:
    def timed(name, size, method, requests):
        requests = list(requests)
        method(requests[0])  # The first call may load a model or a library.
        return Timing(name, size, clock(list, map(method, requests)))

    some = articles[-len(work.named) :]
    size = counted(len(some), "articles")
    requests = (AnalyzeArticlesRequest(articles=batch) for batch in batched(some, 16))
    yield timed("`AnalyzeArticles`", size, served.enricher.AnalyzeArticles, requests)
    requests = (StreamMentionsRequest(articles=batch) for batch in batched(some, 16))
    yield timed(
        "`StreamMentions`", size, lambda one: list(served.linker.StreamMentions(one)), requests
    )
    request = StreamFeaturesRequest(article_ids=[article.id for article in articles])
    rows = [one for reply in served.enricher.StreamFeatures(request) for one in reply.features]
    # Each article is paired with the next ones by date.
    left = [row for row in range(len(rows)) for _ in range(20)]
    right = [(row + 1 + at % 20) % len(rows) for at, row in enumerate(left)]
    request = ScorePairsRequest(articles=rows, left=left, right=right)
    yield timed("`ScorePairs`", counted(len(left), "pairs"), served.scorer.ScorePairs, [request])
    requests = (ExtractArticleRequest(content=page.read_bytes()) for page in work.pages)
    size = counted(len(work.pages), "pages")
    yield timed("`ExtractArticle`", size, served.scraper.ExtractArticle, requests)


def _requests(articles, events) -> dict:
    """For each RPC, what makes the fields of a request about an event."""
    by_id = {one.id: one for one in articles}
    story = next(event.story_id for event in events if event.story_id)
    name = events[0].entities[0].entity.key
    return {
        "GetStatus": lambda _: {},
        "ListEvents": lambda _: {"page_size": 20},
        "ListEvents, with a word": lambda one: {
            "page_size": 20,
            "filter": {"text": max(filter(str.isalpha, one.headline.title.split()), key=len)},
        },
        "GetEvent": lambda one: {"event_id": one.id},
        "ListEventArticles": lambda one: {"event_id": one.id, "explain": True},
        "SearchEvents": lambda one: {"text": _words(one)},
        "FindArticles": lambda one: {"text": _words(one)},
        "MatchArticle": lambda one: {"article": by_id[one.article_ids[0]]},
        "ExplainPair": lambda one: {"left_id": one.article_ids[0], "right_id": one.article_ids[1]},
        "ListLeads": lambda _: {"page_size": 20},
        "GetStory": lambda _: {"story_id": story},
        "SearchStories": lambda one: {"text": _words(one)},
        "CompareCoverage": lambda _: {},
        "RankEntities": lambda _: {},
        "GetEntityVolume": lambda _: {"filter": {"entity": name}},
        "ListTopics": lambda _: {},
        "IngestArticles, 10 known ones": lambda _: {"articles": articles[:10]},
    }


def _words(event) -> str:
    return " ".join(filter(str.isalpha, event.headline.title.lower().split()))


def _queries(served: Deployment, articles, events, stored: str) -> Iterator[Timing]:
    by_name = {one.method.name: one for one in operations()}
    for label, fields in _requests(articles, events).items():
        name, comma, note = label.partition(",")
        operation = by_name[name]
        over_grpc = served.client.channel.unary_unary(
            f"/{operation.rpc}", operation.request.SerializeToString, operation.response.FromString
        )
        asked = random.Random(0).choices(events, k=CALLS)
        requests = [operation.request(**fields(event)) for event in asked]
        grpc = typical(over_grpc, requests)
        sent = list(map(partial(_over_http, served.http, operation), requests))
        http = typical(lambda one: served.http.send(one).raise_for_status(), sent)
        yield Timing(f"`{name}`{comma}{note}", stored, grpc, "over HTTP", http)


def _over_http(http, operation, request):
    fields = MessageToDict(request, preserving_proto_field_name=True)
    path = VARIABLE.sub(lambda name: quote(fields.pop(name[1]), safe=""), operation.template)
    if operation.body:
        return http.build_request(operation.verb, path, content=to_json(request))
    return http.build_request(operation.verb, path, params=fields.pop("filter", {}) | fields)
