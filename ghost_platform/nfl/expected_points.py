"""What a play is worth to the offence, given the spot where it ends.

The next-score model is nflscrapR's (Yurko, Ventura and Horowitz 2019, "nflWAR", Journal of Quantitative
Analysis in Sports 15(3)), with its published coefficients.
"""

import pkgutil
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ghost_platform.errors import InputError

# Takes one row for each possible end of a play: the catch's columns and `end_yards_to_goal`.
Utility = Callable[[pd.DataFrame], ArrayLike]

# The opponent's field goal, safety and touchdown, then the offence's.
_POINTS = np.array([-3, -2, -7, 3, 2, 7])
# Log-odds of each of those scores against no further score in the half.
# fmt: off
_COEFFICIENTS = {
    "intercept":
        (-2.9558161536071377, -11.1790558497671, -2.5866172658342372,
         0.2528816523447176, -5.269541097334817, 1.3497827183061786),
    "half_seconds":
        (0.0040613781444888055, 0.004075985060637053, 0.004099244748653034,
         0.003997704350454621, 0.004066532997761219, 0.003969567258625514),
    "yardline_100":
        (0.0015784691432195927, 0.06199575643378137, 0.00172527386837761,
         -0.03579877614657364, -0.021935173642673073, -0.03492870708987901),
    "log_ydstogo":
        (0.13069844851392534, 0.15891963953078467, 0.1299085576106372,
         0.1607117740725187, 0.24916252199294944, -0.1572240440933643),
    "goal_to_go":
        (0.33098902035296296, 3.8363179342708267, 0.2435258195944551,
         -0.5678713883549327, 1.516278833940537, 0.9909235272171449),
    "under_two_min":
        (-0.4344110840710965, 0.22660450519178532, -1.1364232145063025,
         0.12022967592148776, -1.1631375218589655, -0.42233676667773407),
    "goal_to_go:log_ydstogo":
        (-0.22018507464664724, -1.8245765082071632, -0.30550455392489084,
         0.3944414426292882, -0.7075151003997662, -0.2389363900448853),
    "down2":
        (0.13907968348841948, 0.8418679751401478, 0.117510000843718,
         0.3709721426519858, 0.4379428416463441, -0.34377633501324584),
    "down2:log_ydstogo":
        (-0.0364903803767348, 0.10082442308577935, -0.014092546218030435,
         -0.1167271391791883, -0.218803088603705, 0.035863163845609926),
    "down2:yardline_100":
        (0.0009246930845057251, -0.011303478578334433, 0.0005575917893208108,
         -0.00289142873486007, 0.0017105298509086154, 0.0010963773738505475),
    "down3":
        (0.17234995970003553, 1.6238368255173192, 0.22297144177906733,
         0.5733751040223808, 0.28868949245861963, -0.7547173835975303),
    "down3:log_ydstogo":
        (-0.04301447199256362, -0.06018106536541118, -0.02308155502681095,
         -0.11757240716514832, -0.06730429068867194, -0.03523169448774495),
    "down3:yardline_100":
        (0.0034221422470734897, -0.014425423841815247, 0.0020187424262641295,
         -0.008215699220118052, 0.0010762249601856209, 0.006374340582958734),
    "down4":
        (0.08009951187090382, 2.5674891264660196, 0.1750056867537392,
         0.8092610009464134, 0.4743360655090363, -2.3464966071031994),
    "down4:log_ydstogo":
        (-0.0916704375821426, -0.02426229047023599, -0.11501391877787571,
         -0.011688171025475688, -0.2057662011123064, -0.042826010292804306),
    "down4:yardline_100":
        (0.009208189212092353, -0.02735263521212298, 0.007869684220218588,
         -0.02344671341440978, 0.004060897167597898, 0.02338317331986408),
}
# fmt: on


def expected_points(
    down: ArrayLike,
    yards_to_go: ArrayLike,
    yards_to_goal: ArrayLike,
    half_seconds: ArrayLike,
    goal_to_go: ArrayLike,
) -> np.ndarray:
    """The mean of the half's next score, for the team that has the ball."""
    log_to_go, down = np.log(yards_to_go), np.asarray(down)
    terms = {
        "intercept": 1.0,
        "half_seconds": half_seconds,
        "yardline_100": yards_to_goal,
        "log_ydstogo": log_to_go,
        "goal_to_go": goal_to_go,
        "under_two_min": np.less(half_seconds, 120),
        "goal_to_go:log_ydstogo": log_to_go * goal_to_go,
    }
    for later in (2, 3, 4):
        terms[f"down{later}"] = down == later
        terms[f"down{later}:log_ydstogo"] = (down == later) * log_to_go
        terms[f"down{later}:yardline_100"] = np.where(down == later, yards_to_goal, 0)
    design = np.stack(np.broadcast_arrays(*(terms[name] for name in _COEFFICIENTS)), axis=-1)
    odds = np.exp(design @ np.array(list(_COEFFICIENTS.values())))
    return odds @ _POINTS / (1 + odds.sum(axis=-1))


def end_spot_points(ends: pd.DataFrame) -> np.ndarray:
    """The default utility: expected points of the next snap. The clock does not advance."""
    spot, down = ends["end_yards_to_goal"].to_numpy(), ends["down"].to_numpy()
    line = (ends["yards_to_goal"] - ends["yards_to_go"]).to_numpy()
    converted = spot <= line
    turnover = ~converted & (down == 4)
    new_series = converted | turnover
    to_goal = np.where(turnover, 100 - spot, spot)
    next_line = np.where(new_series, np.maximum(to_goal - 10, 0), line)
    # Inches count as a yard, as in the play-by-play that the model learned from.
    to_go = np.maximum(to_goal - next_line, 1)
    next_down = np.where(new_series, 1, down + 1)
    points = expected_points(next_down, to_go, to_goal, ends["half_seconds"].to_numpy(), next_line <= 0)
    return np.select([spot <= 0, spot >= 100, turnover], [7, -2, -points], points)


def load_utility(name: str) -> Utility:
    """The function named by "module:function"."""
    try:
        utility = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(
            f"The utility {name!r} cannot be loaded: {error}. Name it as module:function, in a module "
            "that is installed or on PYTHONPATH."
        ) from error
    if not callable(utility):
        raise InputError(f"The utility {name!r} is not a function. Name it as module:function.")
    return utility
