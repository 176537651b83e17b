"""A user's file as bytes or text."""

import gzip
import zlib
from pathlib import Path

from samestory.decoding import decode
from samestory.errors import InvalidInput, first_line

MAX_FILE_BYTES = 2 * 2**30


def read_bytes(path: Path) -> bytes:
    """Read a file, unpacking it if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if file.seekable():  # Seeking finds an excess without holding it in memory.
                file.seek(MAX_FILE_BYTES)
                check_file_size(path, MAX_FILE_BYTES + len(file.read(1)))
                file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        raise InvalidInput(f"cannot read {path}: {cause}") from None


def check_file_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InvalidInput(f"{path} holds more than {MAX_FILE_BYTES // 2**30} GiB; split it")


def read_text(path: Path) -> str:
    """Read a file, with every line end as "\\n"."""
    text = decode(read_bytes(path))
    if text is None or "\0" in text[:8]:
        raise InvalidInput(f"{path} is not text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
