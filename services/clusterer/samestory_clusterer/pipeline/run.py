"""The whole way of an article, for a run that keeps nothing.

A live store takes the same steps in `flow/round.py`, for the articles that a change touches.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from samestory.arrays import Ints
from samestory.limits import batched
from samestory.v1.article_pb2 import Article
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.pipeline.candidates import Fetched
from samestory_clusterer.pipeline.cleaning import Cleaner
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.pipeline.stories import find_stories, nearest_events

OnProgress = Callable[[int], None]

# Sixty of the largest articles still fit into one request.
INDEX_BATCH = 60
# With three, an enricher embeds one batch and finds names in another while results are handled.
BATCHES_IN_FLIGHT = 3


@dataclass(frozen=True)
class Clustering:
    """Row `i` of each describes the `i`th article."""

    features: Sequence[ArticleFeatures]
    events: Ints
    stories: Ints
    """The same for all articles of an event. A story of one event is none."""


def cluster(
    articles: Sequence[Article],
    finder: EventFinder,
    on_progress: OnProgress = lambda _: None,
    *,
    with_stories: bool = True,
) -> Clustering:
    """Group articles into events and stories. Give them in an order set by their content."""
    # Clean the articles of boilerplate; find language, names, terms, embedding and neighbours.
    features = enrich(articles, finder, on_progress)
    # Give each article and each of its neighbours the probability that they report one event.
    edges = finder.score(features, Fetched(finder.enricher))
    # Fold reprints, find tight communities, and merge those while the group model agrees.
    events = finder.group(features, edges, changed=len(features))
    if not with_stories:
        return Clustering(features, events.labels, events.labels)
    # Merge events in the same way, with a longer reach, into stories.
    profiles = events.profiles.merged(events.labels[events.reports.originals])
    pairs = nearest_events(profiles, finder.settings.story_days)
    alone = np.arange(len(profiles))
    stories = find_stories(profiles, pairs, alone, finder.scorer.model().stories, finder.settings)
    return Clustering(features, events.labels, stories[events.labels])


def enrich(
    articles: Sequence[Article], finder: EventFinder, on_progress: OnProgress = lambda _: None
) -> list[ArticleFeatures]:
    cleaner = Cleaner()
    cleaner.learn(articles)

    def index(batch: list[Article]) -> int:
        return len(finder.enricher.index(list(map(cleaner.clean, batch))))

    with ThreadPoolExecutor(BATCHES_IN_FLIGHT) as pool:
        for count in pool.map(index, batched(articles, INDEX_BATCH)):
            on_progress(count)
    # Articles of one time search the same part of the index.
    ids = [one.id for one in sorted(articles, key=lambda one: one.publish_time.seconds)]
    found = {one.article_id: one for one in finder.enricher.features(ids, finder.query)}
    return [found[one.id] for one in articles]


def content_digest(article: Article) -> bytes:
    """Hash what the enricher reads, which leaves out the id."""
    published = str(article.publish_time.seconds) if article.HasField("publish_time") else ""
    parts = (article.title, article.description, article.text, article.outlet, article.language)
    return hashlib.sha256("\0".join((*parts, published)).encode()).digest()[:16]


def in_content_order(articles: Iterable[Article]) -> list[Article]:
    return sorted(articles, key=lambda one: (content_digest(one), one.id))
