"""Names found by spaCy, in a process of its own."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from samestory.errors import Misconfigured, SamestoryError
from samestory_enricher.entities.recognition.spans import LABEL_TYPES, Span


class SpacyProcess:
    """Starts at once and loads the pipelines that are installed, while the enricher starts too."""

    def __init__(self, pipelines: Iterable[str], cache_dir: Path) -> None:
        self._arguments = (list(pipelines), cache_dir)
        self._lock = threading.Lock()
        self._start()

    def has(self, pipeline: str) -> bool:
        """Whether it is an installed package, a folder or on the Hugging Face hub."""
        return self._ask(pipeline, []) is not None

    def find(self, pipeline: str, texts: Sequence[str]) -> list[list[Span]]:
        return [
            [Span(start, end, LABEL_TYPES[kind]) for start, end, kind in one if kind in LABEL_TYPES]
            for one in self._ask(pipeline, texts)
        ]

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    def _start(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-Pm", f"{__package__}.spacy_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the service, which drains first.
        )
        self._send(self._arguments)

    def _send(self, message: object) -> None:
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def _ask(self, pipeline: str, texts: Sequence[str]) -> Any:
        with self._lock:
            try:
                self._send((pipeline, list(texts)))
                answer = pickle.load(self._process.stdout)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                self.close()
                self._start()
                raise SamestoryError("spaCy's process ended; see the enricher's log") from None
        if isinstance(answer, str):
            raise Misconfigured(
                f"cannot load the spaCy pipeline {pipeline}: {answer}", reason="MODEL_MISSING"
            )
        return answer
