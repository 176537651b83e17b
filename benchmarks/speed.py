"""`cluster` and `topics` against BERTopic, whole process against whole process, models cached."""

import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import SAMESTORY, Cost, print_table, read_jsonl, run_process
from samestory_app.files.output import write_lines

SAMPLE = Path(__file__).parents[1] / "examples" / "sample.jsonl"
BERTOPIC = """
import gzip, json, sys
from bertopic import BERTopic
rows = [json.loads(line) for line in gzip.open(sys.argv[1])]
BERTopic(language="multilingual").fit_transform([f"{row['title']}\\n{row['text']}" for row in rows])
"""


def row(label: str, cost: Cost, note: str = "") -> list[str]:
    return [label, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", note]


def rows(data: Path, scratch: Path, large: bool, sample: int) -> Iterator[list[str]]:
    load, written = data / "load" / "en-2k.jsonl.gz", f"--output={scratch / 'found.jsonl'}"

    def cluster(*arguments: str | Path) -> Cost:
        """The median of three, since a run of a few seconds varies by a tenth."""
        command = SAMESTORY, "cluster", *arguments, f"--data-dir={scratch}"
        return sorted((run_process(*command) for _ in range(3)), key=lambda one: one.seconds)[1]

    # The first use converts the models and compiles the modules.
    cluster(SAMPLE, written)
    run_process(sys.executable, "-c", "import bertopic, samestory_enricher.assistant_worker")
    yield row("The 24-article sample", cluster(SAMPLE))
    peer = run_process(sys.executable, "-c", BERTOPIC, load)
    yield row("BERTopic on en-2k", peer)

    def against_peer(label: str, cost: Cost) -> list[str]:
        return row(label, cost, f"{peer.seconds / cost.seconds:.1f}x BERTopic's speed")

    default = cluster(load)
    yield against_peer("`cluster` on en-2k", default)
    yield against_peer("With `--output`, which adds stories", cluster(load, written))
    yield against_peer("`cluster --preset fast`", cluster(load, "--preset=fast"))
    yield against_peer("With `--output`", cluster(load, "--preset=fast", written))
    articles = read_jsonl(load)
    write_lines((one | {"published": "2019-09-01"} for one in articles), scratch / "day.jsonl")
    yield against_peer("`cluster`, with all dated on one day", cluster(scratch / "day.jsonl"))
    topics = run_process(SAMESTORY, "topics", load, f"--data-dir={scratch}", written)
    yield against_peer("`topics`, with `--output`", topics)
    if sample:
        by_date = sorted(articles, key=lambda one: one["published"])
        write_lines(by_date[:sample], some := scratch / "sample.jsonl")
        ours, theirs = cluster(some), cluster(some, "--preset", "multi-signal")
        yield row(f"`--preset multi-signal` on {sample:,} of en-2k", theirs)
        yield row("Default on those", ours, f"{theirs.seconds / ours.seconds:.0f}x its speed")
    if large:
        articles += read_jsonl(data / "load" / "en-8k.jsonl.gz")
        write_lines([*articles, *map(_years_later, articles)], scratch / "20k.jsonl")
        grown = cluster(scratch / "20k.jsonl")
        yield row(
            "Default on 20,000", grown, f"{grown.seconds / default.seconds:.1f}x the time of en-2k"
        )


def _years_later(article: dict[str, str]) -> dict[str, str]:
    """A copy far outside the original's time window, which is enriched and scored anew."""
    published = date.fromisoformat(article["published"]) + timedelta(days=1461)
    return article | {"id": f"later-{article['id']}", "published": published.isoformat()}


def main(
    data: Path,
    large: Annotated[bool, typer.Option(help="Also cluster 20,000 articles.")] = False,
    sample: Annotated[
        int, typer.Option(help="Also run multi-signal on so many articles, at 0.5 s each.")
    ] = 0,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Run", "Seconds", "Peak MB", ""], rows(data, Path(scratch), large, sample))


if __name__ == "__main__":
    typer.run(main)
