"""The library, in a process that has loaded its models, and reading tables beside pandas."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from unittest.mock import patch

import pandas

import samestory
from benchmarks.features.workload import Timing, Workload, clock, counted, typical
from samestory_app.files.articles import read_articles
from samestory_app.files.output import write_lines
from samestory_plugins.embedders.transformer import TransformerEmbedder
from samestory_plugins.recognizers.spacy import Spacy

READERS = {
    "csv": pandas.read_csv,
    "jsonl": partial(pandas.read_json, lines=True),
    "parquet": pandas.read_parquet,
}


def time_library(work: Workload) -> Iterator[Timing]:
    yield from _reading(work)
    size = counted(len(work.rows), "articles")
    samestory.topics(work.labelled[:50])  # Loads the models and the libraries.
    yield _beside_its_models(work.rows, size)
    yield Timing("`topics`", size, clock(samestory.topics, work.rows))
    with samestory.open(work.folder / "store") as store:
        yield Timing("`Store.add`", size, clock(store.add, work.rows))
        queries = {
            "`Store.events`, all": lambda _: store.events(),
            "`Store.articles`, all": lambda _: store.articles(),
            "`Store.search`": lambda row: store.search(row["title"]),
            "`Store.match`": store.match,
        }
        for name, query in queries.items():
            yield Timing(name, f"{len(work.rows):,} stored", typical(query, work.rows[:5]))


def _beside_its_models(rows, size: str) -> Timing:
    """What the call gives to the embedder and to spaCy is then given to them alone."""
    embed, find = TransformerEmbedder.embed, Spacy.find
    with (
        patch.object(TransformerEmbedder, "embed", autospec=True, side_effect=embed) as embedded,
        patch.object(Spacy, "find", autospec=True, side_effect=find) as found,
    ):
        whole = clock(samestory.cluster, rows)
    models = sum(clock(embed, *call.args) for call in embedded.call_args_list)
    models += sum(clock(find, *call.args) for call in found.call_args_list)
    return Timing("`cluster`", size, whole, "its models alone", models)


def _reading(work: Workload) -> Iterator[Timing]:
    feed = islice(cycle(work.feed), 100 * len(work.rows))
    rows = [row | {"id": f"a{number}", "reach": number} for number, row in enumerate(feed)]
    for name, peer in READERS.items():
        write_lines(rows, path := work.folder / f"news.{name}")
        readers = _read, partial(_read_with_pandas, peer)
        ours, theirs = (min(clock(read, path) for _ in range(2)) for read in readers)
        size = counted(len(rows), "rows")
        yield Timing(f"Reading .{name}", size, ours, "pandas, to dicts with dates", theirs)


def _read(path) -> None:
    read_articles([path])


def _read_with_pandas(read, path) -> None:
    """A frame alone is Arrow's buffers: it has no object for a row, and its dates are text."""
    frame = read(path)
    frame["published"] = pandas.to_datetime(frame["published"], format="ISO8601", utc=True)
    frame.to_dict("records")
