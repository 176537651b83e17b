"""Names found by spaCy, in a process of its own."""

import threading
from collections.abc import Sequence
from typing import Any

import structlog

from samestory.child import Child, Ended
from samestory.errors import SamestoryError
from samestory.plugins.base import Host
from samestory.plugins.recognizer import LABEL_TYPES, Recognizer, Span
from samestory.settings import Settings
from samestory.settings.entities import EntitySettings
from samestory.settings.section import Section

log = structlog.get_logger()


class Spacy(Recognizer):
    """spaCy's pipeline for each language. The first loads at the start, the others when needed."""

    name = "spacy"

    class Options(Section):
        pipelines: dict[str, str] = EntitySettings().spacy_pipelines
        """Follows `entities.spacy_pipelines` unless it is set here."""

    @classmethod
    def inherited(cls, settings: Settings) -> dict[str, Any]:
        return {"pipelines": settings.entities.spacy_pipelines}

    def __init__(self, options: Options, host: Host) -> None:
        super().__init__(options, host)
        self._replacing = threading.Lock()
        self._warned = False
        self._child = self._start()

    def knows(self, language: str) -> bool:
        known = self._ask(language, []) is not None
        if not (known or self._warned):
            self._warned = True
            log.warning(
                "no spaCy pipeline can be had for now, so names are found by their capitals; "
                "`python -m spacy download xx_ent_wiki_sm` installs one"
            )
        return known

    def find(self, texts: Sequence[str], language: str) -> list[list[Span]]:
        return [
            [Span(start, end, LABEL_TYPES[kind]) for start, end, kind in one if kind in LABEL_TYPES]
            for one in self._ask(language, texts)
        ]

    def close(self) -> None:
        self._child.close()

    def _start(self) -> Child:
        return Child(f"{__package__}.spacy_worker", self.options.pipelines, self.host.cache_dir)

    def _ask(self, language: str, texts: Sequence[str]) -> Any:
        child = self._child
        try:
            return child.ask(language, list(texts))
        except Ended:
            with self._replacing:
                if child is self._child:
                    child.close()
                    self._child = self._start()
            raise SamestoryError("spaCy's process ended; see the enricher's log") from None
