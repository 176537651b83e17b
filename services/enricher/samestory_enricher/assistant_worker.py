"""The process of an `Assistant`."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from samestory.child import serve
from samestory.errors import SamestoryError
from samestory.settings import Settings
from samestory.v1.article_pb2 import Article
from samestory_enricher.analysis import Analyzer
from samestory_enricher.entities.finder import open_entity_finder
from samestory_enricher.record import Record


@contextmanager
def _opened(settings: Settings) -> Iterator[Callable[..., object]]:
    def analyze(articles: Sequence[Article]) -> list[Record] | None:
        with suppress(Exception):  # The parent meets the same failure, and reports it.
            return analyzer.analyze(articles)
        return None

    with open_entity_finder(settings, threading.Event()) as finder:
        analyzer = Analyzer(settings, finder)
        yield analyze


if __name__ == "__main__":
    with suppress(SamestoryError):  # The parent reports a wrong setting too.
        serve(_opened)
