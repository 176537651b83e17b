"""Every feature through every interface, on a small and a large input.

A command is timed once, as a whole process, and so is its peer. The RPCs, HTTP calls and views are
those of one `samestory serve`. Work on a batch is timed once, and a query gives a median.
"""

import tempfile
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.features.commands import time_commands
from benchmarks.features.library import time_library
from benchmarks.features.served import time_server
from benchmarks.features.workload import Timing, Workload
from benchmarks.harness import print_table
from samestory.logs import configure_logs

PARTS = {"library": time_library, "commands": time_commands, "server": time_server}
Part = StrEnum("Part", list(PARTS))


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def cells(timing: Timing) -> list[str]:
    beside = f"{timing.peer} {duration(timing.peer_seconds)}" if timing.peer else ""
    return [timing.input, duration(timing.seconds), beside]


def timings(part: str, data: Path, size: int) -> list[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        return list(PARTS[part](Workload(data, size, Path(folder))))


def rows(part: str, data: Path, sizes: list[int]) -> Iterator[list[str]]:
    for same in zip(*(timings(part, data, size) for size in sizes), strict=True):
        yield [same[-1].feature, *(cell for one in same for cell in cells(one))]


def main(
    data: Path,
    only: Annotated[list[Part] | None, typer.Option(help="Time only this part.")] = None,
    size: Annotated[list[int] | None, typer.Option(min=50, max=8000, help="Articles.")] = None,
) -> None:
    configure_logs("warning")
    sizes = size or [50, 1000]
    for part in only or PARTS:
        print_table(
            [part.title(), *["Input", "Time", "Beside"] * len(sizes)], rows(part, data, sizes)
        )
        print()


if __name__ == "__main__":
    typer.run(main)
