"""A user's file as bytes or text, within the limits on its size."""

import gzip
import io
import re
import zlib
from itertools import islice
from pathlib import Path

from samestory.decoding import decode
from samestory.errors import InvalidInput, first_line

MAX_FILE_BYTES = 2 * 2**30
# News packs about five to one. Up to the floor, anything may pack better.
MAX_PACKING = 200
PACKING_FLOOR = 128 * 2**20
# No real row packs into less than a byte.
ROWS_FLOOR = 2_000_000
_CHUNK = 2**22
_NOT_ASCII = re.compile(r"[^\x00-\x7f].{0,80}")


class TooLarge(InvalidInput):
    """A file is past a limit."""


class Budget:
    """How many bytes one file may unpack to, with all that is packed inside it."""

    def __init__(self, name: str | Path, packed: int) -> None:
        self._name = name
        self._rows = self._rows_left = max(ROWS_FLOOR, packed)
        self._limit = self._left = min(MAX_FILE_BYTES, max(PACKING_FLOOR, MAX_PACKING * packed))

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise TooLarge(
                f"{self._name} holds more than {self._limit // 2**20:,} MiB, the limit for a file "
                "of its size; unpack or split it"
            )

    def spend_rows(self, count: int) -> None:
        """A row takes far more memory than its bytes, if it has few."""
        self._rows_left -= count
        if self._rows_left < 0:
            raise TooLarge(
                f"{self._name} holds more than {self._rows:,} rows, the limit for a file of its "
                "size; unpack or split it"
            )


def read_packed(path: Path) -> bytes:
    """Read a file as it is."""
    try:
        size = path.stat().st_size
        Budget(path, size).spend(size)
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None


def gunzip(name: str | Path, data: bytes, budget: Budget) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            opening = file.read(PACKING_FLOOR // 2)
            budget.spend(len(opening))
            while chunk := file.read(_CHUNK):  # This finds an excess without holding it in memory.
                budget.spend(len(chunk))
            file.seek(len(opening))
            return opening + file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"cannot read {name}: {first_line(error)}") from None


def read_bytes(path: Path) -> bytes:
    """Read a file, unpacking it if its name ends in .gz."""
    data = read_packed(path)
    return gunzip(path, data, Budget(path, len(data))) if path.suffix.lower() == ".gz" else data


def read_text(path: Path) -> str:
    """Read a file, with every line end as "\\n"."""
    text = decode(read_bytes(path))
    if text is None or "\0" in text[:8]:
        raise InvalidInput(f"{path} is not text; save it as UTF-8")
    return unix_lines(text)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def to_text(name: str, data: bytes, encoding: str | None) -> str:
    """Decode a table in the encoding given, else as Unicode or Windows-1252."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise InvalidInput(f"no encoding is named {encoding!r}; try cp1251 or gbk") from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InvalidInput(f"{name} line {line} is not in the encoding {encoding}") from None
    text = decode(data)
    # Only a code page gives as many characters as bytes, some of them beyond ASCII.
    if text is None or "\0" in text[:8] or (len(text) == len(data) and _is_garbled(text)):
        raise InvalidInput(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252; name its encoding, as in "
            "--encoding cp1251 (--encoding utf-8 finds a broken byte)"
        )
    return text


def _is_garbled(text: str) -> bool:
    if text.isascii():
        return False
    from charset_normalizer.md import mess_ratio
    from ftfy.badness import is_bad

    sample = " ".join(match[0] for match in islice(_NOT_ASCII.finditer(text), 200))
    return is_bad(sample) or mess_ratio(sample, maximum_threshold=10) > 0.5
