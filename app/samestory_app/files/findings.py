"""What a run without a store found, as columns and as a file."""

from pathlib import Path
from typing import TYPE_CHECKING

from samestory.errors import SamestoryError
from samestory.plugins.summarizer import Summarizer
from samestory_app.files.articles import ArticleFile
from samestory_app.files.output import write_lines
from samestory_app.files.results import Results, events_table, file_table, is_table, line_ids
from samestory_app.files.table import Table
from samestory_app.files.topics import topic_lines, topic_results, topics_table
from samestory_app.files.writers import write_table
from samestory_clusterer.events.findings import Findings

if TYPE_CHECKING:
    from samestory_clusterer.topics.findings import FoundTopics


def found_results(found: Findings) -> Results:
    """The columns that describe each article's event and story."""
    return {**_event_results(found), **_story_results(found)}


def found_topic_results(found: Findings, themes: "FoundTopics") -> Results:
    """The columns that describe each article's topic and event."""
    return {**topic_results(themes.topics, themes.articles), **_event_results(found)}


def _event_results(found: Findings) -> Results:
    titles = {id_: found.title(id_) for id_ in found.sizes}
    return {
        "event": found.event_of,
        "event_title": {article: titles[id_] for article, id_ in found.event_of.items()},
        "event_size": {article: found.sizes[id_] for article, id_ in found.event_of.items()},
    }


def _story_results(found: Findings) -> Results:
    stories = {
        one: found.stories[id_] for one, id_ in found.event_of.items() if id_ in found.stories
    }
    return {
        "story": {article: story.id for article, story in stories.items()},
        "story_title": {article: story.title for article, story in stories.items()},
    }


def write_findings(
    found: Findings, file: ArticleFile, path: Path, summarizer: Summarizer | None
) -> None:
    if is_table(path):
        more = _events_sheet(found, file, path, summarizer)
        write_table(file_table(file, found_results(found)), path, more=more)
    else:
        results = {"event": found.event_of, **_story_results(found)}
        rows = (
            {"id": given} | {name: values.get(one) for name, values in results.items()}
            for one, given in line_ids(file)
        )
        write_lines(rows, path)


def write_found_topics(
    found: Findings,
    themes: "FoundTopics",
    file: ArticleFile,
    path: Path,
    summarizer: Summarizer | None,
) -> None:
    if is_table(path):
        more = {"topics": topics_table(themes.topics)} | _events_sheet(
            found, file, path, summarizer
        )
        write_table(file_table(file, found_topic_results(found, themes)), path, more=more)
    else:
        write_lines(topic_lines(themes.topics, themes.articles, line_ids(file)), path)


def _events_sheet(
    found: Findings, file: ArticleFile, path: Path, summarizer: Summarizer | None
) -> dict[str, Table]:
    """Only a workbook has room for it."""
    if path.suffix.lower() != ".xlsx":
        return {}
    events = found.whole_events()
    if summarizer:
        try:
            for at, event in enumerate(events):
                events[at] = found.summarized(event, summarizer)
        except SamestoryError as error:
            file.notes.append(f"{len(events) - at:,} event(s) keep their quoted summaries: {error}")
    return {"events": events_table(events)}
