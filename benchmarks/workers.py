"""Workers, and a correction during a backlog: python -m benchmarks.workers DATA_DIR

A worker is a process with a clusterer and a scorer, on one core. PostgreSQL and the one enricher
share the workers' cores. The backlog is served by a single process on SQLite. Linux only.
"""

import argparse
import json
import os
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median_low

import numpy as np

from benchmarks.deployment import Deployment, free_address, serving
from benchmarks.harness import SAMESTORY, print_table
from samestory.limits import batched
from samestory.logs import configure_logs
from samestory.v1 import corrections_pb2, events_pb2
from samestory.v1.ingest_pb2 import GetArticleRequest
from samestory_app.files.articles import read_articles
from samestory_app.quality.metrics import compare
from samestory_app.runtime.launcher import PIPELINE
from samestory_app.runtime.oneoff import events_by_article
from tests.postgresql import running_postgresql

SETS = ("big/en-2023-10-04", "big/en-2023-10-07", "big/pl-2023-10-16", "events/en-2019-10")
WARM_UP, BULK, STREAM, BATCH, BACKLOG = 160, 6000, 400, 20, 20_000
# Single runs differ by a tenth, which is too much for a ratio of two.
RUNS = 3
_PAUSE_SECONDS = 2


def read_labelled(data, scale):
    articles, truth = [], {}
    for name in SETS:
        file = read_articles([data / f"{name}.jsonl.gz"])
        for article in by_date(file.articles)[: int(len(file.articles) * scale)]:
            label, article.id = file.labels.get(article.id), f"{name}/{article.id}"
            articles.append(article)
            if label is not None:
                truth[article.id] = f"{name}/{label}"
    return articles, truth


def by_date(articles):
    return sorted(articles, key=lambda article: article.publish_time.seconds)


@contextmanager
def on_cores(cores):
    """Processes that start within the block stay on these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def crew(size, warm_up):
    """Yield so many workers, each a deployment of its own, on a new store."""
    cores = sorted(os.sched_getaffinity(0))[:size]
    with ExitStack() as stack:
        stack.enter_context(on_cores(cores))
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        url = stack.enter_context(running_postgresql(programs, free_address()))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shared = Deployment(folder)
        stack.callback(shared.kill)
        shared.start("enricher")
        workers = []
        for core in cores:
            (own := folder / str(core)).mkdir()
            worker = Deployment(
                own,
                f"clusterer.database_url={url}/postgres",
                f"enricher.address={shared.settings.enricher.listen}",
            )
            worker.figures = own / "figures.json"
            stack.callback(worker.kill)
            counting = (sys.executable, "-m", "benchmarks.serial_time", worker.figures)
            with on_cores([core]):
                worker.start("clusterer", "scorer", program=counting if size == 1 else [SAMESTORY])
            workers.append(worker)
        # The worker that takes a batch in is the first to hear of it.
        for worker, batch in zip(cycle(workers), batched(warm_up, BATCH)):
            worker.client.wait(worker.client.ingest(batch).receipt)
        yield workers


def serial_seconds(worker):
    worker.figures.unlink(missing_ok=True)
    worker.processes["clusterer"].send_signal(signal.SIGUSR1)
    while not worker.figures.exists():
        time.sleep(0.05)
    return Counter(json.loads(worker.figures.read_text()))


def ingest(client, articles, truth, on_progress=lambda _: None):
    """Return the seconds that it took, the quality, and how many are in no event or in two."""
    started = time.perf_counter()
    client.wait(client.ingest(articles).receipt, on_progress)
    seconds = time.perf_counter() - started
    placed = Counter(id_ for event in client.events() for id_ in event.article_ids)
    scores = compare(truth, events_by_article(client))
    quality = f"{scores.bcubed_f1:.4f} / {scores.pairwise_f1:.3f}"
    return seconds, quality, sum(placed[article.id] != 1 for article in articles)


def scale_out(articles, truth, warm_up, stream):
    alone, shared = [], []
    for _ in range(RUNS):
        with crew(2, warm_up) as workers:
            shared.append(ingest(workers[0].client, articles, truth))
        with crew(1, warm_up) as [worker]:
            counts = [serial_seconds(worker)]
            alone.append(ingest(worker.client, articles, truth))
            counts.append(serial_seconds(worker))
            for batch in batched(stream if len(alone) == RUNS else (), BATCH):
                worker.client.wait(worker.client.ingest(batch).receipt)
            counts.append(serial_seconds(worker))
    runs = {"One worker": median_low(alone), "Two workers": median_low(shared)}
    with crew(2, warm_up) as (elected, other):

        def kill(backlog):
            if elected.processes and backlog.unenriched_count < len(articles) / 2:
                elected.kill()

        runs["Two, of which one is killed"] = ingest(other.client, articles, truth, kill)
    one = runs["One worker"][0]
    print_table(
        [f"{len(articles):,} articles", "Seconds", "Speed", "B-cubed / pairwise F1", "Lost"],
        ([name, f"{s:.1f}", f"{one / s:.2f}x", *rest] for name, (s, *rest) in runs.items()),
    )
    costs = (counts[1] - counts[0], len(articles)), (counts[2] - counts[1], len(stream))
    rows = [[name, *(1000 * spent[name] / n for spent, n in costs)] for name in counts[2]]
    rows.append(["in all", *(1000 * spent.total() / n for spent, n in costs)])
    print()
    print_table(
        ["Serial processor time (ms an article)", "At once", f"In batches of {BATCH}"],
        ([name, *(f"{one:.2f}" for one in rest)] for name, *rest in rows),
    )


def during_backlog(stored, backlog, fresh):
    """Merge two events and send one article every few seconds, for as long as the backlog lasts."""
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), PIPELINE) as served:
        client, waits = served.client, {"A correction": [], "A fresh article": []}
        client.wait(client.ingest(stored).receipt)
        pairs = batched((e.id for e in client.events(order=events_pb2.EVENT_ORDER_SIZE)), 2)
        pairs = [(client.event(one).article_ids[0], other) for one, other in list(pairs)[:-1]]
        started, ended = time.perf_counter(), []
        receipt = client.ingest(backlog).receipt
        waiting = threading.Thread(
            target=lambda: ended.append((client.wait(receipt), time.perf_counter()))
        )
        waiting.start()

        def event_of(article_id):
            request = GetArticleRequest(article_id=article_id)
            return client.ingest_service.GetArticle(request).article.event_id

        for (article_id, event_id), article in zip(pairs, fresh, strict=False):
            both = [article_id, client.event(event_id).article_ids[0]]
            asked = time.perf_counter()
            client.correct(corrections_pb2.CORRECTION_KIND_SAME_EVENT, both)
            waits["A correction"].append(time.perf_counter() - asked)
            assert len(set(map(event_of, both))) == 1
            asked = time.perf_counter()
            client.wait(client.ingest([article]).receipt, skip_backlog=True)
            waits["A fresh article"].append(time.perf_counter() - asked)
            assert event_of(article.id)
            waiting.join(_PAUSE_SECONDS)
            if ended:
                break
        waiting.join()
        seconds = ended[0][1] - started
    print(f"A backlog of {len(backlog):,} took {seconds:.0f} s.\n")
    print_table(
        ["Takes effect in", "Tries", "Median (s)", "Longest (s)", "Longest, of the backlog's time"],
        (
            [name, len(w), f"{np.median(w):.2f}", f"{max(w):.2f}", f"1/{seconds / max(w):.0f}"]
            for name, w in waits.items()
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="0.1 for a trial")
    parser.add_argument("--only", choices=["workers", "backlog"])
    arguments = parser.parse_args()
    configure_logs("warning")
    feed = by_date(read_articles([arguments.data / "load" / "feeds-2023-10.jsonl.gz"]).articles)
    if arguments.only != "backlog":
        articles, truth = read_labelled(arguments.data, arguments.scale)
        # The feed goes on where the labelled day with the largest events ends.
        day = max(one.publish_time.seconds for one in articles if one.id.startswith(SETS[1]))
        later = [one for one in feed if one.publish_time.seconds > day]
        stream, unlabelled = (
            int(STREAM * arguments.scale),
            int(BULK * arguments.scale) - len(articles),
        )
        articles += later[:unlabelled]
        scale_out(articles, truth, feed[:WARM_UP], later[unlabelled : unlabelled + stream])
        print()
    if arguments.only != "workers":
        stored, size = int(1000 * arguments.scale), int(BACKLOG * arguments.scale)
        feed = feed[-(stored + size + 500) :]
        during_backlog(feed[:stored], feed[stored : stored + size], feed[stored + size :])


if __name__ == "__main__":
    main()
