"""Writing JSON Lines results."""

import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from samestory.errors import InvalidInput


def write_lines(rows: Iterable[Mapping[str, Any]], path: Path | None, append: bool = False) -> None:
    """Write one JSON object a line to `path`, or to standard output, as the rows arrive."""
    with path.open("ab" if append else "wb") if path else nullcontext(sys.stdout.buffer) as file:
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
            if append:  # A run that is killed resumes from what is in the file.
                file.flush()
        file.flush()


def check_output(path: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if path is None:
        return
    if path.is_dir() or not path.parent.is_dir():
        raise InvalidInput(f"cannot write {path}: it must be a file in a folder that exists")
    if path.exists() and any(one.exists() and path.samefile(one) for one in inputs):
        raise InvalidInput(f"{path} is also an input; write to another file")
