"""Searching a window of 200,000 different articles. benchmarks.growth runs it.

There are not so many real ones, so each feed item also stands in up to four other weeks of news.
Such a week keeps what all news shares: the common words, and the embedding's main directions,
which are broad subjects and languages. Its rare words, which are most names, are replaced, and the
rest of its embeddings is turned at random. So it has events of real sizes, but other ones, in the
same subjects. All articles are dated into one window, and those that search are real.
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
from scipy.stats import ortho_group

from samestory import nearest
from samestory.features import SECONDS_PER_DAY, TERM_SPACE
from samestory.limits import batched
from samestory_clusterer.pipeline.events import neighbor_query
from samestory_enricher.corpus import Corpus
from samestory_enricher.index.edge import EdgeBackend
from samestory_enricher.index.memory import MemoryBackend
from samestory_enricher.record import Record
from samestory_enricher.terms import Terms

SIZE, SEARCHES, MAIN_DIRECTIONS = 200_000, 512, 16
# A word is rare if fewer than this share of its language's texts hold it.
RARE = 0.002
HEADER = [
    *("Index", "In the window", "Adding, ms", "Searching, ms"),
    *("Recall by embedding", "By words", "Disk, MB"),
]


def processor_seconds():
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(one.cpu_times()[:2]) for one in children)


def made_up(real, size, seconds):
    """`size` records over so many seconds, of which the first are the packed `real` ones."""
    vectors = np.array([Record.unpacked(*one).embedding for one in real])
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, :-MAIN_DIRECTIONS]
    records = []
    for week in range(-(-size // len(real))):
        turn = ortho_group.rvs(axes.shape[1], random_state=week) - np.eye(axes.shape[1])
        turned = vectors + vectors @ (axes @ turn @ axes.T).astype(np.float32) if week else vectors
        for row, packed in enumerate(real[: size - len(records)]):
            record = Record.unpacked(*packed)
            features, terms = record.features, record.terms.rows.copy()
            features.publish_time.seconds = seconds * row // len(real)
            features.article_id += f"-{week}"
            features.fingerprint ^= week
            features.embedding = turned[row].astype("<f4").tobytes()
            terms["key"][terms["prior"] < RARE] ^= week * 1_000_003 % TERM_SPACE
            records.append(
                Record(features, Terms(terms[np.unique(terms["key"], return_index=True)[1]]))
            )
    return records


def until_idle():
    """Wait for what the index does in the background."""
    spent = -1
    while time.process_time() - spent > 0.01:
        spent = time.process_time()
        time.sleep(1)


def recall(found, exact, kind):
    """By scores, because any one of several equal articles will do."""
    lists = [[np.array(getattr(one, kind).scores) for one in some] for some in (found, exact)]
    kept = sum(
        min(np.count_nonzero(own >= best.min(initial=9) - 1e-5), len(best))
        for own, best in zip(*lists, strict=True)
    )
    return f"{kept / sum(map(len, lists[1])):.3f}"


def measure(backend, records, asking, query, batch):
    """Return the corpus, the neighbours, and the milliseconds of adding and of searching."""
    corpus, started = Corpus(backend), processor_seconds()
    for page in batched(sorted(records, key=lambda one: one.seconds), 500):
        corpus.add(page)
    corpus.neighbors(asking[:1], query)
    until_idle()
    added = processor_seconds()
    found = [one for page in batched(asking, batch) for one in corpus.neighbors(page, query)]
    costs = (added - started) / len(records), (processor_seconds() - added) / len(asking)
    return corpus, found, [f"{1000 * one:.2f}" for one in costs]


def rows(settings, real, size):
    query = neighbor_query(settings.graph)
    records = made_up(real, size, int(settings.graph.window_days * SECONDS_PER_DAY))
    asking = records[: len(real) : max(len(real) // SEARCHES, 1)]
    for count in len(real), size:
        corpus, found, costs = measure(MemoryBackend(), records[:count], asking, query, 256)
        with patch.object(nearest, "EXACT_ROWS", size):
            exact = corpus.neighbors(asking, query)
        kinds = "dense", "sparse"
        yield ["In memory", f"{count:,}", *costs, *(recall(found, exact, k) for k in kinds), ""]
        with tempfile.TemporaryDirectory() as folder:
            with closing(EdgeBackend(Path(folder, "index"), len(records[0].embedding))) as backend:
                _, found, costs = measure(backend, records[:count], asking, query, 20)
            disk = sum(path.stat().st_blocks for path in Path(folder).rglob("*")) // 2048
        yield ["Qdrant Edge", f"{count:,}", *costs, *(recall(found, exact, k) for k in kinds), disk]
