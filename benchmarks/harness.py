"""What the benchmarks share."""

import gzip
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

SAMESTORY = Path(sys.executable).with_name("samestory")

# No benchmark may call Wikimedia, whatever its articles allow.
os.environ["SAMESTORY_ENTITIES__RESOLVE"] = "off"
# Modules are compiled once, as pip does, and not at each start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [json.loads(line) for line in file]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak resident memory, together with that of any child processes."""


def run_process(*command: str | Path) -> Cost:
    """Run a whole process, which must succeed, and measure it."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    parent = psutil.Process(process.pid)
    ended, together = threading.Event(), [0]

    def watch() -> None:
        while not ended.wait(0.25):
            with suppress(psutil.Error):
                family = [parent, *parent.children(recursive=True)]
                together.append(sum(one.memory_info().rss for one in family))

    threading.Thread(target=watch).start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    finally:
        ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - started, max(usage.ru_maxrss / 2**10, max(together) / 2**20))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
