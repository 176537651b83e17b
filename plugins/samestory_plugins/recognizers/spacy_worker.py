"""The process that runs spaCy, which would otherwise hold the enricher's interpreter."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from samestory.child import serve
from samestory.errors import Misconfigured, first_line

_UNUSED = ["tagger", "morphologizer", "parser", "senter", "attribute_ruler", "lemmatizer"]
# A pipeline that the hub did not give is not asked for again so soon, as that delays every start.
_RETRY_SECONDS = 3600
_loaded: dict[str, Any] = {}


def _local(name: str) -> str | Path | None:
    if name.isidentifier() and find_spec(name):
        return name
    return folder if (folder := Path(name).expanduser()).is_dir() else None


def _from_hub(name: str, cache_dir: Path) -> Path | None:
    if name.startswith(("/", "~", ".")):
        raise OSError("there is no such folder")
    repository, _, revision = (name if "/" in name else f"spacy/{name}").partition("@")
    refused = cache_dir / "unavailable" / repository
    if refused.exists() and time.time() - refused.stat().st_mtime < _RETRY_SECONDS:
        return None
    from huggingface_hub import snapshot_download

    for cached in (True, False):
        with suppress(Exception):  # The hub's client raises those of its HTTP library too.
            found = snapshot_download(
                repository,
                revision=revision or None,
                ignore_patterns="*.whl",
                local_files_only=cached,
            )
            return Path(found)
    with suppress(OSError):
        refused.parent.mkdir(parents=True, exist_ok=True)
        refused.touch()
    return None


def _pipeline(name: str, cache_dir: Path) -> Any:
    import spacy

    if name in _loaded:
        return _loaded[name]
    if not (source := _local(name) or _from_hub(name, cache_dir)):
        return None
    # The strings are the words seen in training, which take up to a second to load.
    pipeline = spacy.load(source, exclude=[*_UNUSED, "strings"])
    # Most pipelines give the recogniser an encoder of its own.
    shared = dict(pipeline.pipeline).get("tok2vec")
    if shared and not shared.listeners:
        pipeline.remove_pipe("tok2vec")
    return _loaded.setdefault(name, pipeline)


def _answer(names: list[str], texts: list[str], cache_dir: Path) -> object:
    """Each text's (start, end, label) by the first pipeline to be had, or None."""
    for name in names:
        try:
            if (pipeline := _pipeline(name, cache_dir)) is not None:
                break
        except (OSError, ValueError) as error:
            message = f"cannot load the spaCy pipeline {name}: {first_line(error)}"
            raise Misconfigured(message, reason="MODEL_MISSING") from None
    else:
        return None
    # The zone frees the words seen, which would otherwise pile up in a long run.
    with pipeline.memory_zone():
        return [
            [(found.start_char, found.end_char, found.label_) for found in doc.ents]
            for doc in pipeline.pipe(texts, batch_size=32)
        ]


@contextmanager
def _opened(pipelines: dict[str, str], cache_dir: Path) -> Iterator[Callable[..., object]]:
    if not any(map(find_spec, ("spacy_transformers", "spacy_curated_transformers"))):
        sys.modules["torch"] = None  # type: ignore[assignment]  # It takes 2 s and 300 MB.
    # The hub's pipelines were saved by an earlier minor version, which is harmless.
    warnings.filterwarnings("ignore", r"\[W095\]")
    from thinc.api import NumpyOps, set_current_ops

    set_current_ops(NumpyOps(use_blis=False))  # NumPy's own BLAS is faster.

    def answer(language: str, texts: list[str]) -> object:
        names = [pipelines[tag] for tag in (language, "*") if pipelines.get(tag)]
        return _answer(names, texts, cache_dir)

    with suppress(Misconfigured):  # The first request for its language says so.
        _answer([*filter(_local, pipelines.values())][:1], [], cache_dir)
    yield answer


if __name__ == "__main__":
    serve(_opened)
