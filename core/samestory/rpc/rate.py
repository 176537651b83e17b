"""How often one address may call a server."""

import threading

from samestory.errors import Overloaded


class RateLimit:
    """Counts each address's requests against a setting. A setting of 0 admits all."""

    def __init__(self, per_minute: int, setting: str) -> None:
        # Loaded here, since a one-off run has only socket files and never makes a limit.
        from limits import RateLimitItemPerMinute, storage, strategies

        self._rate = RateLimitItemPerMinute(per_minute)
        self._counts = strategies.FixedWindowRateLimiter(storage.MemoryStorage())
        self._setting = setting
        # Two hits at once may both start the storage's one expiry thread, which fails a request.
        self._counting = threading.Lock()

    def count(self, address: str) -> None:
        with self._counting:
            admitted = not self._rate.amount or self._counts.hit(self._rate, address)
        if not admitted:
            raise Overloaded(
                f"over {self._rate.amount:,} requests a minute came from this address "
                f"({self._setting}); try again in a minute",
                reason="TOO_MANY_REQUESTS",
            )
