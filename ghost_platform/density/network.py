"""A small neural network on NumPy. scikit-learn's has only squared loss, which outliers dominate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numba import njit

# Takes the outputs and the targets of a batch, and gives the loss's gradient in the outputs.
LossGradient = Callable[[np.ndarray, np.ndarray], np.ndarray]

BATCH_ROWS = 256
PEAK_LEARNING_RATE = 0.01
# Shrinkage over the whole fit, so that more steps do not also mean a smoother function.
WEIGHT_DECAY = 500.0
INPUT_NOISE = 0.1
INPUT_LIMIT = 5.0


def distance_loss(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Euclidean distance, rounded off at zero. Its minimum is the geometric median."""
    errors = outputs - targets
    return errors / np.sqrt(np.square(errors).sum(axis=1, keepdims=True) + 0.003)


def log_scale_loss(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Laplace likelihood of the targets, given log scales. Its minimum is the log of their mean size."""
    return 1 - np.minimum(np.abs(targets) * np.exp(-outputs), 8)


def chance_loss(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Log loss of targets that are 0 or 1, given log-odds."""
    return logistic(outputs) - targets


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
        loss: LossGradient,
        hidden: Sequence[int],
        steps: int,
        seed: int,
        weight_decay: float = WEIGHT_DECAY,
        input_limit: float = INPUT_LIMIT,
    ) -> "Network":
        """AdamW with a warm-up and a linear decay. X and y are float32, and y is of order 1."""
        # `take` would copy the whole of an X in any other order, at every step.
        X, random = np.ascontiguousarray(X), np.random.default_rng(seed)
        sizes = [X.shape[1], *hidden, y.shape[1]]
        weights = [random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in pairwise(sizes)]
        weights[-1] *= 0.1
        network = cls(*_moments(X), weights, [np.zeros(size, np.float32) for size in sizes[1:]], input_limit)

        parameters = network.weights + network.biases
        decays = [weight_decay / steps] * len(weights) + [0.0] * len(weights)
        moments = [np.zeros((2, values.size), np.float32) for values in parameters]
        # Drawing fresh noise for each batch would take as long as the batch itself.
        noise = INPUT_NOISE * random.standard_normal((16 * BATCH_ROWS, X.shape[1]), np.float32)
        for step in range(1, steps + 1):
            batch, start = random.integers(len(X), size=BATCH_ROWS), random.integers(15 * BATCH_ROWS)
            inputs = network._standardise(X.take(batch, axis=0))
            inputs += noise[start : start + BATCH_ROWS]
            gradients = network._gradients(inputs, y[batch], loss)
            rate = PEAK_LEARNING_RATE * min(step / 0.05, (steps - step) / 0.95) / steps
            corrected = rate * (1 - 0.99**step) ** 0.5
            for values, gradient, state, decay in zip(parameters, gradients, moments, decays, strict=True):
                _adam_step(values.reshape(-1), gradient.reshape(-1), state, corrected, 1 - rate * decay)
        return network

    @classmethod
    def mean_of(cls, members: Sequence["Network"]) -> "Network":
        """One network that gives the mean of several, each of one hidden layer and fitted to the same X."""
        inner, outer = zip(*(member.weights for member in members), strict=True)
        hidden, last = zip(*(member.biases for member in members), strict=True)
        weights = [np.hstack(inner), np.vstack(outer) / len(members)]
        return replace(members[0], weights=weights, biases=[np.hstack(hidden), np.mean(last, axis=0)])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._forward(self._standardise(X))[-1]

    def first_layer(self, X: np.ndarray) -> np.ndarray:
        return _squareplus(self.begin(X))

    def begin(self, leading: np.ndarray) -> np.ndarray:
        """The first layer's sums over the leading inputs, which many rows may then share."""
        columns = slice(leading.shape[1])
        return self._standardise(leading, columns) @ self.weights[0][columns] + self.biases[0]

    def finish(self, begun: np.ndarray, rest: np.ndarray) -> np.ndarray:
        """`predict`, from `begin` and the rest of the inputs."""
        columns = slice(len(self.mean) - rest.shape[1], None)
        sums = self._standardise(rest, columns) @ self.weights[0][columns]
        sums += begun
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            sums = _squareplus(sums) @ weight + bias
        return sums

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"mean": self.mean, "deviation": self.deviation, "input_limit": np.asarray(self.input_limit)}
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays[f"layer{layer}"] = np.vstack([weight, bias])
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Network":
        layers = [arrays[f"layer{layer}"] for layer in range(len(arrays) - 3)]
        weights, biases = [layer[:-1] for layer in layers], [layer[-1] for layer in layers]
        return cls(arrays["mean"], arrays["deviation"], weights, biases, float(arrays["input_limit"]))

    def _standardise(self, X: np.ndarray, columns: slice = slice(None)) -> np.ndarray:
        inputs = np.empty(X.shape, np.float32)
        _standardise(X, self.mean[columns], self.deviation[columns], np.float32(self.input_limit), inputs)
        return inputs

    def _forward(self, inputs: np.ndarray) -> list[np.ndarray]:
        layers = [inputs]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            sums = layers[-1] @ weight
            sums += bias
            layers.append(sums if weight is self.weights[-1] else _squareplus(sums))
        return layers

    def _gradients(self, inputs: np.ndarray, targets: np.ndarray, loss: LossGradient) -> list[np.ndarray]:
        *layers, outputs = self._forward(inputs)
        errors = [loss(outputs, targets) / len(inputs)]
        for weight, layer in zip(self.weights[:0:-1], layers[:0:-1], strict=True):
            errors.insert(0, _through_squareplus(errors[0] @ weight.T, layer))
        return [layer.T @ error for layer, error in zip(layers, errors, strict=True)] + [
            error.sum(axis=0) for error in errors
        ]


@njit(nogil=True, cache=True, error_model="numpy")
def _standardise(
    X: np.ndarray, mean: np.ndarray, deviation: np.ndarray, limit: np.float32, out: np.ndarray
) -> None:
    for row in range(len(X)):
        for column in range(X.shape[1]):
            value = (X[row, column] - mean[column]) / deviation[column]
            out[row, column] = min(max(value, -limit), limit) if value == value else np.float32(0)


@njit(nogil=True, cache=True, fastmath=True)
def _squareplus(sums: np.ndarray) -> np.ndarray:
    """A smooth ReLU that needs no exponential, in place."""
    flat = sums.reshape(-1)
    for index in range(len(flat)):
        flat[index] = (flat[index] + np.sqrt(flat[index] * flat[index] + np.float32(1))) * np.float32(0.5)
    return sums


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _through_squareplus(errors: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Multiply the errors, in place, by the slope at which it gave these outputs."""
    flat, values = errors.reshape(-1), outputs.reshape(-1)
    for index in range(len(flat)):
        square = values[index] * values[index]
        flat[index] *= square / (square + np.float32(0.25))
    return errors


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _adam_step(
    values: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, kept: float
) -> None:
    momentum, square = moments[0], moments[1]
    for i in range(len(values)):
        momentum[i] += np.float32(0.1) * (gradient[i] - momentum[i])
        square[i] += np.float32(0.01) * (gradient[i] * gradient[i] - square[i])
        step = momentum[i] / (np.sqrt(square[i]) + np.float32(1e-8))
        values[i] = np.float32(kept) * values[i] - np.float32(rate) * step


def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation. An input that never varied gets an infinite one, which mutes it."""
    sample = np.ma.masked_invalid(X[:: max(1, len(X) // 20_000) | 1].astype(np.float64))
    deviation = sample.std(axis=0).filled(0)
    return sample.mean(axis=0).filled(0).astype("f4"), np.where(deviation > 1e-4, deviation, np.inf).astype(
        "f4"
    )
