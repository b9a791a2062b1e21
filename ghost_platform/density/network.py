"""A small neural network on NumPy. scikit-learn's has only squared loss, which outliers dominate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

# Takes the outputs and the targets of a batch, and gives the loss's gradient in the outputs.
LossGradient = Callable[[np.ndarray, np.ndarray], np.ndarray]

BATCH_ROWS = 256
PEAK_LEARNING_RATE = 0.01
# Small tables still get enough steps to converge, and huge ones no more than they can use.
STEPS_PER_EPOCH = (40, 2000)
# Shrinkage over the whole fit, so that more steps do not also mean a smoother function.
TOTAL_WEIGHT_DECAY = 500.0
INPUT_NOISE = 0.1
INPUT_LIMIT = 5.0


def distance_loss(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Euclidean distance, rounded off at zero. Its minimum is the geometric median."""
    errors = outputs - targets
    return errors / np.sqrt(np.square(errors).sum(axis=1, keepdims=True) + 0.003)


def log_scale_loss(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Laplace likelihood of the targets, given log scales. Its minimum is the log of their mean size."""
    return 1 - np.minimum(np.abs(targets) * np.exp(-outputs), 8)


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
        cls, X: np.ndarray, y: np.ndarray, loss: LossGradient, hidden: Sequence[int], epochs: int, seed: int
    ) -> "Network":
        """AdamW with a warm-up and a linear decay. X and y are float32, and y is of order 1."""
        random = np.random.default_rng(seed)
        sizes = [X.shape[1], *hidden, y.shape[1]]
        weights = [random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in pairwise(sizes)]
        weights[-1] *= 0.1
        network = cls(*_moments(X), weights, [np.zeros(size, np.float32) for size in sizes[1:]], INPUT_LIMIT)

        parameters = network.weights + network.biases
        momenta, squares = ([np.zeros_like(values) for values in parameters] for _ in range(2))
        # Drawing fresh noise for each batch would take as long as the batch itself.
        noise = INPUT_NOISE * random.standard_normal((16 * BATCH_ROWS, X.shape[1]), np.float32)
        steps = epochs * int(np.clip(len(X) // BATCH_ROWS, *STEPS_PER_EPOCH))
        for step in range(1, steps + 1):
            batch, start = random.integers(len(X), size=BATCH_ROWS), random.integers(15 * BATCH_ROWS)
            inputs = network._standardise(X[batch]) + noise[start : start + BATCH_ROWS]
            gradients = network._gradients(inputs, y[batch], loss)
            rate = PEAK_LEARNING_RATE * min(step / 0.05, (steps - step) / 0.95) / steps
            for weight in network.weights:
                weight *= 1 - rate * TOTAL_WEIGHT_DECAY / steps
            for values, gradient, momentum, square in zip(
                parameters, gradients, momenta, squares, strict=True
            ):
                momentum += 0.1 * (gradient - momentum)
                square += 0.01 * (gradient * gradient - square)
                values -= rate * (1 - 0.99**step) ** 0.5 * momentum / (np.sqrt(square) + 1e-8)
        return network

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._forward(self._standardise(X))[-1]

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

    def _standardise(self, X: np.ndarray) -> np.ndarray:
        inputs = np.clip((X - self.mean) / self.deviation, -self.input_limit, self.input_limit)
        inputs[np.isnan(inputs)] = 0
        return inputs

    def _forward(self, inputs: np.ndarray) -> list[np.ndarray]:
        layers = [inputs]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            sums = layers[-1] @ weight
            sums += bias
            if weight is not self.weights[-1]:
                # Squareplus: a smooth ReLU that needs no exponential.
                sums += np.sqrt(sums * sums + 1)
                sums *= 0.5
            layers.append(sums)
        return layers

    def _gradients(self, inputs: np.ndarray, targets: np.ndarray, loss: LossGradient) -> list[np.ndarray]:
        *layers, outputs = self._forward(inputs)
        errors = [loss(outputs, targets) / len(inputs)]
        for weight, layer in zip(self.weights[:0:-1], layers[:0:-1], strict=True):
            square = layer * layer
            errors.insert(0, (errors[0] @ weight.T) * (square / (square + 0.25)))
        return [layer.T @ error for layer, error in zip(layers, errors, strict=True)] + [
            error.sum(axis=0) for error in errors
        ]


def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation. An input that never varied gets an infinite one, which mutes it."""
    sample = np.ma.masked_invalid(X[:: max(1, len(X) // 20_000) | 1].astype(np.float64))
    deviation = sample.std(axis=0).filled(0)
    return sample.mean(axis=0).filled(0).astype("f4"), np.where(deviation > 1e-4, deviation, np.inf).astype(
        "f4"
    )
