import pandas as pd

from ghost_platform.nfl import paper
from ghost_platform.nfl.settings import NflSettings


def test_the_verdict_says_what_agrees_and_what_does_not(catches):
    values = paper.value_as_the_paper(catches[:600], NflSettings(n_trees=5, draws=4))
    bouye = values[:41].assign(defender_id=1, defender="A.J. Bouye", delta=-0.17)
    fuller = values[:54].assign(defender_id=2, defender="Kyle Fuller", delta=0.0)
    values = pd.concat([values, bouye, fuller], ignore_index=True)
    values["week"] = values.index % 17 + 1
    scores = pd.DataFrame({"week": [16, 17, 17], "cde_loss": [-1, -0.12, -0.15], "rows": [9, 1, 3]})
    figures = paper.side_by_side(values, values.assign(epa=0.1), scores)
    assert paper.verdict(figures)[1:4] == [
        "Catches: 695 against 10363, which differs.",
        "Plays: 2 of 10 agree, to within 2.",
        "Total δ: 1 of 10 agree, to within 1.5.",
    ]
    assert paper.verdict(figures)[-1] == "Week-17 CDE loss: -0.1425 against -0.1427, which agrees."
    assert figures["in_sample"].all()
