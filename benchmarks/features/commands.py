"""The command line: whole process against whole process."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.features.workload import Timing, Workload, counted
from benchmarks.harness import SAMESTORY, read_jsonl, run_process

TRAFILATURA = """
import gzip, sys
from trafilatura import extract
for path in sys.argv[1:]:
    html = gzip.open(path).read()
    print(extract(html, output_format="json", with_metadata=True, include_comments=False))
"""
# Only its recogniser runs, and nothing is linked.
SPACY = """
import gzip, json, sys
import spacy
rows = map(json.loads, gzip.open(sys.argv[1]))
texts = (f"{row['title']}\\n{row['text']}" for row in rows)
for document in spacy.load("en_core_web_sm", enable=["ner"]).pipe(texts, batch_size=16):
    print([(one.start_char, one.end_char, one.label_) for one in document.ents])
"""


def samestory(*arguments: str | Path) -> float:
    return run_process(SAMESTORY, *arguments).seconds


def python(script: str, *arguments: Path) -> float:
    return run_process(sys.executable, "-c", script, *arguments).seconds


def time_commands(work: Workload) -> Iterator[Timing]:
    yield from _on_files(work)
    yield from _on_pages(work)
    yield from _on_a_store(work)


def _on_files(work: Workload) -> Iterator[Timing]:
    """`benchmarks.speed` has `cluster` and `topics` on a large file."""
    flags = [f"--data-dir={work.folder / 'base'}", f"--output={work.folder / 'result.jsonl'}"]
    file, size = work.file("labelled", work.labelled), counted(len(work.labelled), "articles")
    yield Timing("`cluster`", size, samestory("cluster", file, *flags))
    yield Timing("`evaluate`", size, samestory("evaluate", file, *flags))
    file, size = work.file("entities", work.entities), counted(len(work.entities), "entities")
    yield Timing("`kb import`", size, samestory("kb", "import", file, flags[0]))
    file, size = work.file("named", work.named), counted(len(work.named), "articles")
    spacy = "spaCy", python(SPACY, file)
    yield Timing("`entities`, with that base", size, samestory("entities", file, *flags), *spacy)


def _on_pages(work: Workload) -> Iterator[Timing]:
    trafilatura = "trafilatura", python(TRAFILATURA, *work.pages)
    size = counted(len(work.pages), "pages")
    yield Timing("`extract`", size, samestory("extract", *work.pages), *trafilatura)
    # With the pause between requests, the pause is what would be timed.
    unpaced, output = "--set=scraper.host_delay_seconds=0", work.folder / "scraped.jsonl"
    with work.outlets() as outlets:
        seconds = samestory("frontpage", outlets[0], unpaced, f"--output={output}")
        yield Timing("`frontpage`", counted(len(read_jsonl(output)), "stories"), seconds)
        seconds = samestory("scrape", *outlets, unpaced, f"--output={output}")
        size = f"{counted(len(outlets), 'outlets')}, {len(read_jsonl(output))} articles"
        yield Timing("`scrape`", size, seconds)
        empty = f"--set=data_dir={work.folder / 'empty'}"
        yield Timing("`top`", size, samestory("top", *outlets, unpaced, empty))


def _on_a_store(work: Workload) -> Iterator[Timing]:
    store, size = f"--data-dir={work.folder / 'ingested'}", counted(len(work.rows), "articles")
    commands = {
        "`ingest`": ["ingest", work.file("articles", work.rows)],
        "`events`": ["events"],
        "`events --search`": ["events", f"--search={work.rows[0]['title']}"],
        "`stories`": ["stories"],
        "`names`": ["names"],
        "`coverage`": ["coverage"],
        "`briefing`": ["briefing"],
        "`export --full`": ["export", "--full"],
    }
    for name, arguments in commands.items():
        yield Timing(name, size, samestory(*arguments, store))
    seconds = samestory("report", f"--output={work.folder / 'report'}", store)
    pages = counted(len(list((work.folder / "report").rglob("*.html"))), "pages")
    yield Timing("`report`, which finds topics", f"{size}, {pages}", seconds)
