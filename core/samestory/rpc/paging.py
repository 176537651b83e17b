"""Page sizes and page tokens for List RPCs."""

import base64
import json
import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from google.protobuf.message import Message

from samestory.errors import InvalidInput
from samestory.limits import check_range, message_batches

DEFAULT_PAGE_SIZE = 50

R = TypeVar("R")
M = TypeVar("M", bound=Message)


class Page:
    """The page that a request with `page_size` and `page_token` asks for.

    A token holds the sort key of the last row served, so rows that come or go meanwhile shift
    nothing. Fetch `size + 1` rows that sort behind `after` (None at first), and call `cut`.
    `key` is the type of that sort key, or the types of its parts.
    """

    def __init__(self, request: Any, most: int, key: Any = int) -> None:
        self.size: int = request.page_size or min(DEFAULT_PAGE_SIZE, most)
        check_range(self.size, 1, most, "page_size")
        query = type(request)()
        query.CopyFrom(request)
        query.page_size, query.page_token = 0, ""
        self._query = request.DESCRIPTOR.name.encode() + query.SerializeToString(deterministic=True)
        self.after: Any = self._read(request.page_token, key) if request.page_token else None

    def cut(
        self, rows: Sequence[R], messages: Iterable[M], key: Callable[[R], Any]
    ) -> tuple[list[M], str]:
        """Return as many of the rows' messages as fit into a reply, and the next token."""
        page = next(message_batches(messages, self.size), [])
        if len(page) == len(rows):
            return page, ""
        data = json.dumps(key(rows[len(page) - 1])).encode()
        return page, base64.urlsafe_b64encode(self._checksum(data) + data).decode()

    def _checksum(self, data: bytes) -> bytes:
        return zlib.crc32(self._query + data).to_bytes(4)

    def _read(self, token: str, key: Any) -> Any:
        try:
            raw = base64.urlsafe_b64decode(token)
            # Anyone can compute the checksum, so it proves nothing about what the token holds.
            if raw[:4] == self._checksum(raw[4:]) and _fits(after := json.loads(raw[4:]), key):
                return after
        except (ValueError, RecursionError, OverflowError):
            pass
        raise InvalidInput(
            "page_token is damaged, or comes from a request with other fields",
            reason="BAD_PAGE_TOKEN",
            field="page_token",
        )


def _fits(value: Any, kind: Any) -> bool:
    """Whether the value is of the kind, and one that a database can hold."""
    if isinstance(kind, tuple):
        return type(value) is list and len(value) == len(kind) and all(map(_fits, value, kind))
    if kind is str:
        return type(value) is str and b"\0" not in value.encode()
    return type(value) in (int, kind) and math.isfinite(value) and abs(value) < 2**63
