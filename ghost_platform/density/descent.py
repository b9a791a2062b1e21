"""The compiled loop that trains a network. It holds no lock, so networks train side by side.

A network's parameters are one flat array: for each layer its weights, and then its biases.
"""

from enum import IntEnum

import numpy as np
from numba import njit

BATCH_ROWS = 256
PEAK_LEARNING_RATE = 0.01


class Loss(IntEnum):
    DISTANCE = 0
    """Euclidean distance, rounded off at zero. Its minimum is the geometric median."""
    LOG_SCALE = 1
    """Laplace likelihood of the targets, given log scales. Its minimum is the log of their mean size."""
    CHANCE = 2
    """Log loss of targets that are 0 or 1, given log-odds."""


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def descend(
    parameters: np.ndarray,
    sizes: np.ndarray,
    X: np.ndarray,
    scaling: tuple,
    y: np.ndarray,
    loss: Loss,
    batches: np.ndarray,
    noise: np.ndarray,
    decays: np.ndarray,
) -> None:
    """AdamW with a warm-up and a linear decay: a step for each of `batches`, which are rows of X and y."""
    momentum, square = np.zeros_like(parameters), np.zeros_like(parameters)
    gradient = np.empty_like(parameters)
    raw = np.empty((BATCH_ROWS, X.shape[1]), np.float32)
    inputs = np.empty_like(raw)
    targets, steps = np.empty((BATCH_ROWS, y.shape[1]), np.float32), len(batches)
    for step in range(1, steps + 1):
        for place, row in enumerate(batches[step - 1]):
            for column in range(y.shape[1]):
                targets[place, column] = y[row, column]
            source, copy = X[row], raw[place]
            for column in range(len(copy)):
                copy[column] = source[column]
        standardise(raw, inputs, *scaling)
        flat, shaken = inputs.reshape(-1), noise[step * 7919 % (len(noise) - BATCH_ROWS) :].reshape(-1)
        for index in range(len(flat)):
            flat[index] += shaken[index]
        backpropagate(parameters, sizes, inputs, targets, loss, gradient)
        rate = np.float32(PEAK_LEARNING_RATE * min(step / 0.05, (steps - step) / 0.95) / steps)
        corrected = np.float32(rate * np.sqrt(1 - 0.99**step))
        for i in range(len(parameters)):
            momentum[i] += np.float32(0.1) * (gradient[i] - momentum[i])
            square[i] += np.float32(0.01) * (gradient[i] * gradient[i] - square[i])
            move = momentum[i] / (np.sqrt(square[i]) + np.float32(1e-8))
            parameters[i] -= rate * decays[i] * parameters[i] + corrected * move


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def backpropagate(
    parameters: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    loss: Loss,
    gradient: np.ndarray,
) -> None:
    """Fill `gradient` with that of the rows' mean loss."""
    layers, at = [inputs], 0
    for layer in range(1, len(sizes)):
        weights, biases = _layer(parameters, at, sizes[layer - 1], sizes[layer])
        sums, at = np.dot(layers[-1], weights), at + weights.size + biases.size
        for row in range(len(sums)):
            for unit in range(len(biases)):
                sums[row, unit] += biases[unit]
        layers.append(sums if layer == len(sizes) - 1 else squareplus(sums))
    errors = _loss_slopes(layers.pop(), targets, loss)
    for layer in range(len(sizes) - 1, 0, -1):
        at, below = at - (sizes[layer - 1] + 1) * sizes[layer], layers.pop()
        of_weights, of_biases = _layer(gradient, at, sizes[layer - 1], sizes[layer])
        np.dot(below.T, errors, of_weights)
        of_biases.fill(0)
        for row in range(len(errors)):
            for unit in range(len(of_biases)):
                of_biases[unit] += errors[row, unit]
        if layer > 1:
            errors = np.dot(errors, _layer(parameters, at, sizes[layer - 1], sizes[layer])[0].T)
            flat, outputs = errors.reshape(-1), below.reshape(-1)
            for index in range(len(flat)):
                square = outputs[index] * outputs[index]
                flat[index] *= square / (square + np.float32(0.25))


@njit(nogil=True, cache=True)
def _layer(flat: np.ndarray, at: int, n_inputs: int, n_units: int) -> tuple[np.ndarray, np.ndarray]:
    end = at + n_inputs * n_units
    return flat[at:end].reshape((n_inputs, n_units)), flat[end : end + n_units]


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _loss_slopes(outputs: np.ndarray, targets: np.ndarray, loss: Loss) -> np.ndarray:
    """The mean loss's gradient in the outputs, in their place."""
    for row in range(len(outputs)):
        square = 0.003
        for axis in range(outputs.shape[1]):
            square += (outputs[row, axis] - targets[row, axis]) ** 2
        for axis in range(outputs.shape[1]):
            output, target = outputs[row, axis], targets[row, axis]
            if loss == Loss.DISTANCE:
                slope = (output - target) / np.sqrt(square)
            elif loss == Loss.LOG_SCALE:
                slope = 1 - min(abs(target) * np.exp(-output), 8)
            else:
                slope = 0.5 + 0.5 * np.tanh(output / 2) - target
            outputs[row, axis] = slope / len(outputs)
    return outputs


# Left unset, fastmath is inherited from the caller, and would drop the test for NaN.
@njit(nogil=True, cache=True, fastmath=False, error_model="numpy")
def standardise(
    X: np.ndarray, out: np.ndarray, mean: np.ndarray, deviation: np.ndarray, limit: np.float32
) -> None:
    rate = np.float32(1) / deviation
    for row in range(len(X)):
        for column in range(X.shape[1]):
            value = (X[row, column] - mean[column]) * rate[column]
            out[row, column] = min(max(value, -limit), limit) if value == value else np.float32(0)


@njit(nogil=True, cache=True, fastmath=True)
def squareplus(sums: np.ndarray) -> np.ndarray:
    """A smooth ReLU that needs no exponential, in place."""
    flat = sums.reshape(-1)
    for index in range(len(flat)):
        flat[index] = (flat[index] + np.sqrt(flat[index] * flat[index] + np.float32(1))) * np.float32(0.5)
    return sums
