"""The quality of events and stories on the scored sets, each left out of all fitting."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import typer
from scipy.cluster.hierarchy import fcluster, linkage

from benchmarks.folds import FOLDS, Enriched, Study
from benchmarks.harness import print_table
from benchmarks.training_sets import BIG, DEVELOPMENT, FURTHER, ORDINARY, SCORED, SET_ASIDE
from samestory.features import ArticleTable
from samestory.logs import configure_logs
from samestory.spaces import vector_kind
from samestory_app.quality.evaluation import figures_of
from samestory_app.runtime.config import load_settings
from samestory_clusterer.pipeline.run import Clustering
from samestory_scorer.combination import SHIPPED_MODELS, ScoringModel
from samestory_scorer.scoring import selected_model

Figures = dict[str, dict[str, float]]
"""By set."""
GROUPS = {
    "Ordinary days": ORDINARY,
    "Big days": BIG,
    "Further sets": FURTHER,
    "Set aside": SET_ASIDE,
}
BIG_EVENT = 40
# The tests of a quality floor use these, so no shipped model may.
FLOOR_SETS = ("gvc", "sea")
RERANKED_SETS = ("en-2019-09", "en-2023-10-03", "pl-2023-10-03", "zh-2026-07-25-rest")


def cell(figures: Figures, names: list[str] | tuple[str, ...], level: str = "") -> str:
    found = [figures[name] for name in names if f"{level}bcubed_f1" in figures[name]]
    if not found:
        return ""
    bcubed, pairwise = (
        fmean(one[f"{level}{m}_f1"] for one in found) for m in ("bcubed", "pairwise")
    )
    return f"{bcubed:.3f} / {pairwise:.2f}"


def left_out(study: Study, folder: Path) -> Iterator[tuple[str, Enriched, ScoringModel]]:
    """Each scored set with a model that has not seen it. The models are kept in `folder`."""
    for number, fold in enumerate(FOLDS if study.uses_scored else [SCORED]):
        if not (path := folder / f"fold-{number}.json").exists():
            (study.without(fold) if study.uses_scored else selected_model(study.settings)).write(
                path
            )
        yield from ((name, study.enriched(name), ScoringModel.read(path)) for name in fold)


def average_linkage(study: Study, level: str) -> Figures:
    """The baseline, at the one threshold that is best for the scored sets themselves."""
    tried: dict[float, Figures] = {threshold: {} for threshold in np.arange(0.1, 0.7, 0.02)}
    for name in SCORED:
        one = study.enriched(name)
        tree = linkage(ArticleTable(one.pairs.articles).embeddings, "average", "cosine")
        for threshold, figures in tried.items():
            labels = fcluster(tree, threshold, "distance")
            figures[name] = figures_of(one.file, Clustering(one.pairs.articles, labels, labels))
    key = f"{level}bcubed_f1"
    return max(tried.values(), key=lambda figures: sum(one.get(key, 0) for one in figures.values()))


def largest_event(one: Enriched) -> int:
    return max(Counter(one.file.labels.values()).values())


def report(study: Study, folder: Path, baselines: bool) -> None:
    ours, flat = {}, {}
    for name, one, model in left_out(study, folder):
        found = one.cluster(study.settings, model)
        ours[name] = figures_of(one.file, found)
        flat[name] = figures_of(one.file, Clustering(found.features, found.events, found.events))
    columns = {"Events": (ours, ""), "Stories": (ours, "story_")}
    if baselines:
        columns |= {
            "Events by average linkage": (average_linkage(study, ""), ""),
            "Stories by average linkage": (average_linkage(study, "story_"), "story_"),
            "Events as stories": (flat, "story_"),
        }
    big = [name for name in SET_ASIDE if largest_event(study.enriched(name)) >= BIG_EVENT]
    rows = {name: (name,) for name in DEVELOPMENT} | GROUPS
    rows[f"Set aside: the {len(big)} with a big event"] = tuple(big)
    print_table(
        ["B-cubed / pairwise F1", *columns],
        (
            [label, *(cell(figures, names, level) for figures, level in columns.values())]
            for label, names in rows.items()
        ),
    )


def main(
    data: Path,
    ship: Annotated[bool, typer.Option(help="Fit and replace the shipped model.")] = False,
    baselines: Annotated[bool, typer.Option(help="Also run the baselines.")] = False,
    preset: str = "default",
    assignments: Annotated[list[str] | None, typer.Option("--set")] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Embedding models to take turns with.")
    ] = None,
    keep: Annotated[Path | None, typer.Option(help="Keep features and models here.")] = None,
) -> None:
    configure_logs("error")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        settings = load_settings(None, preset, assignments or (), data_dir=folder)
        study = Study(settings, data, folder, models or ())
        if ship:
            model = study.without(FLOOR_SETS)
            if vector_kind(settings) != "fast":
                model = study.with_reranking(model, RERANKED_SETS)
            model.write(SHIPPED_MODELS[vector_kind(settings)])
        else:
            report(study, folder, baselines)


if __name__ == "__main__":
    typer.run(main)
