"""Calling a service of this process through its stubs, with no server, socket or serialising."""

import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import grpc
import structlog

from samestory.errors import Misconfigured, SamestoryError, Unavailable, first_line

SCHEME = "local:"
_PACKAGE = "samestory.v1"
_offered: dict[str, dict[str, object]] = {}

log = structlog.get_logger()


def generated_for(servicer: object) -> tuple[str, Callable[[object, Any], None]]:
    """The name of a servicer's service, and the generated function that adds it to a server."""
    base = next(kind for kind in type(servicer).__mro__ if kind.__module__.startswith(_PACKAGE))
    add = getattr(sys.modules[base.__module__], f"add_{base.__name__}_to_server")
    return f"{_PACKAGE}.{base.__name__.removesuffix('Servicer')}", add


def new_address() -> str:
    return f"{SCHEME}{uuid.uuid4()}"


@contextmanager
def offering(address: str, servicers: Sequence[object]) -> Iterator[None]:
    """Let channels to `address` reach the servicers, for the length of the block."""
    _offered[address] = {generated_for(servicer)[0]: servicer for servicer in servicers}
    try:
        yield
    finally:
        del _offered[address]


class _Call:
    """What a servicer sees as its context, and the caller of a stream as its replies."""

    def __init__(self, channel: "LocalChannel") -> None:
        self._channel, self._ended = channel, False
        self._callbacks: list[Callable[[], object]] = []
        self.replies: Iterator[Any] = iter(())

    def is_active(self) -> bool:
        return not (self._ended or self._channel.closed)

    def peer(self) -> str:
        return "local"

    def time_remaining(self) -> None:
        return None

    def add_callback(self, callback: Callable[[], object]) -> bool:
        self._callbacks.append(callback)
        return True

    def send_initial_metadata(self, metadata: object) -> None:
        """There are no headers within one process."""

    def cancel(self) -> None:
        self._ended = True
        while self._callbacks:
            self._callbacks.pop()()

    def __iter__(self) -> Iterator[Any]:
        try:
            with _our_errors():
                yield from self.replies
        finally:
            self.cancel()


@contextmanager
def _our_errors() -> Iterator[None]:
    try:
        yield
    except SamestoryError:
        raise
    except Exception as error:
        log.exception("call failed")
        raise SamestoryError(f"internal error: {first_line(error)}") from error


class LocalChannel(grpc.Channel):
    def __init__(self, peer: str, address: str) -> None:
        self._peer, self._address, self.closed = peer, address, False

    def servicer(self, service: str) -> Any:
        if self.closed:  # Not Unavailable, which callers would wait out.
            raise Misconfigured(f"the connection to {self._peer} is closed", reason="CLOSED")
        if (servicer := _offered.get(self._address, {}).get(service)) is None:
            raise Unavailable(f"{self._peer} has stopped")
        return servicer

    def _method(self, path: str, streams: bool) -> Any:
        _, service, name = path.split("/")

        def call(request: Any, **_: Any) -> Any:
            servicer = self.servicer(service)
            context = _Call(self)
            with _our_errors():
                reply = getattr(servicer, name)(request, context)
            if not streams:
                return reply
            context.replies = reply
            return context

        return call

    def unary_unary(self, method: str, *_: Any, **__: Any) -> Any:
        return self._method(method, streams=False)

    def unary_stream(self, method: str, *_: Any, **__: Any) -> Any:
        return self._method(method, streams=True)

    stream_unary, stream_stream = unary_unary, unary_stream

    def subscribe(self, callback: Any, try_to_connect: bool = False) -> None:
        callback(grpc.ChannelConnectivity.READY)

    def unsubscribe(self, callback: Any) -> None:
        """Its state never changes, so there is nothing to end."""

    def close(self) -> None:
        self.closed = True

    def __enter__(self) -> "LocalChannel":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Plain:
    """Calls the `plain` object of a servicer in this process, so that no message is built."""

    def __init__(self, channel: LocalChannel, service: str) -> None:
        self._channel, self._service = channel, f"{_PACKAGE}.{service}"

    def __getattr__(self, name: str) -> Any:
        return _our_errors()(getattr(self._channel.servicer(self._service).plain, name))
