"""Choosing and loading the model that finds names in a language."""

import threading
from functools import cache, partial

import structlog

from samestory.errors import Misconfigured
from samestory.settings import Settings
from samestory_enricher.entities.recognition.spacy_ner import SpacyProcess
from samestory_enricher.entities.recognition.spans import Recognizer
from samestory_enricher.entities.recognition.transformer_ner import TransformerRecognizer

log = structlog.get_logger()


class Models:
    """Loads a transformer, or fetches a pipeline, when an article first needs it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings.entities
        self._cache_dir = settings.cache_dir
        self._device = settings.device
        self._lock = threading.Lock()
        self._process = None
        if self._settings.recognizer == "spacy":
            self._process = SpacyProcess(self._settings.spacy_pipelines.values(), self._cache_dir)
        self._spacy = cache(self._load_spacy)
        self._transformer = cache(self._load_transformer)
        self._stand_in = cache(self._load_stand_in)
        self._warn_once = cache(self._warn_of_no_pipeline)

    def for_language(self, language: str) -> tuple[Recognizer | None, bool]:
        """Return the model, if any, and whether it only stands in for a missing spaCy pipeline."""
        with self._lock:
            if self._settings.recognizer == "transformers":
                return self._transformer(), False
            if self._settings.recognizer != "spacy":
                return None, False
            for tag in (language, "*"):
                name = self._settings.spacy_pipelines.get(tag)
                if name and (pipeline := self._spacy(name)):
                    return pipeline, False
            self._warn_once()
            # It knows only English, and takes every German noun for a name.
            return (self._stand_in() if language == "en" else None), True

    def close(self) -> None:
        if self._process:
            self._process.close()

    def _load_spacy(self, name: str) -> Recognizer | None:
        if self._process and self._process.has(name):
            return partial(self._process.find, name)
        return None

    def _load_transformer(self) -> Recognizer:
        return TransformerRecognizer(
            self._settings.transformers_model, self._cache_dir, self._device
        )

    def _warn_of_no_pipeline(self) -> None:
        log.warning(
            "no spaCy pipeline can be had, so a transformer finds names in English and capitals "
            "in other languages; `python -m spacy download xx_ent_wiki_sm` installs one",
            model=self._settings.transformers_model,
        )

    def _load_stand_in(self) -> Recognizer | None:
        try:
            return self._transformer()
        except Misconfigured as error:
            log.warning("names are found by their capitals alone", cause=str(error))
            return None
