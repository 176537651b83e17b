"""Fitting a group model to measured pairs of groups."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from samestory.arrays import Floats
from samestory_scorer.combination import Network

# Small networks that start differently err differently, so their mean is steadier than one large.
_NETWORKS, _UNITS = 4, 24
_DRAWN, _PASSES = 200_000, 6
_PENALTY = 0.3


@dataclass(frozen=True)
class Judged:
    """Pairs of groups, with how true it is that each is one."""

    measures: Mapping[str, Floats]
    share: Floats
    """Of the pairs of reports across the two groups, the share that belong together."""
    weight: Floats


def fit_network(judged: Sequence[Judged], rough: bool = False) -> Network:
    """A `rough` one is made in a fraction of the time."""
    count = 1 if rough else _NETWORKS
    names = list(judged[0].measures)
    inputs = np.concatenate(
        [np.array([one.measures[name] for name in names], np.float32).T for one in judged]
    )
    share = np.concatenate([one.share for one in judged])
    weight = np.concatenate([one.weight for one in judged]).astype(np.float64)
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.02
    weights, biases, outputs, bias = [], [], [], 0.0
    for seed in range(count):
        chance = np.random.default_rng(seed)
        rows = chance.choice(len(share), _DRAWN, p=weight / weight.sum())
        network = MLPClassifier(
            [_UNITS],
            alpha=_PENALTY,
            batch_size=1000,
            learning_rate_init=0.004,
            max_iter=_PASSES,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit((inputs[rows] - mean) / spread, chance.random(_DRAWN) < share[rows])
        weights.append(network.coefs_[0] / spread[:, None])
        biases.append(network.intercepts_[0] - mean @ weights[-1])
        outputs.append(network.coefs_[1][:, 0] / count)
        bias += float(network.intercepts_[1][0]) / count

    def listed(parts: list[Floats]) -> list[float]:
        return np.hstack(parts).astype(np.float64).round(4).ravel().tolist()

    return Network(
        inputs=names,
        weights=listed(weights),
        biases=listed(biases),
        outputs=listed(outputs),
        bias=round(bias, 4),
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
