"""Tuning an embedding so that one cosine tells events apart, and a lower one stories."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from samestory.arrays import Floats, Ints
from samestory.inference import tuning
from samestory.inference.export import shorten_embedder
from samestory.inference.model import encode
from samestory.limits import batched
from samestory.text import opening_of

BATCH = 96
UNKNOWN = -1
_RANK = 32
_LEARNING_RATE = 7e-4
# Texts of about one length run together, so that little is padding.
_RUN = 32
# Front pages give many bare headlines, so this share of articles is shown without its lead.
_HEADLINE_ONLY = 0.2
# A batch is made of knots: some reports of one event, and some of the nearest outsiders.
_REPORTS, _OUTSIDERS, _NEAR = 4, 3, 12
# Absolute margins, so that one threshold fits every corpus: for each level the cosine that its
# pairs should pass, the one that other pairs should stay under, and its share of the loss.
_EVENT, _STORY = (0.78, 0.72, 1.0), (0.58, 0.52, 0.5)
_PULL, _PUSH = 10, 30
# How firmly unrelated articles keep the order of likeness that the untuned model gives them.
# Topics and search live on that order.
_KEEP, _SOFTNESS = 0.1, 0.06
# The saved adapter has this share of the tuned one's strength. At full strength it knows its
# training days by heart, and does worse on new ones.
_STRENGTH = 0.6
# One large corpus must not decide what all others are like.
_FULL_SAY_ARTICLES = 1500


@dataclass(frozen=True)
class Openings:
    """The headlines and leads of one corpus, each with a number for its event and its story."""

    titles: Sequence[str]
    leads: Sequence[str]
    events: Ints
    stories: Ints
    """All UNKNOWN if the corpus has no story labels."""


def tune_embedding(
    corpora: Sequence[Openings],
    base: str,
    start: Path | None,
    tokens: int,
    steps: int,
    folder: Path,
    on_progress: Callable[[int], None],
) -> None:
    """Write a PEFT adapter for the sentence-transformers model `base` into `folder`.

    It carries on from the adapter in `start`, if there is one.
    """
    with tuning.loading(base) as (source, revision, options):
        model = SentenceTransformer(source, revision=revision, device="cpu", model_kwargs=options)
    adapted = tuning.with_adapter(model[0].auto_model, _RANK, start=start)
    shorten_embedder(model)
    rules, chance = tuning.plain_rules(model.tokenizer), random.Random(0)

    def embed(texts: Sequence[str]) -> Any:
        encodings = [encode(rules, [text], tokens) for text in texts]
        order = np.argsort(list(map(len, encodings)), kind="stable")
        with tuning.mixed_precision():
            parts = [
                model(dict(tuning.padded(model.tokenizer, run)))["sentence_embedding"]
                for run in batched((encodings[row] for row in order), _RUN)
            ]
        return torch.nn.functional.normalize(torch.cat(parts).float())[order.argsort()]

    with torch.no_grad():
        untuned = [embed(list(map(opening_of, one.titles, one.leads))) for one in corpora]
    # The newest vector of each article, by which the outsiders are chosen.
    newest = [one.numpy().copy() for one in untuned]

    def loss(batch: tuple[int, Ints]) -> Any:
        which, rows = batch
        corpus = corpora[which]
        shown = [(corpus.titles[row], corpus.leads[row]) for row in rows]
        vectors = embed(
            [
                title if title and chance.random() < _HEADLINE_ONLY else opening_of(title, lead)
                for title, lead in shown
            ]
        )
        newest[which][rows] = vectors.detach().numpy()
        return _loss(vectors, untuned[which][rows], corpus.events[rows], corpus.stories[rows])

    def batches() -> Iterator[tuple[int, Ints]]:
        say = [min(len(one.events), _FULL_SAY_ARTICLES) for one in corpora]
        for which in chance.choices(range(len(corpora)), say, k=steps):
            yield which, _knots(corpora[which].events, newest[which], chance)

    _scale(adapted, 1 / _STRENGTH)
    for _ in tuning.descend(adapted, batches(), steps, loss, _LEARNING_RATE):
        on_progress(1)
    _scale(adapted, _STRENGTH)
    adapted.half().save_pretrained(folder)


def _scale(adapted: Any, factor: float) -> None:
    for name, weights in adapted.named_parameters():
        if "lora_B" in name:
            weights.data *= factor


def _knots(events: Ints, vectors: Floats, chance: random.Random) -> Ints:
    sizes = np.bincount(events)[events]
    # Large events get more than their share of batches, but less than their share of articles.
    odds = np.cumsum(np.where(sizes > 1, sizes**-0.3, 0.1)).tolist()
    rows: dict[int, None] = {}
    for seed in chance.choices(range(len(events)), cum_weights=odds, k=BATCH):
        same = events == events[seed]
        reports = np.flatnonzero(same).tolist()
        likeness = np.where(same, -1, np.einsum("ij,j->i", vectors, vectors[seed]))
        near = np.argsort(-likeness)[:_NEAR].tolist()
        rows |= dict.fromkeys(chance.sample(reports, min(len(reports), _REPORTS)))
        rows |= dict.fromkeys(chance.sample(near, min(len(near), _OUTSIDERS)))
        if len(rows) >= BATCH:
            break
    return np.array(list(rows)[:BATCH])


def _loss(vectors: Any, untuned: Any, events: Ints, stories: Ints) -> Any:
    """Multi-similarity (Wang et al. 2019) at each level, and the untuned order for the rest."""
    cosines, others = vectors @ vectors.T, ~torch.eye(len(events), dtype=torch.bool)
    one_event = torch.from_numpy(events[:, None] == events)
    one_story = torch.from_numpy((stories[:, None] == stories) & (stories != UNKNOWN)) | one_event

    def excess(values: Any, chosen: Any, sharpness: float) -> Any:
        total = (torch.exp(sharpness * values) * chosen).sum(dim=1)
        return torch.log1p(total).mean() / sharpness

    def level(near: Any, far: Any, above: float, below: float, share: float) -> Any:
        return share * (excess(above - cosines, near, _PULL) + excess(cosines - below, far, _PUSH))

    def order(values: Any) -> Any:
        return torch.log_softmax((values / _SOFTNESS).masked_fill(one_story, -1e4), dim=1)

    total = level(one_event & others, ~one_event, *_EVENT)
    if (stories != UNKNOWN).any():
        total += level(one_story & ~one_event, ~one_story, *_STORY)
    drift = torch.nn.functional.kl_div(
        order(cosines), order(untuned @ untuned.T), reduction="batchmean", log_target=True
    )
    return total + _KEEP * drift
