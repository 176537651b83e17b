"""A scratch store of a list of articles, for what only a store can answer, such as a filter."""

from collections.abc import Iterator
from contextlib import contextmanager

from samestory.client import Client
from samestory.settings import Settings
from samestory_app.files.articles import ArticleFile
from samestory_app.runtime.launcher import PIPELINE, local_services, scratch_store
from samestory_app.runtime.store import ingest_and_wait


@contextmanager
def clustered(settings: Settings, file: ArticleFile) -> Iterator[tuple[Client, Settings]]:
    """Yield a client of a scratch store that holds the file's events, and the services' settings.

    Articles that could not be clustered join the file's faults.
    """
    with (
        scratch_store(settings) as scratch,
        local_services(scratch, *PIPELINE) as running,
        Client(running) as client,
    ):
        refused = ingest_and_wait(client, file.articles).refused
        file.faults += [f"article {name} was left out" for name in refused]
        yield client, running


def events_by_article(client: Client) -> dict[str, str]:
    return {one.article.id: one.event_id for one in client.articles() if one.event_id}
