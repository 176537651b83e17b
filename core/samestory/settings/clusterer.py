"""Settings of the clusterer's store and flow."""

from pydantic import Field, SecretStr

from samestory.settings.section import ServiceSection


class ClustererSettings(ServiceSection):
    listen: str = "127.0.0.1:7410"
    database_url: SecretStr = SecretStr("")
    """A PostgreSQL URL, `postgresql://user:password@host/name`. By default the store is the
    SQLite file `store.sqlite` in `data_dir`."""
    durable: bool = True
    """Whether each commit to SQLite waits for the disk. One-off runs turn it off; in a lasting
    store, a power cut could then damage the file."""
    writer: bool = True
    """Whether this clusterer works off the queue, beside any others, and may be elected to poll
    and to send alerts. All serve every call."""
    max_pending: int = Field(default=200_000, ge=1)
    """Ingest is refused, or a stream paused, while this many articles wait in the queue. A batch of
    up to 100 counts only those that wait in other small batches."""
    poll_minutes: float = Field(default=15, ge=0, le=10**6)
    """How often `serve` scrapes `scraper.outlets`. 0 for never."""
    freeze_days: float = Field(default=14, gt=0, le=100_000)
    """An event that has not changed for this long is no longer split or merged away."""
    summarizer: str = "quotes"
    """The plugin that writes the summaries of events with several reports. Any but `quotes` works
    in the background, and an event has a quoted summary until it is done."""
    outlet_groups: dict[str, list[str]] = Field(default_factory=dict)
    """Your own groups of outlets, each a name with a list: the columns of the coverage table."""
    retention_days: float = Field(default=0, ge=0, le=100_000)
    """Events last seen longer ago than this are deleted with their articles. 0 keeps all."""
