"""`samestory health`: the check that a container runs on itself."""

from typing import Annotated

import typer

from samestory.errors import Unavailable
from samestory_app import options
from samestory_app.commands.serve import Service

app = typer.Typer()

_SECONDS = 5


@app.command()
@options.with_settings
def health(
    settings: options.Settings,
    service: Annotated[Service, typer.Argument(metavar="SERVICE")],
) -> None:
    """Succeed if a service answers on this machine, where the settings say that it listens."""
    import socket

    from samestory.rpc.health import problem_of

    name = service.value
    if name == "web":
        host, _, port = settings.web.listen.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), _SECONDS).close()
        except (OSError, ValueError):
            raise Unavailable(f"cannot reach the web page at {settings.web.listen}") from None
    # Its address may lead to any replica, and this one is meant.
    elif problem := problem_of(settings.changed(name, address=""), name, _SECONDS):
        raise Unavailable(problem)
