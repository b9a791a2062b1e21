"""The quick ways of checking and converting rows, held to pandera's and Arrow's own."""

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.storage.tables import SchemaViolation, Table

SCHEMA = pa.DataFrameSchema(
    {
        "share": pa.Column("float32", [pa.Check.ge(0), pa.Check.le(1)], nullable=True),
        "count": pa.Column("Int64", pa.Check.ge(0), nullable=True),
        "word": pa.Column(str, pa.Check.isin(["a", "b"]), nullable=True),
    }
)
VALUES = [0, 0.5, 1, np.nan, -0.1, 1.1], [0, 3, None, -1], ["a", "b", None, "c"]


@given(st.lists(st.tuples(*map(st.sampled_from, VALUES)), max_size=3))
def test_rows_pass_exactly_when_pandera_passes_them(records):
    rows = pd.DataFrame(records, columns=list(SCHEMA.columns)).astype(
        {"share": "float32", "count": "Int64", "word": "str"}
    )
    try:
        SCHEMA.validate(rows)
    except pa.errors.SchemaError:
        with pytest.raises(SchemaViolation):
            Table("toy", SCHEMA, "").validate(rows)
    else:
        assert Table("toy", SCHEMA, "").validate(rows) is rows


def test_every_kind_of_column_comes_back_as_arrows_own_conversion_gives_it():
    rows = pd.DataFrame(
        {
            "text": pd.array(["a", None], "str"),
            "measure": np.float32([1.5, np.nan]),
            "label": pd.Categorical(["x", None]),
            "whole": pd.array([1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "when": pd.to_datetime(["2024-08-10", None], utc=True),
            "cells": [np.float32([1, 2]), np.float32([3])],
        },
        index=[7, 3],
    )
    expected = pyarrow.Table.from_pandas(rows, preserve_index=False).to_pandas()
    pd.testing.assert_frame_equal(Table("toy", pa.DataFrameSchema(), "").checked(rows).to_pandas(), expected)
