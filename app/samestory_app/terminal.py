"""What a person sees: results on standard output, progress and notes on standard error."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)

# Headlines are text: never markup, emoji codes or something to colour.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

_CONTROL_OR_SPACE = re.compile(r"[\x00-\x20\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def one_line(text: str) -> str:
    """Make foreign text safe to print: no line breaks and no escape sequences."""
    return _CONTROL_OR_SPACE.sub(" ", text).strip()


def progress() -> Progress:
    """Progress bars that show on a terminal and vanish when done."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not err.is_terminal,
    )


@contextmanager
def spinner(description: str) -> Iterator[Callable[[str], None]]:
    """A line for a step of unknown length. What it yields changes the line's text."""
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=err, transient=True, redirect_stdout=False) as line:
        task = line.add_task(one_line(description))
        yield lambda text: line.update(task, description=one_line(text))
