"""Asking the linker for the names in a file's articles."""

import tempfile
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

from samestory.cores import CORES
from samestory.limits import message_batches
from samestory.rpc.client import connect
from samestory.rpc.server import serve
from samestory.settings import Settings
from samestory.v1.article_pb2 import Article
from samestory.v1.entity_pb2 import Entity, EntityType
from samestory.v1.linker_pb2 import StreamMentionsRequest
from samestory.v1.linker_pb2_grpc import LinkerServiceStub
from samestory_app.files.rows import given_id
from samestory_app.terminal import progress

_ARTICLES_PER_CALL = 8
# spaCy reads so much in the time that it takes to start, and each of its processes holds 200 MB.
_CHARS_PER_LINKER, _MAX_LINKERS = 150_000, 4


@contextmanager
def private_linker(settings: Settings) -> Iterator[Settings]:
    """Serve the enricher's linker alone, which needs no embedding model and no index."""
    with tempfile.TemporaryDirectory(prefix="samestory-") as folder:
        settings = settings.changed("enricher", listen=f"unix:{Path(folder, 'linker')}", address="")
        with serve("enricher", _open_linker, settings):
            yield settings


@contextmanager
def linker(settings: Settings) -> Iterator[LinkerServiceStub]:
    with private_linker(settings) as private, connect(private, "enricher") as channel:
        yield LinkerServiceStub(channel)


@contextmanager
def _open_linker(settings: Settings, draining: threading.Event) -> Iterator[list[object]]:
    from samestory_enricher.entities.finder import open_entity_finder
    from samestory_enricher.entities.servicer import Linker

    with open_entity_finder(settings, draining) as finder:
        yield [Linker(finder)]


def mention_rows(settings: Settings, articles: Sequence[Article]) -> Generator[dict[str, Any]]:
    """spaCy takes nearly all the time and only one core, so a long input gets several linkers."""
    worthwhile = sum(len(one.text) for one in articles) // _CHARS_PER_LINKER
    count = min(worthwhile, CORES, _MAX_LINKERS) if settings.entities.recognizer == "spacy" else 1
    with ExitStack() as stack:
        stubs = [stack.enter_context(linker(settings)) for _ in range(max(count, 1))]
        bars = stack.enter_context(progress())
        bar = bars.add_task("Finding names", total=len(articles))
        # With two calls each, one is linked while spaCy reads the other.
        pool = ThreadPoolExecutor(2 * len(stubs))
        stack.callback(pool.shutdown, cancel_futures=True)
        for rows in pool.map(_rows, cycle(stubs), message_batches(articles, _ARTICLES_PER_CALL)):
            yield from rows
            bars.advance(bar, len(rows))


def _rows(stub: LinkerServiceStub, articles: Sequence[Article]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{"id": given_id(one), "entities": []} for one in articles]
    for reply in stub.StreamMentions(StreamMentionsRequest(articles=articles)):
        rows[reply.article_index]["entities"] += [
            {"field": one.field, "start": one.start, "end": one.end, "text": one.text}
            | entity_fields(one.entity)
            for one in reply.mentions
        ]
    return rows


def entity_fields(entity: Entity) -> dict[str, str | None]:
    kind = EntityType.Name(entity.type).removeprefix("ENTITY_TYPE_").lower()
    return {
        "type": kind if entity.type else "misc",
        "wikidata": entity.wikidata or None,
        "wikipedia": entity.wikipedia or None,
        "key": entity.key,
        "name": entity.name,
    }
