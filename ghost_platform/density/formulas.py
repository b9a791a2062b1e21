"""A learner's inputs as arithmetic on named features. They are text, so a stored model carries its own."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from ghost_platform.errors import ArtifactError

# Stored models name these, so add to them and never change one.
_OPERATORS: dict[type, Callable] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.USub: np.negative,
}
_FUNCTIONS: dict[str, Callable] = {
    name: getattr(np, name)
    for name in (
        *("abs", "arctan2", "exp", "fmax", "hypot", "isnan"),
        *("log", "maximum", "minimum", "sqrt", "tanh", "where"),
    )
}


@dataclass(frozen=True, eq=False)
class Inputs:
    """`terms` name formulas for later ones to use. `mirrored` gives each input's sign in a mirrored scene."""

    features: Sequence[str]
    terms: Mapping[str, str]
    mirrored: Mapping[str, int]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """(n, len(mirrored)) float32 from (n, len(features))."""
        values = dict(zip(self.features, np.ascontiguousarray(features.T), strict=True))
        for name, formula in self.terms.items():
            values[name] = _compile(formula)(values)
        inputs = np.empty((len(self.mirrored), len(features)), np.float32)
        for column, formula in enumerate(self.mirrored):
            inputs[column] = _compile(formula)(values)
        return np.ascontiguousarray(inputs.T)

    @cached_property
    def signs(self) -> np.ndarray:
        """Multiplying inputs by these gives those of the mirrored scene."""
        return np.array(list(self.mirrored.values()), np.float32)

    def to_json(self) -> dict[str, Any]:
        return {"terms": self.terms, "mirrored": self.mirrored}


@cache
def _compile(formula: str) -> Callable[[dict], Any]:
    def build(node: ast.expr) -> Callable[[dict], Any]:
        match node:
            case ast.Name(name):
                return lambda values: values[name]
            case ast.Constant(int(number) | float(number)):
                return lambda values: number
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return call(_OPERATORS[type(operator)], [left, right])
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return call(_OPERATORS[type(operator)], [operand])
            case ast.Call(ast.Name(name), arguments) if name in _FUNCTIONS:
                return call(_FUNCTIONS[name], arguments)
        raise ArtifactError(f"This release cannot compute the input {formula!r}. Upgrade ghost-platform.")

    def call(function: Callable, nodes: list[ast.expr]) -> Callable[[dict], Any]:
        arguments = [build(node) for node in nodes]
        return lambda values: function(*[argument(values) for argument in arguments])

    return build(ast.parse(formula, mode="eval").body)
