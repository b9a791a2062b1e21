"""Ids as text, so that 7, 7.0 and "7" from different files are the same player."""

import re
from typing import Any

import numpy as np
import pandas as pd

_WHOLE_FLOAT = re.compile(r"(-?\d+)[.,]0+")
# What a missing value becomes when a column is cast to text.
_MISSING = frozenset({"", "nan", "none", "null", "<na>"})


def normalise_id(value: Any) -> str | None:
    """One id as text, or None where it is missing."""
    text = str(value).strip()
    if text.lower() in _MISSING:
        return None
    whole = _WHOLE_FLOAT.fullmatch(text)
    return whole[1] if whole else text


def normalise_ids(values: Any) -> pd.Categorical:
    """A column of ids as a categorical of text."""
    (codes,), labels = encode_ids(values)
    return pd.Categorical.from_codes(codes, labels, validate=False)


def used_ids(values: pd.Series) -> set[str]:
    distinct = factorize(values)[1] if values.dtype == object else values.unique()
    return {text for value in distinct if (text := normalise_id(value)) is not None}


def encode_ids(*columns: Any) -> tuple[list[np.ndarray], list[str]]:
    """Columns of ids as codes (-1 where missing) into one sorted list of labels."""
    parts = [factorize(column) for column in columns]
    texts = [[normalise_id(value) for value in distinct] for _, distinct in parts]
    labels = sorted({text for column in texts for text in column if text is not None})
    code_of = {None: -1} | {label: code for code, label in enumerate(labels)}
    dtype = np.int16 if len(labels) < 2**15 - 1 else np.int32
    return [
        np.array([*(code_of[text] for text in column), -1], dtype)[codes]
        for (codes, _), column in zip(parts, texts, strict=True)
    ], labels


def factorize(values: Any) -> tuple[np.ndarray, list[Any]]:
    """Codes (-1 where missing) and distinct values, so that each value is interpreted once."""
    array = values.array if isinstance(values, pd.Series) else values
    if isinstance(array, pd.Categorical):
        return array.codes, array.categories.tolist()
    if isinstance(array, list) or pd.api.types.is_object_dtype(array):
        # Such a column mostly repeats a few objects, whose addresses are far quicker to tell apart.
        objects = np.asarray(array, object)
        place, addresses = pd.factorize(np.frombuffer(objects.tobytes(), np.intp))
        rows = np.empty(len(addresses), np.intp)
        rows[place] = np.arange(len(place))
        codes, distinct = pd.factorize(objects[rows])
        return codes[place], distinct.tolist()
    codes, distinct = pd.factorize(array)
    return codes, distinct.tolist()
