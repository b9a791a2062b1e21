"""A small neural network. scikit-learn's has only squared loss, which outliers dominate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numba import njit

from ghost_platform.density.descent import BATCH_ROWS, Loss, descend, squareplus, standardise

# Shrinkage over the whole fit, so that more steps do not also mean a smoother function.
WEIGHT_DECAY = 500.0
INPUT_NOISE = 0.1
INPUT_LIMIT = 5.0


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def training_steps(n_rows: int, epochs: int) -> int:
    """Small tables still get enough steps to converge. Past 40,000 rows, more add little but time."""
    batches = n_rows / BATCH_ROWS
    return epochs * int(np.clip(min(batches, (160**3 * batches) ** 0.25), 40, 500))


@dataclass(frozen=True, eq=False)
class Network:
    """Inputs are standardised and clipped; a missing one counts as its mean."""

    mean: np.ndarray
    deviation: np.ndarray
    weights: list[np.ndarray]
    biases: list[np.ndarray]
    input_limit: float

    @classmethod
    def fit(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        loss: Loss,
        hidden: Sequence[int],
        steps: int,
        seed: int,
        weight_decay: float = WEIGHT_DECAY,
        input_limit: float = INPUT_LIMIT,
        start: float = 0.0,
    ) -> Network:
        """X and y are float32, and y is of order 1. Untrained, it would answer about `start`."""
        X, y = (np.require(array, np.float32, ["C", "W"]) for array in (X, y))
        random, sizes = np.random.default_rng(seed), np.array([X.shape[1], *hidden, y.shape[1]])
        shapes = [(n_inputs + 1, n_units) for n_inputs, n_units in pairwise(sizes)]
        ends = np.cumsum(np.prod(shapes, axis=1))
        parameters, decays = np.zeros((2, ends[-1]), np.float32)
        layers = [
            flat.reshape(shape) for flat, shape in zip(np.split(parameters, ends), shapes, strict=False)
        ]
        for layer, end in zip(layers, ends, strict=True):
            layer[:-1] = random.standard_normal(layer[:-1].shape) / np.sqrt(len(layer) - 1)
            decays[end - layer.size : end - layer.shape[1]] = weight_decay / steps
        layers[-1][:-1] *= 0.1
        layers[-1][-1] = start
        # Drawing fresh noise for each batch would take as long as the batch itself.
        noise = INPUT_NOISE * random.standard_normal((16 * BATCH_ROWS, X.shape[1]), np.float32)
        batches, moments = random.integers(len(X), size=(steps, BATCH_ROWS), dtype=np.int32), _moments(X)
        descend(parameters, sizes, X, (*moments, np.float32(input_limit)), y, loss, batches, noise, decays)
        return cls(*moments, [layer[:-1] for layer in layers], [layer[-1] for layer in layers], input_limit)

    @classmethod
    def mean_of(cls, members: Sequence[Network]) -> Network:
        """One network that gives the mean of several, which have one shape and were fitted to the same X."""
        from scipy.linalg import block_diag

        first, *middle, last = zip(*(member.weights for member in members), strict=True)
        *hidden, output = zip(*(member.biases for member in members), strict=True)
        weights = [np.hstack(first), *(block_diag(*own) for own in middle), np.vstack(last) / len(members)]
        return replace(members[0], weights=weights, biases=[*map(np.hstack, hidden), np.mean(output, axis=0)])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._deeper(self.begin(X))

    def first_layer(self, X: np.ndarray) -> np.ndarray:
        return squareplus(self.begin(X))

    def begin(self, leading: np.ndarray) -> np.ndarray:
        """The first layer's sums over the leading inputs, which many rows may then share."""
        columns = slice(leading.shape[1])
        sums = self._standardise(leading, columns) @ self.weights[0][columns]
        sums += self.biases[0]
        return sums

    def finish(self, begun: np.ndarray, rest: np.ndarray) -> np.ndarray:
        """`predict`, from `begin` and the rest of the inputs."""
        columns = slice(len(self.mean) - rest.shape[1], None)
        sums = self._standardise(rest, columns) @ self.weights[0][columns]
        sums += begun
        return self._deeper(sums)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"mean": self.mean, "deviation": self.deviation, "input_limit": np.asarray(self.input_limit)}
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays[f"layer{layer}"] = np.vstack([weight, bias])
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Network:
        layers = [arrays[f"layer{layer}"] for layer in range(len(arrays) - 3)]
        weights, biases = [layer[:-1] for layer in layers], [layer[-1] for layer in layers]
        return cls(arrays["mean"], arrays["deviation"], weights, biases, float(arrays["input_limit"]))

    def _standardise(self, X: np.ndarray, columns: slice) -> np.ndarray:
        inputs = np.empty(X.shape, np.float32)
        standardise(X, inputs, self.mean[columns], self.deviation[columns], np.float32(self.input_limit))
        return inputs

    def _deeper(self, sums: np.ndarray) -> np.ndarray:
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            sums = squareplus(sums) @ weight
            sums += bias
        return sums


@njit(nogil=True, cache=True)
def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation. An input that never varied gets an infinite one, which mutes it."""
    count, sums, squares, first = np.zeros((4, X.shape[1]))
    for row in range(0, len(X), max(1, len(X) // 20_000) | 1):
        for column in range(X.shape[1]):
            is_known = abs(X[row, column]) < np.inf
            # Measured from a column's first value, or rounding would give a large constant a deviation.
            first[column] = first[column] if count[column] or not is_known else X[row, column]
            value = X[row, column] - first[column] if is_known else 0.0
            count[column] += is_known
            sums[column] += value
            squares[column] += value * value
    mean = sums / np.maximum(count, 1)
    deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
    return (first + mean).astype(np.float32), np.where(deviation > 1e-4, deviation, np.inf).astype(np.float32)
