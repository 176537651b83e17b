"""`samestory topics`: the broad themes of a file, or of a period of a lasting store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from samestory.errors import InvalidInput
from samestory_app import options
from samestory_app.commands import filters

if TYPE_CHECKING:
    from samestory_app.files.articles import ArticleFile
    from samestory_app.runtime.topic_runs import Topics
    from samestory_clusterer.topics.findings import FoundTopics

app = typer.Typer()


@app.command()
@options.with_settings
@filters.with_filter
def topics(
    settings: options.Settings,
    where: filters.Filter,
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="Articles as for `cluster`. Without any, the store's."),
    ] = None,
    output: options.Result = None,
    detail: Annotated[
        int, Option(min=-3, max=3, help="Each step up doubles the number of topics.")
    ] = 0,
    last: Annotated[bool, Option("--last", help="Show the store's newest topics again.")] = False,
    full: Annotated[bool, Option("--full", help="Print all that is known of each topic.")] = False,
    as_json: options.AsJson = False,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
    server: options.Server = None,
) -> None:
    """Organise articles into themes. --output gets your table with each row's topic."""
    from samestory_app.files.articles import read_articles
    from samestory_app.files.output import write_lines
    from samestory_app.files.results import check_fit, check_result
    from samestory_app.printing.topics import print_topics, topic_rows

    if files and (server or last):
        raise InvalidInput("--server and --last work on a store; give no file with them")
    if last and (where.ListFields() or detail):
        raise InvalidInput("--last computes nothing, so it takes no filter and no --detail")
    assigned = any(one.startswith("topics.") for one in context.params["assignments"] or ())
    if (server or last) and (context.params["preset"] or assigned):
        raise InvalidInput("with --server or --last, this command's topic settings have no effect")
    check_result(output, files or ())
    file = read_articles(files, columns, day_first, encoding) if files else None
    if file:
        check_fit(file, output)
    found: FoundTopics | Topics
    if file and not where.ListFields():
        found = _of_a_file(settings, file, detail, output)
    else:
        found = _of_a_store(settings, file, server, where, None if last else detail, output)
    if as_json:
        write_lines(topic_rows(found.run, found.topics), None)
    else:
        print_topics(found.run, found.topics, full)
    if file:
        file.exit_if_faulty()


def _of_a_file(
    settings: options.Settings, file: "ArticleFile", detail: int, output: Path | None
) -> "FoundTopics":
    from samestory.plugins.summarizer import load_summarizer
    from samestory_app.files.findings import write_found_topics
    from samestory_app.runtime.command_run import topics_with_progress

    summarizer = load_summarizer(settings)
    events, found = topics_with_progress(settings, file.articles, detail)
    if output:
        write_found_topics(events, found, file, output, summarizer)
    return found


def _of_a_store(
    settings: options.Settings,
    file: "ArticleFile | None",
    server: str | None,
    where: filters.Filter,
    detail: int | None,
    output: Path | None,
) -> "Topics":
    """Only a store can filter, so a `file` gets a scratch one. No `detail` means the last run."""
    from contextlib import ExitStack

    from samestory_app.runtime.oneoff import clustered
    from samestory_app.runtime.store import note_backlog, open_store
    from samestory_app.runtime.topic_runs import Topics, query_of, write_topics

    with ExitStack() as stack:
        if file:
            client, _ = stack.enter_context(clustered(settings, file))
        else:
            client = stack.enter_context(open_store(settings, server, models=detail is not None))
            note_backlog(client)
        filters.note_fields(client, where)
        found = Topics(client)
        if detail is None:
            found.load()
        else:
            found.compute(query_of(where, detail))
        if output:
            write_topics(client, found, file, output)
    return found
