"""The labelled sets, what each may be used for, and a command that writes them out as files.

python -m benchmarks.training_sets DATA_DIR OUTPUT_DIR
"""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.formulaic import formulaic_news
from benchmarks.harness import read_jsonl
from samestory.limits import batched
from samestory_app.files.output import write_lines

LABELS, INVENTED = (Path(__file__).with_name(name) for name in ("labels", "invented"))
Row = dict[str, Any]

ORDINARY = (
    "ecb", "gvc", "sea", "allsides", "de-2024-03-01", "de-2025-03-01", "en-2019-10", "en-2020-03",
)  # fmt: skip
BIG = ("en-2023-10-04", "en-2023-10-07", "pl-2023-10-16", "groundnews-2025")
# The model-labelled sets, by their use. Those set aside serve the published figures alone: make no
# choice of design with their figures in view.
TUNED, FURTHER, SET_ASIDE = (
    tuple(sorted(path.stem for path in (LABELS / use).iterdir()))
    for use in ("tuning", "further", "aside")
)
# The embedding is tuned on none of these, nor on anything else from their days.
DEVELOPMENT = (*ORDINARY, *BIG, *FURTHER)
SCORED = (*DEVELOPMENT, *SET_ASIDE)
# Parts of public sets that are left to the scoring model: each set, its parts, and which of them.
UNTUNED = {"allsides-leads-3": ("allsides-leads", 6, 2), "uci-headlines-2": ("uci-headlines", 6, 1)}
# So many invented days make one corpus, in which each day has lookalikes from the others.
_INVENTED_TOGETHER = 6


def headline(row: Row) -> str:
    return " ".join(row.get("title", "").lower().split())


def labelled(data: Path, name: str) -> list[Row]:
    """The rows of a scored or an untuned set, or of one in labels/."""
    if name in UNTUNED:
        return _part(data, *UNTUNED[name])
    if name in ORDINARY or name in BIG:
        return read_jsonl(data / ("big" if name in BIG else "events") / f"{name}.jsonl.gz")
    [path] = LABELS.glob(f"*/{name}.txt")
    return _model_labelled(data, path)


@cache
def _feeds(data: Path) -> dict[str, Row]:
    paths = [*(data / "load").glob("*.gz"), data / "training" / "fr-stories.jsonl.gz"]
    return {row["id"]: row for path in paths for row in read_jsonl(path)}


def _model_labelled(data: Path, path: Path) -> list[Row]:
    """A file has a line of article ids for each event, one of lone and one of unclear articles,
    and for each story a line of its events and lone articles."""
    events: dict[str, str | None] = {}
    stories: dict[str | None, str] = {}
    for line in path.read_text("utf-8").splitlines():
        name, _, listed = line.partition(":")
        if name.startswith("story "):
            stories |= dict.fromkeys(listed.split(), name.removeprefix("story "))
        else:
            events |= {
                one: {"alone": one, "unclear": None}.get(name, name) for one in listed.split()
            }
    return [
        _feeds(data)[one] | {"event": event, "story": stories.get(event)}
        for one, event in sorted(events.items())
    ]


def tuning_sets(data: Path) -> Iterator[tuple[str, list[Row]]]:
    """What the transformers learn from, without any headline of a scored set."""
    held_out = {headline(row) for name in DEVELOPMENT for row in labelled(data, name)} - {""}
    for name, rows in (*((name, labelled(data, name)) for name in TUNED), *_public(data)):
        yield name, [row for row in rows if headline(row) not in held_out]
    yield "formulaic", formulaic_news(seed=0, events=30)
    for number, days in enumerate(batched(sorted(INVENTED.glob("*.txt")), _INVENTED_TOGETHER)):
        yield f"invented-{number + 1}", [row for day in days for row in _invented(day)]


def _invented(path: Path) -> Iterator[Row]:
    """A line has an event or "-", a language, a headline and a lead. All of a file are one story,
    but for the events that begin with "other-"."""
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        event, _, title, text = line.split("|")
        yield {
            "title": title,
            "text": text,
            "event": f"{path.stem} {number if event == '-' else event}",
            "story": None if event.startswith("other-") else path.stem,
        }


def _public(data: Path) -> Iterator[tuple[str, list[Row]]]:
    for name in ("allsides-full", "meantime", "vi-events"):
        yield name, read_jsonl(data / "training" / f"{name}.jsonl.gz")
    for part in (0, 1):
        yield f"allsides-leads-{part + 1}", _part(data, "allsides-leads", 3, part)
    yield "uci-headlines-1", _part(data, "uci-headlines", 6, 0)
    alike = [pair for pair in semeval_pairs(data) if pair["label"] >= 0.8]
    # Translations of one pair are one event.
    rows = [
        {"title": pair[side]["title"], "text": pair[side]["text"], "event": pair["source"]}
        for pair in alike
        for side in "ab"
    ]
    yield "semeval22", rows


def _part(data: Path, name: str, parts: int, part: int) -> list[Row]:
    """Two events of these sets can be one, and would then teach a wrong "different"."""
    rows = read_jsonl(data / "training" / f"{name}.jsonl.gz")
    chosen = set(sorted({row["event"] for row in rows})[part::parts])
    return [row for row in rows if row["event"] in chosen]


def semeval_pairs(data: Path) -> Iterator[Row]:
    """Its scores run from 1, the same story, to 4; from about 2.5 it is another happening."""
    for row in read_jsonl(data / "training" / "semeval22-pairs.jsonl.gz"):
        if all(row[side]["text"].strip() for side in "ab"):
            label = min(max((2.75 - row["score"]) / 1.5, 0), 1)
            yield {"a": row["a"], "b": row["b"], "label": label, "source": row["source_pair"]}


def main(data: Path, output: Path) -> None:
    (output / "events").mkdir(parents=True, exist_ok=True)
    for name, rows in tuning_sets(data):
        write_lines(rows, output / "events" / f"{name}.jsonl")
    write_lines(semeval_pairs(data), output / "pairs.jsonl")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
