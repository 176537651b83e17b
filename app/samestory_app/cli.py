"""The `samestory` command."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from samestory.errors import SamestoryError
from samestory.logs import configure_logs
from samestory.progress import show_activities
from samestory_app.terminal import err, one_line, spinner

# The modules in `commands`, as `--help` lists them.
_PANELS = {
    "Files of articles": ("cluster", "topics", "entities", "quality"),
    "News sites": ("outlets", "pages"),
    "A lasting store": (
        "ingest",
        "events",
        "stories",
        "articles",
        "analytics",
        "corrections",
        "alerts",
        "coverage",
        "briefing",
        "report",
        "store",
    ),
    "Running and extending": ("serve", "health", "kb", "plugins"),
}


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for panel, modules in _PANELS.items():
        for name in modules:
            part = import_module(f"samestory_app.commands.{name}").app
            for command in (*part.registered_commands, *part.registered_groups):
                command.rich_help_panel = panel
            app.add_typer(part)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"samestory {version('samestory')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Group news articles into the events they report."""


def _unwind_on_signals() -> list[int]:
    """Make SIGTERM and SIGHUP act like Ctrl-C, so that temporary files are removed.

    The list gets the exit status of the one that came. Later ones must not cut the cleaning short.
    """
    caught: list[int] = []

    def unwind(number: int, _: object) -> None:
        if not caught:
            caught.append(128 + number)
            raise KeyboardInterrupt

    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP.
            signal.signal(number, unwind)
    return caught


def _run() -> int:
    try:
        build_app()()
    except SystemExit as end:
        return int(end.code or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (SamestoryError, OSError) as error:
        err.print(f"samestory: {one_line(str(error))}")
    except MemoryError:
        err.print("samestory: out of memory; split the input")
    return 1


def _leave(status: list[int]) -> None:
    """End without freeing every object, which takes half a second once models are loaded."""
    with suppress(OSError):  # Python's own exit then reports it.
        sys.stdout.flush()
        if status:
            os._exit(status[0])


def main() -> None:
    # gRPC's C core would repeat, in its own format, failures that we report in one line.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # After each product NumPy's threads would spin for a tenth of a second, on cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # A headline that the terminal's encoding lacks must not end the command.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # By default the collector runs every 700 objects, and spends a tenth of a run finding nothing.
    gc.set_threshold(100_000)
    configure_logs("warning")
    if err.is_terminal:
        show_activities(spinner)
    signalled = _unwind_on_signals()
    status: list[int] = []
    atexit.register(_leave, status)  # It runs after all that is registered later.
    code = _run()
    status.append(signalled[0] if signalled else code)
    sys.exit(status[0])
