"""Fitting a group model to measured pairs of groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from samestory.arrays import Bools, Floats
from samestory_scorer.combination import Network

# Small networks that start differently err differently, so their mean is steadier than one large.
_NETWORKS, _UNITS = 4, 48
_STEPS, _BATCH, _RATE, _PENALTY = 2000, 1000, 0.01, 1e-4


@dataclass(frozen=True)
class Judged:
    """Pairs of groups, with whether each should merge and how much depends on it."""

    measures: Mapping[str, Floats]
    merge: Bools
    weight: Floats


def fit_network(judged: Sequence[Judged], rough: bool = False) -> Network:
    """A `rough` one is made in a fraction of the time."""
    import torch

    count, steps = (1, _STEPS // 2) if rough else (_NETWORKS, _STEPS)
    names = list(judged[0].measures)
    inputs = np.concatenate(
        [np.array([one.measures[name] for name in names], np.float32).T for one in judged]
    )
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.02
    scaled = torch.from_numpy((inputs - mean) / spread)
    merge = torch.from_numpy(np.concatenate([one.merge for one in judged])).float()
    weight = np.concatenate([one.weight for one in judged]).astype(np.float64)
    chance = np.random.default_rng(0)

    def drawn(scale: float, *shape: int) -> torch.Tensor:
        return torch.tensor(chance.normal(0, scale, shape), dtype=torch.float32, requires_grad=True)

    weights, biases = drawn(0.15, len(names), count * _UNITS), drawn(0, count * _UNITS)
    outputs, bias = drawn(0.2, count, _UNITS), drawn(0, count)
    parts = [{"params": [weights, outputs], "weight_decay": _PENALTY}, {"params": [biases, bias]}]
    optimizer = torch.optim.Adam(parts, _RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for rows in chance.choice(len(weight), (steps, _BATCH), p=weight / weight.sum()):
        hidden = torch.relu(scaled[rows] @ weights + biases).view(_BATCH, count, _UNITS)
        odds, truth = (hidden * outputs).sum(dim=2) + bias, merge[rows, None].expand(-1, count)
        loss = count * torch.nn.functional.binary_cross_entropy_with_logits(odds, truth)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()

    def listed(values: Floats) -> list[float]:
        return values.astype(np.float64).round(4).ravel().tolist()

    layer = weights.detach().numpy() / spread[:, None]
    return Network(
        inputs=names,
        weights=listed(layer),
        biases=listed(biases.detach().numpy() - mean @ layer),
        outputs=listed(outputs.detach().numpy() / count),
        bias=round(bias.mean().item(), 4),
    )


def blended(one: Network, other: Network, share: float) -> Network:
    """The network that gives `share` of one's log-odds, and the rest of the other's."""
    layers = [np.reshape(part.weights, (len(part.inputs), -1)) for part in (one, other)]
    return Network(
        inputs=one.inputs,
        weights=np.hstack(layers).ravel().tolist(),
        biases=one.biases + other.biases,
        outputs=[share * w for w in one.outputs] + [(1 - share) * w for w in other.outputs],
        bias=share * one.bias + (1 - share) * other.bias,
    )
