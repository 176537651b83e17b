"""`samestory top`, `scrape`, `outlets` and `doctor`: whole outlets."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from samestory.errors import Unavailable
from samestory_app import options
from samestory_app.terminal import err, one_line, out

if TYPE_CHECKING:
    from samestory.v1.scraper_pb2 import OutletOutcome

app = typer.Typer()
Outlets = Annotated[
    list[str] | None,
    Argument(
        metavar="[OUTLET]...",
        help="Outlets or groups (see `samestory outlets`), addresses of sites, feeds or sitemaps, "
        "or .opml or .txt lists. By default, those in the settings.",
    ),
]
Stories = Annotated[int | None, Option(min=1, max=1000, help="Stories from each outlet: 10.")]


@app.command()
@options.with_settings
def top(
    settings: options.Settings,
    outlets: Outlets = None,
    limit: Annotated[int, Option(min=1, max=1000, help="How many to print.")] = 5,
    flat: Annotated[bool, Option("--flat", help="List each event, not each story once.")] = False,
    stories: Stories = None,
) -> None:
    """Read the outlets' front pages and print what is important right now."""
    from samestory.v1.scraper_pb2 import ScrapeOutletsRequest
    from samestory_app.printing.events import counted
    from samestory_app.printing.stories import print_leads
    from samestory_app.runtime.command_run import find_with_progress
    from samestory_app.scraping import DEFAULT_GROUP, open_scraper, print_outcomes, scraped
    from samestory_clusterer.stories.description import leads_among

    outcomes: list[OutletOutcome] = []
    named = outlets or settings.scraper.outlets or [DEFAULT_GROUP]
    with open_scraper(settings, None, named) as scraper:
        articles = list(scraped(scraper, ScrapeOutletsRequest(count=stories or 0), outcomes.append))
    print_outcomes(outcomes)
    if not articles:
        raise Unavailable("no outlet gave an article; `samestory doctor` tries each source")
    working = sum(outcome.article_count > 0 for outcome in outcomes)
    err.print(f"{counted(len(articles), 'article')} from {counted(working, 'outlet')}\n")
    found = find_with_progress(settings, articles, with_stories=not flat)
    events = sorted(map(found.event, found.largest_first()), key=lambda one: -one.importance.score)
    print_leads(leads_among(events, found.stories)[:limit])


@app.command()
@options.with_settings
def scrape(
    settings: options.Settings,
    outlets: Outlets = None,
    since: Annotated[
        str, Option(metavar="DATE", help="Collect all since then, or 30d; run again to resume.")
    ] = "",
    until: Annotated[str, Option(metavar="DATE", help="With --since: only before this.")] = "",
    stories: Stories = None,
    output: options.Output = None,
    server: options.Server = None,
) -> None:
    """Write the outlets' articles as JSON Lines, ready for `cluster` or `topics`."""
    from itertools import chain, islice

    from samestory.v1.scraper_pb2 import ScrapeOutletsRequest
    from samestory_app.commands.period import parse_bound
    from samestory_app.files.output import check_output, write_lines
    from samestory_app.files.rows import article_to_row
    from samestory_app.printing.events import counted
    from samestory_app.scraping import collected_so_far, open_scraper, print_outcomes, scraped

    request = ScrapeOutletsRequest(
        outlets=outlets if server else (),
        count=stories or 0,
        since_time=parse_bound(since),
        until_time=parse_bound(until),
    )
    check_output(output, map(Path, outlets or ()))
    earlier = collected_so_far(output) if since and output else {}
    if earlier:
        err.print(f"Resuming after the {counted(len(earlier), 'article')} in {output}")
        request.skip_urls.extend(earlier.values())
    outcomes: list[OutletOutcome] = []
    with open_scraper(settings, server, outlets or ()) as scraper:
        articles = scraped(scraper, request, outcomes.append)
        with closing(articles):
            rows = (article_to_row(one) for one in articles if one.id not in earlier)
            first = list(islice(rows, 1))
            if first:  # A run that finds nothing leaves an existing file as it is.
                write_lines(chain(first, rows), output, append=bool(since))
    print_outcomes(outcomes)
    err.print(counted(sum(outcome.article_count for outcome in outcomes), "article"))
    if any(outcome.error for outcome in outcomes):
        raise typer.Exit(3 if first or earlier else 1)


@app.command("outlets")
@options.with_settings
def list_outlets(
    settings: options.Settings,
    server: options.Server = None,
) -> None:
    """List the outlets and groups that can be scraped by name."""
    from rich.table import Table

    from samestory.v1.scraper_pb2 import ListOutletsRequest
    from samestory_app.scraping import open_scraper

    with open_scraper(settings, server) as scraper:
        known = scraper.ListOutlets(ListOutletsRequest()).outlets
    table = Table("Name", "Title", "Groups", box=None)
    for one in sorted(known, key=lambda one: list(one.groups)[:1]):
        table.add_row(*map(one_line, (one.name, one.title, " ".join(one.groups))))
    out.print(table)


@app.command()
@options.with_settings
def doctor(
    settings: options.Settings,
    outlets: Outlets = None,
    server: options.Server = None,
) -> None:
    """Try each outlet's front page, feeds, sitemaps and an article, and say what works."""
    from samestory.v1.scraper_pb2 import CheckOutletsRequest
    from samestory_app.scraping import DEFAULT_GROUP, open_scraper

    named = outlets or settings.scraper.outlets or [DEFAULT_GROUP]
    working = []
    with open_scraper(settings, server, named) as scraper:
        for report in scraper.CheckOutlets(CheckOutletsRequest(outlets=outlets if server else ())):
            working.append(report.works)
            verdict = "works" if report.works else "FAILS"
            out.print(one_line(f"{report.outlet}: {verdict}"), style="bold", soft_wrap=True)
            for check in report.checks:
                unit = "words" if check.source == "article" else "links"
                result = one_line(f"{check.error or f'{check.count:,} {unit}'} ({check.url})")
                out.print(f"  {check.source:<11}{result}", soft_wrap=True)
    out.print(f"\n{sum(working)} of {len(working)} outlets work.")
    if not all(working):
        raise typer.Exit(1)
