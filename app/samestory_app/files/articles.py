"""Reading users' article files."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from samestory.errors import InvalidInput
from samestory.limits import check_article
from samestory.v1.article_pb2 import Article
from samestory_app.files.dates import settle_order
from samestory_app.files.rows import (
    FIELDS,
    as_text,
    given_id,
    is_blank,
    match_columns,
    row_to_article,
)
from samestory_app.files.tables import Row, exit_if_faulty, read_rows

_LABEL = "event"

Chosen = tuple[tuple[str, str], ...]


@dataclass
class ArticleFile:
    """The articles of one or more files, in their order."""

    articles: list[Article] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    """The true event of the articles that have one. It never reaches the services."""
    faults: list[str] = field(default_factory=list)
    """The rows that were left out, each with its place and cause."""

    @property
    def given_ids(self) -> dict[str, str | int]:
        """Each article's id as the file gave it, which may be a number."""
        return {article.id: given_id(article) for article in self.articles}

    def exit_if_faulty(self) -> None:
        exit_if_faulty(self.faults)


def read_articles(
    paths: Sequence[Path], columns: Sequence[str] | None = None, day_first: bool | None = None
) -> ArticleFile:
    """Read files. `columns` holds the user's FIELD=NAME mappings."""
    chosen = _chosen(columns or ())
    result = ArticleFile()
    seen: dict[str, Article] = {}
    copies: Counter[str] = Counter()
    for path in paths:
        rows = _field_rows(path, chosen)
        order = settle_order(((row.place, row.values.get("published")) for row in rows), day_first)
        for row in rows:
            label = row.values.pop(_LABEL, None)
            try:
                if row.fault:
                    raise ValueError(row.fault)
                article = _article(row, order, copies)
                if seen.setdefault(article.id, article) != article:
                    raise ValueError(f"the id {article.id!r} belongs to an earlier, different row")
            except (ValueError, InvalidInput) as error:
                result.faults.append(f"{row.place}: {error}")
                continue
            if label is not None:
                result.labels[article.id] = _name(as_text(label))
    if result.faults and not seen:
        raise InvalidInput(result.faults[0])
    result.articles = list(seen.values())
    return result


def read_labelled(path: Path, columns: Sequence[str] | None, day_first: bool | None) -> ArticleFile:
    file = read_articles([path], columns, day_first)
    if not file.labels:
        raise InvalidInput(
            f"{path} has no `event` labels; name their column with --column event=NAME"
        )
    return file


def _chosen(columns: Sequence[str]) -> Chosen:
    chosen = {_LABEL: _LABEL}
    for mapping in columns:
        name, _, column = mapping.partition("=")
        if not column or name not in (*FIELDS, _LABEL):
            raise InvalidInput(
                f"--column takes FIELD=NAME, not {mapping!r}; the main fields are id, title, text, "
                "url, outlet, published, lang and event"
            )
        chosen[name] = column
    return tuple(chosen.items())


def _field_rows(path: Path, chosen: Chosen) -> list[Row]:
    """Read a file's rows, with their values under our field names."""

    def is_header(cells: Sequence[str]) -> int:
        fields = match_columns(tuple(str(cell)[:100] for cell in cells), chosen)
        return len(fields) if fields.keys() & {"title", "text", "description"} else 0

    rows = list(read_rows(path, is_header))
    names = list(dict.fromkeys(name for row in rows for name in row.values))
    columns = match_columns(tuple(names), chosen)
    listed = ", ".join(repr(name[:30]) for name in names[:12])
    if names and not is_header(names):
        raise InvalidInput(
            f"{path} has no title or text column, only {listed}; name one with --column title=NAME"
        )
    for name, column in chosen:
        if names and name not in columns and column != _LABEL:
            raise InvalidInput(f"{path} has no column {column!r}, only {listed}")
    return [
        Row(
            row.place,
            {
                name: row.values[column]
                for name, candidates in columns.items()
                for column in reversed(candidates)
                if not is_blank(row.values.get(column), name)
            },
            row.fault,
        )
        for row in rows
    ]


def _article(row: Row, day_first: bool, copies: Counter[str]) -> Article:
    article = row_to_article(row.values, day_first)
    article.text = article.text or article.description
    article.outlet = _name(article.outlet)
    if not article.id:
        # Made from the content, so that reading a file again gives the same ids.
        content = article.url or f"{article.outlet}\n{article.title}\n{article.text}"
        digest = hashlib.sha256(content.encode()).hexdigest()[:16]
        copies[digest] += 1
        article.id = digest if copies[digest] == 1 else f"{digest}-{copies[digest]}"
    check_article(article)
    return article


def _name(text: str) -> str:
    """Names that look alike must be equal, since articles are grouped by them."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
