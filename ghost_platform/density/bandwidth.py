"""Chooses the kernel's bandwidth by the CDE loss of rows in the trees that never saw them.

With responses A and B drawn by a row's weights, its loss is E[K(A - B; h * sqrt 2)] - 2 E[K(A - y; h)].
So two histograms of sampled differences give the loss of every bandwidth at once, with no grid.
"""

from collections.abc import Sequence

import numpy as np

from ghost_platform.density.growing import Bags
from ghost_platform.density.neighbours import Neighbours
from ghost_platform.parallel import map_slices, map_threads

_MAX_ROWS = 8192
_DRAWS, _MAX_DRAWS_PER_ROW = 400_000, 400
# A bandwidth that fewer sampled differences fall within would be chosen by chance.
_LEAST_SUPPORT = 100
# A constant response has no scale of its own.
_CONSTANT_BANDWIDTH = 0.1
# Differences and bandwidths share one geometric ladder, in units of the response's range.
_STEPS_PER_OCTAVE, _OCTAVES = 6, 26
_LADDER = 2.0 ** np.linspace(-_OCTAVES, 0, _OCTAVES * _STEPS_PER_OCTAVE + 1)


def choose_bandwidth(
    features: np.ndarray, leaves: np.ndarray, neighbours: Neighbours, bags: Bags
) -> np.ndarray:
    """One for each axis of the response, given the training rows and their `leaves` (n, n_trees)."""
    responses = neighbours.responses
    span = np.ptp(responses, axis=0)
    varies = span > 0
    bandwidth = np.full(len(span), _CONSTANT_BANDWIDTH)
    if not varies.any():
        return bandwidth
    unit = (responses - responses.min(axis=0))[:, varies] / span[varies]
    random = np.random.default_rng(bags.seed)
    spread_out, floors = zip(*(_spread_ties(axis, random) for axis in unit.T), strict=True)
    originals = _originals(features, responses)

    n_trees = leaves.shape[1]
    rows = random.permutation(len(responses))[:_MAX_ROWS]
    n_draws = min(_DRAWS // len(rows), _MAX_DRAWS_PER_ROW)
    # A tree that drew a copy of a row has seen that row.
    unseen = np.column_stack(
        map_threads(
            lambda tree: np.bincount(originals, bags.drawn(tree))[originals[rows]] == 0, range(n_trees)
        )
    )
    scored = unseen.sum(axis=1) >= min(2, n_trees)
    rows, unseen = rows[scored], unseen[scored]

    def tally(part: slice) -> np.ndarray:
        own = rows[part, None]
        drawn = _draw_members(leaves[rows[part]], unseen[part], neighbours, n_draws, [bags.seed, part.start])
        other = originals[drawn] != originals[own]
        values = [axis[drawn] for axis in spread_out]
        to_own = [(value - axis[own])[other] for value, axis in zip(values, spread_out, strict=True)]
        between = [np.diff(value)[other[:, 1:] & other[:, :-1]] for value in values]
        return np.stack([_histogram(to_own), _histogram(between)])

    # Slices of a fixed size, so that the draws do not depend on the number of cores.
    tallies = map_slices(tally, len(rows), min_rows=1024, max_rows=1024)
    best = _least_loss(np.sum(tallies, axis=0), floors) if tallies else None
    if best is None:
        # Scott's rule, where too few rows, or too many copies of each, leave nothing to score.
        best = unit.std(axis=0) * len(np.unique(originals)) ** (-1 / (4 + unit.shape[1]))
    bandwidth[varies] = best * span[varies]
    return bandwidth


def _spread_ties(values: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """The values with ties spread out, and half their usual spacing, which is the least bandwidth.

    On rounded values, or a point mass, the loss would fall without limit as the bandwidth shrinks.
    No tie is left denser than the peak of a normal density with the same variance.
    """
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    width = (counts[which] - 1) / len(values) * np.sqrt(2 * np.pi) * values.std()
    return values + width * random.uniform(-0.5, 0.5, len(values)), np.median(np.diff(distinct)) / 2


def _originals(features: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """(n,) the first row that each row is a copy of. A row must not be scored against its own copies.

    Where equal features come with different responses, equal rows are a coincidence and stay apart.
    """
    as_bytes = np.ascontiguousarray(features).view(f"V{features[0].nbytes}").ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    mixed = np.bincount(group, (responses != responses[first[group]]).any(axis=1)) > 0
    return np.where(mixed[group], np.arange(len(group)), first[group])


def _draw_members(
    leaves: np.ndarray, unseen: np.ndarray, neighbours: Neighbours, n_draws: int, seed: list[int]
) -> np.ndarray:
    """(n, n_draws) training rows, each a random member of the row's leaf in one of its `unseen` trees."""
    random = np.random.default_rng(seed)
    shape = len(leaves), n_draws
    n_unseen = unseen.sum(axis=1, keepdims=True)
    # Successive draws share a tree as often as they would in the whole forest, not in the out-of-bag part.
    moves = random.random(shape) * leaves.shape[1] >= 1
    hops = moves * (1 + (random.random(shape) * (n_unseen - 1)).astype(np.int64))
    leaf = leaves[unseen][n_unseen.cumsum(axis=0) - n_unseen + hops.cumsum(axis=1) % n_unseen]
    start = neighbours.starts[leaf]
    return neighbours.members[
        start + (random.random(shape) * (neighbours.starts[leaf + 1] - start)).astype(np.int64)
    ]


def _histogram(differences: Sequence[np.ndarray]) -> np.ndarray:
    """Counts of absolute differences on the ladder, with one dimension for each axis."""
    sizes = np.clip(np.abs(differences, dtype=np.float32), _LADDER[0], 1, dtype=np.float32)
    steps = np.rint((np.log2(sizes) + _OCTAVES) * _STEPS_PER_OCTAVE).astype(np.intp)
    shape = (len(_LADDER),) * len(steps)
    return np.bincount(np.ravel_multi_index(tuple(steps), shape), minlength=np.prod(shape)).reshape(shape)


def _least_loss(histograms: np.ndarray, floors: Sequence[float]) -> np.ndarray | None:
    to_own, between = histograms
    candidates = [_LADDER[floor <= _LADDER] for floor in floors]

    def kernel_sums(counts: np.ndarray, stretch: float) -> np.ndarray:
        for widths in candidates:
            # Clipped short of subnormal numbers, which are slow.
            ratios = np.minimum(_LADDER[:, None] / (stretch * widths), 12)
            counts = np.tensordot(counts, np.exp(-0.5 * ratios**2) / stretch, axes=(0, 0))
        return counts

    support = kernel_sums(to_own, 1)
    if support.max() < _LEAST_SUPPORT or not between.any():
        return None
    widths = np.stack(np.meshgrid(*candidates, indexing="ij"), axis=-1)
    loss = kernel_sums(between, np.sqrt(2)) / between.sum() - 2 * support / to_own.sum()
    # Narrow kernels catch few draws, so one of them would often win by luck without this handicap.
    standard_error = 2 * np.sqrt(support) / to_own.sum()
    handicapped = (loss + 2 * standard_error) / widths.prod(axis=-1)
    return widths[support >= _LEAST_SUPPORT][handicapped[support >= _LEAST_SUPPORT].argmin()]
