"""The int8 models on a CPU without VNNI, where sums of products could overflow 16 bits.

Valgrind runs the second process, and shows it a CPU with no more than AVX2.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table, read_jsonl
from samestory.features import ArticleTable
from samestory.inference.model import Model
from samestory.plugins.registry import load_plugins
from samestory.settings import Settings
from samestory.text import lead_of, opening_of
from samestory.v1.features_pb2 import ArticleFeatures

ARTICLES = 12


def run_models(data: Path, output: Path) -> None:
    """Save the embeddings of a few articles in four languages, and the scores of their pairs."""
    settings = Settings()
    rows = sorted(read_jsonl(data / "events" / "sea.jsonl.gz"), key=lambda row: row["event"])
    articles = [
        ArticleFeatures(title=row["title"], lead=lead_of(row["text"], 600))
        for row in rows[:ARTICLES]
    ]
    model = Model("embedding", settings.enricher.model, settings.cache_dir)
    texts = [opening_of(one.title, one.lead) for one in articles]
    vectors = model.run([model.encode(text, tokens=settings.enricher.tokens) for text in texts])
    scorer = load_plugins("scorer").get("cross-encoder").create(settings)
    left = np.arange(ARTICLES - 1)
    scores = scorer.score(ArticleTable(articles), left, left + 1)
    vnni = np._core._multiarray_umath.__cpu_features__["AVX512VNNI"]
    np.savez(output, vectors=vectors, scores=scores, vnni=vnni)


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = []
        for emulator in ([], ["valgrind", "--quiet", "--tool=none"]):
            output = Path(scratch, f"{len(runs)}.npz")
            command = [*emulator, sys.executable, "-m", __spec__.name, data, output]
            subprocess.run(command, check=True)
            runs.append(dict(np.load(output)))
    native, emulated = runs
    cosines = (native["vectors"] * emulated["vectors"]).sum(axis=1)
    change = np.abs(native["scores"] - emulated["scores"]).max()
    print_table(
        ["VNNI here", "VNNI under Valgrind", "Lowest cosine", "Largest change of a pair's score"],
        [[native["vnni"], emulated["vnni"], f"{cosines.min():.4f}", f"{change:.3f}"]],
    )


if __name__ == "__main__":
    (run_models if sys.argv[2:] else main)(*map(Path, sys.argv[1:]))
