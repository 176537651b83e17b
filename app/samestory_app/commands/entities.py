"""`samestory entities`: every name in a file of articles, with its link."""

from contextlib import closing

import typer

from samestory_app import options

app = typer.Typer()


@app.command()
@options.with_settings
def entities(
    settings: options.Settings,
    files: options.Files,
    output: options.Output = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Find and link the names in each article. Writes {"id", "entities"} as JSON Lines."""
    from samestory_app.entities.mentions import mention_rows
    from samestory_app.files.articles import read_articles
    from samestory_app.files.output import check_output, write_lines

    check_output(output, files)
    file = read_articles(files, columns, day_first, encoding)
    with closing(mention_rows(settings, file.articles)) as rows:
        write_lines(rows, output)
    file.exit_if_faulty()
