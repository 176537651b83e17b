"""How often one address may call a server."""

from samestory.errors import Overloaded


class RateLimit:
    """Counts each address's requests against a setting. A setting of 0 admits all."""

    def __init__(self, per_minute: int, setting: str) -> None:
        # Loaded here, since a one-off run has only socket files and never makes a limit.
        from limits import RateLimitItemPerMinute, storage, strategies

        self._rate = RateLimitItemPerMinute(per_minute)
        self._counts = strategies.FixedWindowRateLimiter(storage.MemoryStorage())
        self._setting = setting

    def count(self, address: str) -> None:
        if self._rate.amount and not self._counts.hit(self._rate, address):
            raise Overloaded(
                f"over {self._rate.amount:,} requests a minute came from this address "
                f"({self._setting}); try again in a minute",
                reason="TOO_MANY_REQUESTS",
            )
