"""Stories from a stream against those of a one-off run: python -m benchmarks.story_stream DATA_DIR

The shipped model was fitted on one-off runs of these sets, which flatters those, so give --models.
With --feeds, unlabelled feed items are streamed instead, and the largest stories are listed.
"""

import argparse
import gzip
import json
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from benchmarks.folds import FOLDS
from benchmarks.harness import print_table
from benchmarks.stream import BATCH, read_dated
from samestory.limits import batched
from samestory.logs import configure_logs
from samestory.v1 import events_pb2
from samestory_app.files.articles import ArticleFile, read_articles
from samestory_app.quality.metrics import compare
from samestory_app.runtime.config import load_settings
from samestory_app.runtime.oneoff import clustered
from samestory_clusterer.store.events import ENDINGS

SETS = (
    *("en-2019-10", "en-2020-03", "de-2024-03-01", "de-2025-03-01"),
    *("en-2023-10-04", "en-2023-10-07", "pl-2023-10-16"),
)
FEED_BATCH = 100
LARGEST = 10


def read_labelled(data, name):
    """An event outside any story counts as a story of its own."""
    path = next(data.glob(f"*/{name}.jsonl.gz"))
    file = read_dated(data, name) if path.parent.name == "events" else read_articles([path])
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if row.get("event")]
    return file, {row["id"]: row.get("story") or f"event {row['event']}" for row in rows}


def stories_by_article(client):
    return {one.article.id: one.story_id or one.event_id for one in client.articles()}


def stream(client, articles, size, after_batch=lambda batch: None):
    """Feed the articles by date while a watcher mirrors the stories, and check what it saw."""
    mirror, kinds, cursor = {}, Counter(), 0
    for batch in batched(sorted(articles, key=lambda one: one.publish_time.seconds), size):
        client.wait(client.ingest(batch).receipt)
        for change in client.watch_stories(cursor, follow=False):
            cursor = change.cursor
            kinds[change.kind] += 1
            if change.kind in ENDINGS:
                mirror.pop(change.story_id, None)
            elif change.HasField("story"):
                mirror[change.story_id] = change.story.title, change.story.article_count
        after_batch(batch)
    listed = {one.id: (one.title, one.article_count) for one in client.stories()}
    logged = (events_pb2.CHANGE_KIND_MERGED, events_pb2.CHANGE_KIND_SPLIT)
    return [*(kinds[kind] for kind in logged), "yes" if mirror == listed else "NO"]


def rows(data, names, models):
    scores = []
    for name in names:
        fold = next(number for number, its in enumerate(FOLDS) if name in its)
        settings = load_settings(
            assignments=[f"scorer.model={models}/fold-{fold}.json"] if models else []
        )
        file, truth = read_labelled(data, name)
        with clustered(settings, file) as (client, _):
            once = compare(truth, stories_by_article(client))
        with clustered(settings, ArticleFile()) as (client, _):
            checks = stream(client, file.articles, BATCH)
            live = compare(truth, stories_by_article(client))
        scores.append([once.bcubed_f1, live.bcubed_f1, once.pairwise_f1, live.pairwise_f1])
        yield [name, *(f"{score:.3f}" for score in scores[-1]), *checks]
    yield ["Mean", *(f"{mean(column):.3f}" for column in zip(*scores, strict=True)), "", "", ""]


def follow_feeds(data, first, count):
    """List the largest stories, with the id that most of each one's articles had, day by day."""
    articles = read_articles(sorted(data.glob("load/feeds-2023-10*"))).articles
    articles = sorted(articles, key=lambda one: one.publish_time.seconds)[first:][:count]
    days = {}
    with clustered(load_settings(), ArticleFile()) as (client, _):

        def note_day(batch):
            day = datetime.fromtimestamp(batch[-1].publish_time.seconds, UTC).date()
            if day not in days:
                days[day] = {one.article.id: one.story_id for one in client.articles()}

        checks = stream(client, articles, FEED_BATCH, note_day)
        print("Merges, splits, Watch = List:", *checks)
        members = defaultdict(list)
        for id_, story in stories_by_article(client).items():
            members[story].append(id_)
        for story in client.stories(order=events_pb2.EVENT_ORDER_SIZE, limit=LARGEST):
            print(f"\n{story.title}: {story.article_count} articles, {story.event_count} events")
            held = (Counter(filter(None, map(day.get, members[story.id]))) for day in days.values())
            ids = [votes.most_common(1)[0][0] for votes in held if votes]
            print("  Ids by day:", *("same" if id_ == story.id else id_ for id_ in ids))
            where = events_pb2.EventFilter(story=story.id)
            events = list(client.events(where, events_pb2.EVENT_ORDER_SIZE))
            # The small events tell a catch-all, so some of every size are shown.
            for event in events[:4] + events[4 :: max(len(events) // 8, 1)]:
                print(f"  {event.article_count:4}  {event.headline.title[:110]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--models", type=Path, help="the folder of `quality --keep`")
    parser.add_argument("--feeds", action="store_true")
    parser.add_argument("--first", type=int, default=0, help="feed items to skip")
    parser.add_argument("--count", type=int, help="feed items to stream; all by default")
    arguments = parser.parse_args()
    configure_logs("warning")
    if arguments.feeds:
        follow_feeds(arguments.data, arguments.first, arguments.count)
        return
    header = ["Set", "B-cubed one-off", "Streamed", "Pairwise one-off", "Streamed"]
    found = rows(arguments.data, arguments.sets, arguments.models)
    print_table([*header, "Merges", "Splits", "Watch = List"], found)


if __name__ == "__main__":
    main()
