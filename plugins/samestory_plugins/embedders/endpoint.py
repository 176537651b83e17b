"""Embeddings from a server that speaks OpenAI's `POST /embeddings`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from samestory.arrays import Floats
from samestory.errors import Misconfigured
from samestory.plugins.base import Host
from samestory.plugins.embedder import Embedder
from samestory_plugins.endpoint_options import EndpointOptions

# OpenAI takes 300,000 tokens in a request and 8,192 in a text. A token has at least one byte.
_REQUEST_BYTES = 300_000
_TEXT_BYTES = 8192


class EndpointEmbedder(Embedder):
    """Sends headlines and leads to an OpenAI-compatible server, such as vLLM or Ollama."""

    name = "openai"

    class Options(EndpointOptions):
        dimensions: int | None = Field(default=None, ge=1)
        """Asks for shorter vectors, which only some models can give."""
        chars: int = Field(default=1000, ge=1, le=_TEXT_BYTES)
        """How much of headline and lead is sent."""
        batch: int = Field(default=32, ge=1, le=2048)
        """The most texts in a request. OpenAI takes 2,048; some servers take only 32."""

    def __init__(self, options: Options, host: Host) -> None:
        from samestory_plugins.endpoints import Endpoint

        super().__init__(options, host)
        self._endpoint = Endpoint(self.name, options, "embeddings")

    @property
    def identity(self) -> str:
        options = self.options
        return f"{self._endpoint.url} {options.model} {options.dimensions} {options.chars}"

    @property
    def max_chars(self) -> int:
        return self.options.chars

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.array([row for batch in self._batches(texts) for row in self._ask(batch)])

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in texts:
            # The API refuses an empty text.
            data = (text[: self.options.chars].strip() or ".").encode()[:_TEXT_BYTES]
            if len(batch) == self.options.batch or size + len(data) > _REQUEST_BYTES:
                yield batch
                batch, size = [], 0
            batch.append(data.decode(errors="ignore"))
            size += len(data)
        yield batch

    def _ask(self, texts: list[str]) -> list[list[float]]:
        body: dict[str, Any] = {"input": texts, "encoding_format": "float"}
        if self.options.dimensions:
            body["dimensions"] = self.options.dimensions
        reply = self._endpoint.post(body)
        try:
            rows = {one["index"]: one["embedding"] for one in reply["data"]}
            return [rows[index] for index in range(len(texts))]
        except (KeyError, TypeError):
            message = f"{self._endpoint.url} did not answer with a vector for each text"
            raise Misconfigured(message) from None
