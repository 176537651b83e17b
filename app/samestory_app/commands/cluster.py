"""`samestory cluster`: a file of articles in, events out."""

from typing import Annotated

import typer

from samestory_app import options

app = typer.Typer()


@app.command()
@options.with_settings
def cluster(
    settings: options.Settings,
    files: options.Files,
    output: options.Result = None,
    limit: Annotated[
        int, typer.Option(min=0, help="How many events to print, largest first.")
    ] = 25,
    detail: Annotated[
        float | None,
        typer.Option(min=-3, max=3, help="Above 0, finer events; below it, coarser ones."),
    ] = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Group articles into events. --output gets your table with each row's event."""
    from samestory.plugins.summarizer import load_summarizer
    from samestory_app.files.articles import read_articles
    from samestory_app.files.results import check_fit, check_result
    from samestory_app.printing.events import counted, print_events
    from samestory_app.runtime.command_run import find_with_progress
    from samestory_app.runtime.config import with_detail
    from samestory_app.terminal import out

    settings = with_detail(settings, detail)
    check_result(output, files)
    file = read_articles(files, columns, day_first, encoding)
    check_fit(file, output)
    summarizer = load_summarizer(settings)
    found = find_with_progress(settings, file.articles, with_stories=output is not None)
    largest = list(map(found.event, found.largest_first()[:limit]))
    if output:
        from samestory_app.files.findings import write_findings

        write_findings(found, file, output, summarizer)
    shown = print_events(largest)
    count = len(found.sizes)
    rest = f"; --limit {count} prints them all" if shown < count else ""
    out.print(f"{counted(len(found.event_of), 'article')} in {counted(count, 'event')}{rest}")
    file.exit_if_faulty()
