"""The cost of an article as the input and the store grow: python -m benchmarks.growth DATA_DIR

It runs on the 42,170 feed items of load/feeds-2023-10, and counts processor time, with that of
child processes and without loading the models. Analysing an article (embedding, names and terms)
depends on nothing else. So that is done and timed once, each run is handed the results, and the
time is added to the run's own. Only the stream analyses its articles itself.
"""

import argparse
import gc
import os
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

# As the commands do. NumPy reads it when it is loaded.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")

from benchmarks import window
from benchmarks.harness import print_table, read_jsonl
from benchmarks.window import processor_seconds
from samestory import nearest
from samestory.limits import batched
from samestory.logs import configure_logs
from samestory.v1.analytics_pb2 import RankEntitiesRequest
from samestory.v1.analytics_pb2_grpc import AnalyticsServiceStub
from samestory.v1.events_pb2 import EventFilter
from samestory_app.files.articles import read_articles
from samestory_app.quality.metrics import compare
from samestory_app.runtime.config import load_settings
from samestory_app.runtime.finding import find_events
from samestory_app.runtime.services import Models
from samestory_app.runtime.store import open_store
from samestory_clusterer.pipeline.cleaning import Cleaner
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.pipeline.run import INDEX_BATCH
from samestory_enricher.analysis import Analyzer
from samestory_enricher.record import Record

FIRST, STREAMED, WARM_UP, BATCH = 2000, 1000, 200, 20


def cost(count, call, *arguments):
    """Milliseconds of processor time for each of so many articles."""
    started = processor_seconds()
    call(*arguments)
    return 1000 * (processor_seconds() - started) / count


class Analyses:
    """Every article's record, and what the first and all of them took to make."""

    def __init__(self, models, articles, first):
        self.records, cleaner = {}, Cleaner()
        cleaner.learn(articles)
        analyzer = models.for_run()[0]._analyzer

        def analyze(some):
            for batch in batched(map(cleaner.clean, some), INDEX_BATCH):
                for one in analyzer.analyze(batch):
                    self.records[one.features.article_id] = one.packed()

        analyze(articles[-WARM_UP:])
        self.first = cost(first, analyze, articles[:first])
        self.all = cost(len(articles), analyze, articles[first:])
        self.all += self.first * first / len(articles)

    @contextmanager
    def replayed(self):
        def analyze(_, articles):
            return [Record.unpacked(*self.records[one.id]) for one in articles]

        with patch.object(Analyzer, "analyze", analyze):
            yield


def one_off(settings, models, articles):
    return find_events(articles, EventFinder(settings, *models.for_run())).event_of


def add(client, articles, size):
    for batch in batched(articles, size):
        client.wait(client.ingest(batch).receipt)


def in_store(settings, analyses, stored, streamed):
    """Ingest at once, and then stream. Return the two costs, and the times of some calls."""
    with tempfile.TemporaryDirectory() as folder:
        settings = settings.model_copy(update={"data_dir": Path(folder)})
        with open_store(settings, None, models=True, create=True) as client:
            with analyses.replayed():
                bulk = cost(len(stored), add, client, stored, len(stored))
            warm_up, rest = streamed[: len(streamed) // 5], streamed[len(streamed) // 5 :]
            add(client, warm_up, BATCH)
            return bulk, cost(len(rest), add, client, rest, BATCH), dict(calls(client, stored))


def calls(client, stored):
    analytics, doomed = AnalyticsServiceStub(client.channel), iter(stored)
    for name, call in {
        "List the top events": lambda: list(client.events(limit=50)),
        "List those with a word": lambda: list(client.events(EventFilter(text="court"), limit=50)),
        "Search": lambda: client.search("rocket attack on a city"),
        "Rank names": lambda: analytics.RankEntities(RankEntitiesRequest()),
        "Delete an article and its traces": lambda: client.delete([next(doomed).id]),
    }.items():
        call()
        started = time.perf_counter()
        call()
        yield name, 1000 * (time.perf_counter() - started)


def by_date(articles):
    return sorted(articles, key=lambda one: one.publish_time.seconds)


def compared(name, small, large):
    return [name, f"{small:,.2f}", f"{large:,.2f}", f"{large / small:.2f}x"]


def growth(settings, models, analyses, articles, first, streamed):
    with analyses.replayed():
        one_off(settings, models, articles[:WARM_UP])
        small = analyses.first + cost(first, one_off, settings, models, articles[:first])
        once = analyses.all + cost(len(articles), one_off, settings, models, articles)
    yield compared("Analysing alone", analyses.first, analyses.all)
    yield compared("One-off", small, once)
    # The stream is of the newest, and goes into a store of all the others, or of the first few.
    newest = by_date(articles[first:])[-streamed:]
    kept_back = {one.id for one in newest}
    stored = [one for one in articles if one.id not in kept_back]
    few, many = (in_store(settings, analyses, some, newest) for some in (stored[:first], stored))
    bulk = analyses.all + many[0]
    yield compared("Into a store", analyses.first + few[0], bulk)
    yield compared(f"A stream in batches of {BATCH} into that store", few[1], many[1])
    for name, reference in ("one-off", once), ("ingesting at once", bulk):
        yield [f"That stream against {name}", "", "", f"{many[1] / reference:.2f}x"]
    for name in few[2]:
        yield compared(f"{name}, ms of waiting", few[2][name], many[2][name])


def quality(settings, models, analyses, articles, data):
    """The labelled days are part of the feeds, and are scored as they come out of the whole run."""
    with analyses.replayed():
        found = one_off(settings, models, articles)
        with patch.object(nearest, "EXACT_ROWS", len(articles)):
            exact = one_off(settings, models, articles)
    for path in sorted(data.glob("big/*-2023-10-*.jsonl.gz")):
        truth = {row["id"]: row["event"] for row in read_jsonl(path) if row.get("event")}
        truth = {id_: truth[id_] for id_ in truth.keys() & found.keys()}
        scores = (compare(truth, {id_: one[id_] for id_ in truth}) for one in (exact, found))
        yield [path.name.split(".")[0], *(f"{one.bcubed_f1:.4f}" for one in scores)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--preset")
    parser.add_argument("--scale", type=float, default=1.0, help="0.05 for a trial")
    parser.add_argument(
        "--parts", nargs="+", choices=["growth", "window", "quality"], default=["growth", "window"]
    )
    arguments = parser.parse_args()
    configure_logs("warning")
    settings, scale = load_settings(preset=arguments.preset), arguments.scale
    articles = read_articles([arguments.data / "load" / "feeds-2023-10.jsonl.gz"]).articles
    articles, first = articles[: int(len(articles) * scale)], int(FIRST * scale)
    with closing(Models(settings)) as models:
        analyses = Analyses(models, articles, first)
        gc.freeze()  # The benchmark's own objects are not to slow the runs' collections.
        gc.set_threshold(100_000)  # As the commands do.
        if "growth" in arguments.parts:
            rows = growth(settings, models, analyses, articles, first, int(STREAMED * scale))
            sizes = f"First {first:,}", f"All {len(articles):,}"
            print_table(["Processor ms for an article", *sizes, "Ratio"], rows)
        if "quality" in arguments.parts:
            rows = quality(settings, models, analyses, articles, arguments.data)
            print_table(["B-cubed F1", "Exact search", "Shortlists"], rows)
    if "window" in arguments.parts:
        real = [analyses.records[one.id] for one in by_date(articles)]
        print_table(window.HEADER, window.rows(settings, real, int(window.SIZE * scale)))


if __name__ == "__main__":
    main()
