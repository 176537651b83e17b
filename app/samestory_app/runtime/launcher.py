"""Starting services inside this process."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from pydantic import SecretStr

from samestory.rpc import local
from samestory.rpc.server import serve
from samestory.settings import Settings

# In the order of starting: each may call those before it, so it stops before they do.
SERVICES = ("scraper", "enricher", "scorer", "clusterer", "web")
PIPELINE = ("enricher", "scorer", "clusterer")


@contextmanager
def running(settings: Settings, *names: str) -> Iterator[None]:
    """Serve the named services where the settings say, for the length of the block."""
    with ExitStack() as stack:
        sockets: dict[str, str] = {}
        if settings.security.certificate:
            # A certificate is made for outside callers, so neighbours call each other without it.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="samestory-"))
            for name in set(names) - {"web"}:
                if not settings.service(name).address:
                    sockets[name] = f"unix:{Path(folder, name)}"
                    settings = settings.changed(name, address=sockets[name])
        for name in sorted(names, key=SERVICES.index):
            if name == "web":
                stack.enter_context(import_module("samestory_app.web.server").serve_web(settings))
            else:
                open_service = import_module(f"samestory_{name}.service").open_service
                stack.enter_context(serve(name, open_service, settings, sockets.get(name)))
        yield


@contextmanager
def private_services(settings: Settings, *names: str) -> Iterator[Settings]:
    """Serve on sockets that only this user can open; yield the settings that reach them."""
    with tempfile.TemporaryDirectory(prefix="samestory-") as folder:
        settings = settings.changed("clusterer", poll_minutes=0)
        for name in names:
            settings = settings.changed(name, listen=f"unix:{Path(folder, name)}", address="")
        # The folder's rights guard the sockets. The token is still needed for other services.
        token = settings.security.presented_token
        unguarded = settings.changed("security", read_tokens=[], write_tokens=[], token=token)
        with running(unguarded, *names):
            yield settings


@contextmanager
def local_services(settings: Settings, *names: str) -> Iterator[Settings]:
    """Open services that only this process can call, with no server; yield their settings."""
    settings = settings.changed("clusterer", poll_minutes=0)
    for name in names:
        settings = settings.changed(name, address=local.new_address())
    with ExitStack() as stack:
        for name in sorted(names, key=SERVICES.index):
            draining = threading.Event()
            opened = import_module(f"samestory_{name}.service").open_service(settings, draining)
            servicers = stack.enter_context(opened)
            stack.enter_context(local.offering(settings.service(name).address, servicers))
            stack.callback(draining.set)
        yield settings


@contextmanager
def scratch_store(settings: Settings) -> Iterator[Settings]:
    """Yield settings for a one-off run: an empty store and index, and the user's entity base."""
    with tempfile.TemporaryDirectory(prefix="samestory-") as folder:
        base = settings.entities.base or settings.data_dir / "entities.sqlite"
        yield (
            settings.model_copy(update={"data_dir": Path(folder)})
            .changed("entities", base=base)
            .changed("enricher", qdrant_url="")
            .changed("clusterer", database_url=SecretStr(""), durable=False)
            .changed("clusterer", retention_days=0, max_pending=10**9)
        )
