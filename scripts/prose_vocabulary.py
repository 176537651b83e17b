"""Fit the models of prose that need no labels, on the articles in DATA_DIR/load.

    python -m scripts.prose_vocabulary DATA_DIR

Run `prose_models` afterwards, since its models read the verdicts of these.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.descriptions import UNSEEN, rows_of
from benchmarks.harness import read_jsonl
from benchmarks.training_sets import DEVELOPMENT, headline
from samestory.prose.cues import COMMENT_WORDS, bag_of
from samestory.prose.reports import stems_of
from samestory.prose.seams import gap_cues, gaps, run_on_cues, seams_of
from samestory.prose.sentences import is_whole, punctuated
from samestory.prose.style import declared_comment
from samestory.text import lead_of
from samestory.words import WORD, words_of
from scripts.prose_fitting import Example, fit

_RARE = 6
_RUN_ON = re.compile(r"[a-z] The [a-z]")
_SELDOM, _OFTEN = 0.03, 0.06
_AGENCIES = ("Reuters", "Associated Press")


class Page(NamedTuple):
    outlet: str
    title: str
    sentences: list[str]
    opinion: bool


def read_pages(data: Path) -> list[Page]:
    barred = {headline(row) for name in (*DEVELOPMENT, *UNSEEN) for row in rows_of(data, name)}
    rows = [row for path in sorted((data / "load").glob("*.gz")) for row in read_jsonl(path)]
    unique = {headline(row): row for row in rows if row.get("outlet") and row.get("title")}
    return [
        Page(
            row["outlet"],
            row["title"],
            list(islice(punctuated(lead_of(row.get("text") or "", 600)), 3)),
            declared_comment(row["title"], row.get("url") or "", "", row["outlet"]),
        )
        for key, row in unique.items()
        if key not in barred
    ]


def usual_words(pages: Sequence[Page]) -> set[str]:
    """Names are left out, so that a model learns how a text is worded and not whom it is about."""
    texts = [" ".join([page.title, *page.sentences]) for page in pages]
    written = Counter(word for text in texts for word in WORD.findall(text))
    usual = {word for word, count in written.items() if count >= _RARE and word.islower()}
    usual = {word for word in usual if written[word] > written[word.title()] / 4} | {"i"}
    pairs = Counter(word for text in texts for word in words_of(text) if not WORD.match(word))
    usual |= {pair for pair, count in pairs.items() if count >= 5 * _RARE}
    return (usual | {f"^{word}" for word in usual}) - COMMENT_WORDS


def tone_texts(pages: Sequence[Page]) -> Iterator[tuple[str, bool, Page]]:
    """Other pages count as news only at outlets that file their opinion apart."""
    filing = Counter(page.outlet for page in pages if page.opinion)
    for page in pages:
        if page.opinion or filing[page.outlet] >= 5 or page.outlet in _AGENCIES:
            yield " ".join([page.title, *page.sentences])[:400], page.opinion, page


def news_texts(pages: Sequence[Page]) -> Iterator[tuple[str, bool, Page]]:
    """A news headline says what its first sentence does. A teaser or a column's does not."""
    for page in pages:
        if page.sentences and (stems := stems_of(page.title)):
            repeated = len(stems & stems_of(page.sentences[0])) / len(stems)
            if not 0.2 < repeated < 0.45:
                yield page.title, repeated >= 0.45 and not page.opinion, page


def opening_texts(pages: Sequence[Page]) -> Iterator[tuple[str, bool, Page]]:
    """A first sentence stands alone. Later ones lean on it."""
    for page in pages:
        if len(whole := list(filter(is_whole, page.sentences))) > 1:
            for text in whole:
                yield text, text == page.sentences[0], page


def running_on(pages: Sequence[Page]) -> dict[str, float]:
    """By outlet, the share of first sentences that have the most obvious kind of seam."""
    count = Counter(page.outlet for page in pages)
    running = Counter(page.outlet for page in pages if _RUN_ON.search("".join(page.sentences[:1])))
    return {outlet: running[outlet] / count[outlet] for outlet in count}


def seam_cues(pages: Sequence[Page]) -> Iterator[tuple[list[str], bool, Page]]:
    """Run passages together that were apart. An outlet that does so itself cannot teach it."""
    running = running_on(pages)
    for page in pages:
        if running[page.outlet] > _SELDOM:
            continue
        passages = [text.rstrip(".").split() for text in page.sentences if is_whole(text)][:2]
        title = page.title.split()
        if 2 * sum(word.islower() for word in title) > len(title):
            passages.insert(0, title)
        words: list[str] = []
        seams = set()
        for passage in passages:
            seams.add(len(words))
            words += passage
        yield from ((gap_cues(words, at), at in seams, page) for at in gaps(words))


def first_sentence_cues(pages: Sequence[Page]) -> Iterator[tuple[list[str], bool, Page]]:
    """Where the obvious seams are common, nearly every first sentence has a seam."""
    running = running_on(pages)
    for page in pages:
        if page.sentences and not _SELDOM < running[page.outlet] < _OFTEN:
            seams = [seam for _, seam in seams_of(page.sentences[0])]
            if seams and is_whole(page.sentences[0]):
                yield run_on_cues(page.sentences[0], seams), running[page.outlet] >= _OFTEN, page


def main(data: Path) -> None:
    pages = read_pages(data)
    usual = usual_words(pages)
    for name, texts in {"tone": tone_texts, "news": news_texts, "opening": opening_texts}.items():
        examples = []
        for text, truth, page in texts(pages):
            bag = bag_of(words_of(text))
            cues = dict.fromkeys(bag & usual, (len(bag) or 1) ** -0.5)
            examples.append(Example(cues, truth, page.outlet))
        fit(name, examples, freedom=2, folds=2)
    for name, cases in {"seam": seam_cues, "run_on": first_sentence_cues}.items():
        found = list(cases(pages))
        seen = Counter(cue for cues, _, _ in found for cue in cues)
        examples = [
            Example({cue: 1 for cue in cues if seen[cue] >= _RARE}, truth, page.title)
            for cues, truth, page in found
        ]
        fit(name, examples, freedom=0.5, folds=2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
