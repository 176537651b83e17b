"""Reading the API's replies: the pages of lists and searches, streams of changes, enums."""

import time
from collections.abc import Callable, Iterator
from copy import copy
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from samestory.errors import Unavailable

RETRY_SECONDS = 1

T = TypeVar("T")


class Found(Generic[T]):
    """The results of a search. Pages after the first are fetched as it is iterated."""

    def __init__(self, method: Callable[[Any], Any], request: Any, limit: int | None) -> None:
        self._method, self._request, self._limit = method, request, limit
        self._first = method(request)
        self.total: int = self._first.total_size
        """How many there are, whatever the limit."""

    def __iter__(self) -> Iterator[T]:
        request = copy(self._request)
        request.page_token = self._first.next_page_token
        later = pages(self._method, request, "matches") if request.page_token else ()
        return islice(chain(self._first.matches, later), self._limit)


def pages(method: Callable[[Any], Any], request: Any, items: str) -> Iterator[Any]:
    """Yield the field `items` of every page of a List RPC."""
    while True:
        reply = method(request)
        yield from getattr(reply, items)
        if not reply.next_page_token:
            return
        request.page_token = reply.next_page_token


def changes(method: Callable[[Any], Any], request: Any) -> Iterator[Any]:
    """Yield the changes of a Watch RPC. One that follows the store resumes after outages."""
    connected = False
    while True:
        try:
            for reply in method(request):
                connected = True
                yield from reply.changes
                request.cursor = max(request.cursor, reply.cursor)
            return
        except Unavailable:
            if request.stop_when_current or not connected:
                raise
        time.sleep(RETRY_SECONDS)


def short_name(value_name: str) -> str:
    """Turn the name of an enum's value, such as CHANGE_KIND_SPLIT, into "split"."""
    return value_name.split("_", 2)[2].lower()
