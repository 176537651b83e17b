"""`samestory.cluster` and `samestory.topics`: a table in, the same table with its groups out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Unpack, overload

from narwhals.stable.v2.typing import IntoDataFrameT, IntoSeries

from samestory.errors import InvalidInput
from samestory.settings import Settings
from samestory_app.files.findings import found_results, found_topic_results
from samestory_app.files.results import Results
from samestory_app.library.loading import Choices, PathLike, kept_models, settings_from
from samestory_app.library.tables import Given
from samestory_app.runtime.config import with_detail
from samestory_app.runtime.finding import find_events
from samestory_app.runtime.services import Embeddings
from samestory_clusterer.events.findings import Findings
from samestory_clusterer.pipeline.events import EventFinder

Rows = Iterable[Mapping[str, Any]] | Iterable[str]


class Options(Choices, total=False):
    embeddings: Any
    columns: Mapping[str, str] | None
    day_first: bool | None


@overload
def cluster(
    articles: IntoDataFrameT, *, detail: float | None = None, **options: Unpack[Options]
) -> IntoDataFrameT: ...
@overload
def cluster(
    articles: IntoSeries, *, detail: float | None = None, **options: Unpack[Options]
) -> Any: ...
@overload
def cluster(
    articles: Rows, *, detail: float | None = None, **options: Unpack[Options]
) -> list[dict[str, Any]]: ...
def cluster(
    articles: Any,
    *,
    embeddings: Any = None,
    preset: str | None = None,
    detail: float | None = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Any:
    """Group articles into the events they report, and events into running stories.

    Args:
        articles: A pandas, Polars or Arrow table, or a list of dicts or of strings. Columns such
            as `title`, `text`, `published` and `outlet` are recognised as in a file.
        embeddings: Your own vectors, of shape (rows, any width), or the name of their column.
        preset: A named group of settings. "fast" needs no model.
        detail: From -3 to 3. Above 0, events are finer and more; below it, coarser and fewer.
        columns: The column for a field, where its name does not tell: {"title": "Schlagzeile"}.
        day_first: How to read dates such as 03/04/2024.
        config: A TOML settings file.
        settings: Single settings: {"graph.window_days": 3}.

    Returns:
        A new table of the same kind and order (dicts for strings), with the added columns `event`,
        `event_title`, `event_size`, `story` and `story_title`. A name that your table uses
        already gets the prefix `samestory_`.
    """
    chosen = with_detail(settings_from(preset, config, settings), detail)
    given = Given(articles, columns, day_first)
    vectors = given.vectors(embeddings)
    given.warn_of_faults(stacklevel=2)
    found, _ = _events(given, chosen, vectors)
    return given.with_results(_counting_rows(found_results(found), given))


@overload
def topics(
    articles: IntoDataFrameT, *, detail: int = 0, **options: Unpack[Options]
) -> IntoDataFrameT: ...
@overload
def topics(articles: IntoSeries, *, detail: int = 0, **options: Unpack[Options]) -> Any: ...
@overload
def topics(
    articles: Rows, *, detail: int = 0, **options: Unpack[Options]
) -> list[dict[str, Any]]: ...
def topics(
    articles: Any,
    *,
    embeddings: Any = None,
    preset: str | None = None,
    detail: int = 0,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Any:
    """Organise articles into broad themes. The arguments are those of `cluster`.

    Each step of `detail`, from -3 to 3, doubles the number of topics. The added columns are
    `topic`, `topic_title`, `topic_size`, `event`, `event_title` and `event_size`.
    """
    # These bring SQL and gRPC.
    from samestory_clusterer.topics.collection import check_size
    from samestory_clusterer.topics.findings import find_topics

    if detail not in range(-3, 4):
        raise InvalidInput(f"detail is a whole number from -3 to 3, not {detail!r}")
    chosen = settings_from(preset, config, settings)
    given = Given(articles, columns, day_first)
    vectors = given.vectors(embeddings)
    given.warn_of_faults(stacklevel=2)
    if given.file.articles:
        check_size(len(given.file.articles))
    found, finder = _events(given, chosen, vectors)
    themes = find_topics(found, finder.enricher, chosen, int(detail))
    return given.with_results(_counting_rows(found_topic_results(found, themes), given))


def _events(
    given: Given, settings: Settings, vectors: Embeddings | None
) -> tuple[Findings, EventFinder]:
    models = kept_models(settings)
    models.assistant.expect(0 if vectors else len(given.file.articles))
    finder = EventFinder(settings, *models.for_run(vectors))
    return find_events(given.file.articles, finder), finder


def _counting_rows(results: Results, given: Given) -> Results:
    """Repeated rows are one article to the pipeline, but a size agrees with a `groupby`."""
    counted = dict(results)
    for level in ("event", "topic"):
        if groups := results.get(level):
            sizes = Counter(groups.get(id_) for id_ in given.file.row_ids if id_)
            counted[f"{level}_size"] = {id_: sizes[group] for id_, group in groups.items()}
    return counted
