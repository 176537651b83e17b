"""Body text, titles, authors and instants against gold, beside trafilatura.

Usage: python -m benchmarks.extraction DATA_DIR
"""

import argparse
import gzip
import json
import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.harness import print_table
from samestory.errors import InvalidInput
from samestory.v1.article_pb2 import Article
from samestory_scraper.extraction.article import extract_article
from samestory_scraper.pages import Page

Extractor = Callable[[bytes, str], Article]


def ours(html: bytes, url: str) -> Article:
    try:
        return extract_article(Page(url, html))
    except InvalidInput:
        return Article()


def plain_trafilatura(html: bytes, url: str) -> Article:
    from trafilatura import bare_extraction

    found: Any = bare_extraction(html, url, with_metadata=True, include_comments=False)
    if found is None:
        return Article()
    authors = found.author.split("; ") if found.author else []
    # It gives a day, which can be no instant within a minute.
    return Article(title=found.title, text=found.text, authors=authors)


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, bool(words))))


def body_f1(pairs: list[tuple[str, str]]) -> float:
    """The F1 of mean precision and mean recall over word 4-grams."""
    counted = [(shingles(found), shingles(gold)) for found, gold in pairs]
    precision = mean((found & gold).total() / found.total() for found, gold in counted if found)
    recall = mean((found & gold).total() / gold.total() for found, gold in counted if gold)
    return 2 * precision * recall / (precision + recall)


def same_authors(article: Article, gold: list[str]) -> bool:
    people = {name.casefold() for name in article.authors}
    return {name.casefold() for name in gold} in (people, people | {article.agency.casefold()})


def share(hits: list[bool]) -> str:
    return f"{mean(hits):.1%} ({sum(hits)}/{len(hits)})"


def measure(extract: Extractor, folder: Path) -> list[str]:
    bodies = [
        (extract(read(folder / "aeb" / f"{name}.html.gz"), gold["url"]).text, gold["articleBody"])
        for name, gold in json.loads((folder / "aeb" / "ground-truth.json").read_bytes()).items()
    ]
    golds = json.loads((folder / "outlets" / "gold.json").read_bytes())
    pages = [(read(folder / "outlets" / name), gold) for name, gold in golds.items()]
    found = [(extract(html, gold["url"]), gold) for html, gold in pages]
    dated = [
        (article, moment)
        for article, gold in found
        if gold["published"] and (moment := datetime.fromisoformat(gold["published"])).tzinfo
    ]
    return [
        f"{body_f1(bodies):.3f}",
        f"{body_f1([(one.text, gold['text']) for one, gold in found if gold['text']]):.3f}",
        share([one.title.split() == gold["title"].split() for one, gold in found]),
        share([same_authors(one, gold["authors"]) for one, gold in found if gold["authors"]]),
        share([abs(one.publish_time.seconds - at.timestamp()) <= 60 for one, at in dated]),
    ]


def read(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    folder = parser.parse_args().data_dir / "pages"
    extractors = {"samestory": ours, "trafilatura with metadata": plain_trafilatura}
    print_table(
        ["", "aeb body F1", "Outlets body F1", "Titles", "Authors", "Instants"],
        ([name, *measure(extract, folder)] for name, extract in extractors.items()),
    )


if __name__ == "__main__":
    main()
