import pandas as pd
import pytest

from ghost_platform.reports.spreadsheet import defuse_formulas


@pytest.mark.parametrize("dtype", ["str", "category", object])
@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1"])
def test_formulas_become_text_and_all_else_is_kept(formula, dtype):
    table = pd.DataFrame({formula: pd.Series([formula, "Müller-Smith", None], dtype=dtype), "metres": -1.5})
    assert defuse_formulas(table).to_csv(index=False).splitlines() == [
        f"'{formula},metres",
        f"'{formula},-1.5",
        "Müller-Smith,-1.5",
        ",-1.5",
    ]
    assert table.iloc[0, 0] == formula


def test_columns_may_share_a_name():
    table = pd.DataFrame([["=1", "=2"]], columns=["name", "name"])
    assert defuse_formulas(table).iloc[0].tolist() == ["'=1", "'=2"]
