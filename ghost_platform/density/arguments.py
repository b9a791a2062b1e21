"""Checks of the forest's arguments. Each returns the value as the kernels expect it, or names the fault."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ghost_platform.errors import InputError


def checked_count(name: str, value: int, least: int = 1) -> int:
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, got {value!r}.")
    return int(value)


def checked_max_features(max_features: int | float | str | None, n_features: int) -> int:
    if max_features is None:
        return n_features
    if max_features == "sqrt":
        return int(np.sqrt(n_features))
    if isinstance(max_features, Integral) and int(max_features) >= 1:
        return min(int(max_features), n_features)
    if isinstance(max_features, Real) and 0 < float(max_features) <= 1:
        return max(1, int(float(max_features) * n_features))
    raise InputError(f"max_features must be 'sqrt', None, a count or a share up to 1, got {max_features!r}.")


def checked_responses(y: ArrayLike, n_rows: int) -> np.ndarray:
    """A copy of y with shape (n_rows, d)."""
    if y is None:
        raise InputError("The forest requires y to be passed, but the target y is None.")
    responses = _finite("y", y)
    if responses.shape not in ((n_rows,), (n_rows, 1), (n_rows, 2)):
        raise InputError(f"y must have shape ({n_rows},) or ({n_rows}, 2), got {responses.shape}.")
    return responses[:, None] if responses.ndim == 1 else responses


def checked_bandwidth(bandwidth: ArrayLike, n_axes: int) -> np.ndarray:
    widths = _finite("bandwidth", bandwidth)
    if widths.shape not in ((), (1,), (n_axes,)) or np.any(widths <= 0):
        raise InputError(
            f"bandwidth must be one positive number, or one for each axis of y, got {bandwidth!r}."
        )
    return np.full(n_axes, widths)


def checked_axes(grid: Any, n_axes: int) -> list[np.ndarray]:
    """The grid as a list of one array for each axis of the response."""
    axes = [_finite("grid", axis) for axis in (grid if n_axes == 2 and np.iterable(grid) else [grid])]
    if len(axes) != n_axes or any(axis.ndim != 1 or not len(axis) for axis in axes):
        expected = "a flat array of points" if n_axes == 1 else "a pair of axes, each a flat array of points"
        raise InputError(f"The response has {n_axes} dimension(s), so grid must be {expected}.")
    return axes


def _finite(name: str, values: ArrayLike) -> np.ndarray:
    try:
        numbers = np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} holds missing or infinite values. Only features may be missing.")
    return numbers
