"""The inputs, and the form of the results."""

import gzip
import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness import read_jsonl
from tests.scraper import newsroom

# As many teasers as fit on the first screen.
STORIES = 7
CALLS = 9


@dataclass(frozen=True)
class Timing:
    feature: str
    input: str
    seconds: float
    peer: str = ""
    peer_seconds: float = 0


def clock(call: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def typical(call: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    return median(clock(call, one) for one in inputs)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count != 1 else noun.removesuffix('s')}"


class Workload:
    """The newest `size` articles of en-8k, and the other inputs in proportion."""

    def __init__(self, data: Path, size: int, folder: Path) -> None:
        self.data, self.folder = data, folder
        self.rows = _newest(data / "load" / "en-8k.jsonl.gz", size)
        # Every word of these goes through a model, not just the lead.
        self.named = self.rows[-max(size // 10, 1) :]
        self.labelled = _newest(data / "events" / "en-2019-10.jsonl.gz", size)
        self.pages = sorted((data / "pages" / "outlets").glob("*.html.gz"))[: max(size // 16, 1)]
        self.outlet_count = max(size // 500, 1)

    @cached_property
    def entities(self) -> list[dict[str, Any]]:
        return read_jsonl(self.data / "entities" / "wikidata-aliases.jsonl.gz")[
            : 25 * len(self.rows)
        ]

    @cached_property
    def feed(self) -> list[dict[str, Any]]:
        return read_jsonl(self.data / "load" / "feeds-2023-10.jsonl.gz")

    def file(self, name: str, rows: Iterable[dict[str, Any]]) -> Path:
        path = self.folder / f"{name}.jsonl.gz"
        with gzip.open(path, "wt", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
        return path

    @contextmanager
    def outlets(self) -> Iterator[list[str]]:
        """Serve the newest articles from outlets on loopback, and yield their addresses."""
        with ExitStack() as stack:
            addresses, rows = [], reversed(self.rows)
            for _ in range(self.outlet_count):
                site, teasers = stack.enter_context(closing(newsroom.Site())), []
                for _, row in zip(range(STORIES), rows, strict=False):
                    path = f"/news/the-story-with-the-id-{row['id']}"
                    paragraphs = map(escape, row["text"].split("\n\n"))
                    site.pages[path] = newsroom.article(
                        escape(row["title"]), paragraphs, published=newsroom.hours_ago(1)
                    )
                    teasers.append((path, row["title"]))
                site.pages["/"] = newsroom.front_page(teasers, '<meta charset="utf-8">')
                addresses.append(site.url)
            yield addresses


def _newest(path: Path, count: int) -> list[dict[str, Any]]:
    return sorted(read_jsonl(path), key=lambda row: row["published"])[-count:]
