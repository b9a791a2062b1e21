"""Sends all of a play's ghosts, every cell with every trajectory, through a forest together.

The ghosts share the receiver and the quarterback, so most splits send them all one way and are pruned.
The rest work on *pages*: the ghosts of 64 cells in one draw, as a set of bits. A split divides a page with
a few comparisons, until each ghost has a leaf, whose value it adds to its sums.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy import uint64
from numpy.typing import ArrayLike

from ghost_platform.density.lanes import WIDTH, aligned_zeros, at_most, load, splat, store, where
from ghost_platform.density.rfcde import RFCDE
from ghost_platform.density.trees import LEAF

# A forest is shared out among the draws, down to so many pairs of a tree and a draw in a cell's mean, and
# so many trees in a draw's ratio. Every tree and every draw still counts.
FEWEST_PAIRS, _FEWEST_TREES = 500, 5

_PAGE = 64
_GROUPS = _PAGE // WIDTH
# A node of a pruned tree. `value` is a split's threshold, or a leaf's numerator.
_KEPT = np.dtype(
    [("feature", np.int32), ("left", np.int32), ("value", np.float32), ("normaliser", np.float32)]
)


class ForestRatio:
    """For rows x, sum_i w_i(x) a(y_i) / sum_i w_i(x) b(y_i), with a forest's weights on its responses y."""

    def __init__(self, forest: RFCDE) -> None:
        trees, leaves = forest.trees_, forest.neighbours_
        # Tracking is in hundredths of a yard, so any number of catches has a few thousand responses.
        self.responses, place = np.unique(forest.responses_[:, 0].round(2), return_inverse=True)
        # One row for each node, which is one fetch from memory. A leaf holds the span of its members.
        self._nodes = np.column_stack([trees.feature, trees.left, trees.threshold.view(np.int32)])
        self._nodes[trees.feature == LEAF, 1:] = np.column_stack([leaves.starts[:-1], leaves.starts[1:]])
        self._roots, self._members = trees.roots, place.astype(np.uint16)[leaves.members]
        self._most_nodes = 2 * int(np.diff(trees.leaf_starts).max())

    def __call__(self, plays: Sequence[Sequence[ArrayLike]], terms: np.ndarray) -> list[np.ndarray]:
        """Each play's (cells, draws) ratios. `terms` (plays, len(responses), 2) holds its a and b.

        A play is a list of features with no missing value: each a number, (cells, 1) or (cells, draws).
        Plays that come together share the cost of fetching each tree.
        """
        features = [[np.atleast_2d(np.asarray(column, np.float32)) for column in play] for play in plays]
        sizes = [max(len(values) for values in play) for play in features]
        widths = np.max([[values.shape[1] for values in play] for play in features], axis=0)
        pages = [_bit_set(size) for size in sizes]
        starts = np.cumsum([0, *map(len, pages)])
        cells = [slice(at, at + size) for at, size in zip(starts[:-1] * _PAGE, sizes, strict=True)]

        # A line for each feature, or for each of its draws.
        n_draws, firsts = widths.max(), widths.cumsum() - widths
        lines = firsts + np.minimum(np.arange(n_draws)[:, None], widths - 1)
        table = aligned_zeros(widths.sum(), starts[-1] * _PAGE)
        for play, own in zip(features, cells, strict=True):
            for first, width, values in zip(firsts, widths, play, strict=True):
                table[first : first + width, own] = values.T
        lowest, highest = np.empty((2, len(plays), len(table)), np.float32)
        for index, own in enumerate(cells):
            lowest[index], highest[index] = table[:, own].min(axis=1), table[:, own].max(axis=1)

        sums = aligned_zeros(n_draws, 2, starts[-1] * _PAGE)
        n_trees = len(self._roots)
        n_shares = max(min(n_draws, n_trees // _FEWEST_TREES, n_trees * n_draws // FEWEST_PAIRS), 1)
        _add_trees(
            (self._nodes, self._members, self._roots, self._most_nodes),
            n_shares,
            np.ascontiguousarray(terms, np.float32),
            (table, lines, lowest, highest),
            starts,
            np.concatenate(pages),
            sums,
        )
        return [(sums[:, 0, own] / sums[:, 1, own]).T for own in cells]


def _bit_set(count: int) -> np.ndarray:
    """As few uint64 as have `count` bits set."""
    return np.packbits(np.arange(-(-count // _PAGE) * _PAGE) < count, bitorder="little").view("<u8")


@njit(nogil=True, cache=True, error_model="numpy")
def _add_trees(
    forest: tuple,
    n_shares: int,
    terms: np.ndarray,
    ghosts: tuple,
    starts: np.ndarray,
    pages: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to each ghost's two `sums` the values of its leaves. Play p's pages start at starts[p]."""
    (nodes, members, roots, most_nodes), (table, lines, lowest, highest) = forest, ghosts
    kept, queues = np.empty(most_nodes, _KEPT), np.empty((2, most_nodes + 2, 2), np.uint64)
    ranges, reached = np.empty((len(terms), lines.shape[1], 2), np.float32), np.empty(_PAGE, np.float32)
    for share in range(n_shares):
        draws = range(share * len(lines) // n_shares, (share + 1) * len(lines) // n_shares)
        for play in range(len(terms)):
            for feature in range(lines.shape[1]):
                own = slice(lines[draws.start, feature], lines[draws.stop - 1, feature] + 1)
                ranges[play, feature] = lowest[play, own].min(), highest[play, own].max()
        for root in roots[share::n_shares]:
            for play in range(len(terms)):
                _prune(nodes, members, root, terms[play], ranges[play], kept, queues)
                for draw in draws:
                    for page in range(starts[play], starts[play + 1]):
                        n_leaves = _descend(kept, table, lines[draw], page, pages[page], queues)
                        _mark(queues[1, :n_leaves], reached)
                        for cell in range(_PAGE):
                            leaf, at = kept[np.uint32(reached[cell])], uint64(page * _PAGE + cell)
                            sums[draw, 0, at] += leaf.value
                            sums[draw, 1, at] += leaf.normaliser


@njit(nogil=True, cache=True, forceinline=True)
def _mark(leaves: np.ndarray, reached: np.ndarray) -> None:
    """Write each ghost's leaf. The four groups of a page stay in registers."""
    a = b = c = d = splat(0)
    for index in range(len(leaves)):
        leaf, bits = splat(np.int32(leaves[index, 0])), leaves[index, 1]
        a, b = where(bits, leaf, a), where(bits >> uint64(WIDTH), leaf, b)
        c, d = where(bits >> uint64(2 * WIDTH), leaf, c), where(bits >> uint64(3 * WIDTH), leaf, d)
    for group, lanes in enumerate((a, b, c, d)):
        store(reached, group, lanes)


@njit(nogil=True, cache=True, forceinline=True, error_model="numpy")
def _descend(
    kept: np.ndarray, table: np.ndarray, lines: np.ndarray, page: int, bits: int, queues: np.ndarray
) -> int:
    """Fill the second queue with the leaves that a page reaches, each with its ghosts, and count them."""
    one, stride = uint64(1), table.shape[1] // WIDTH
    turn, n_waiting, n_leaves = uint64(0), uint64(kept[0].feature != LEAF), uint64(kept[0].feature == LEAF)
    queues[0, 0, 0] = queues[1, 0, 0] = 0
    queues[0, 0, 1] = queues[1, 0, 1] = bits
    while turn < n_waiting:
        split, bits, to_left = kept[queues[0, turn, 0]], queues[0, turn, 1], uint64(0)
        for group in range(_GROUPS):
            values = load(table, lines[uint64(split.feature)] * stride + page * _GROUPS + group)
            to_left |= at_most(values, splat(split.value)) << uint64(group * WIDTH)
        for child, going in (
            (uint64(split.left), bits & to_left),
            (uint64(split.left) + one, bits & ~to_left),
        ):
            is_leaf = kept[child].feature == LEAF
            queues[0, n_waiting, 0] = queues[1, n_leaves, 0] = child
            queues[0, n_waiting, 1] = queues[1, n_leaves, 1] = going
            n_waiting += uint64((going != 0) & ~is_leaf)
            n_leaves += uint64((going != 0) & is_leaf)
        turn += one
    return int(n_leaves)


@njit(nogil=True, cache=True, forceinline=True, error_model="numpy")
def _prune(
    nodes: np.ndarray,
    members: np.ndarray,
    root: int,
    terms: np.ndarray,
    ranges: np.ndarray,
    kept: np.ndarray,
    queues: np.ndarray,
) -> None:
    """Fill `kept` with a tree whose splits outside `ranges` are skipped. Leaves get their mean `terms`."""
    # Both queues hold a node and its place in `kept`. Everything is written, and only what applies is
    # counted: the processor could not predict a branch here.
    waiting, leaves, one = queues[0], queues[1], uint64(1)
    waiting[0, 0], waiting[0, 1] = root, 0
    turn, n_waiting, n_leaves, n_kept = uint64(0), one, uint64(0), one
    while turn < n_waiting:
        node, place = waiting[turn, 0], waiting[turn, 1]
        feature, left, threshold = nodes[node, 0], nodes[node, 1], np.int32(nodes[node, 2]).view(np.float32)
        is_split, column = feature != LEAF, uint64(max(feature, 0))
        all_right = ranges[column, 0] > threshold
        divides = is_split & ~all_right & (ranges[column, 1] > threshold)
        kept[place].feature, kept[place].left, kept[place].value = feature, n_kept, threshold
        waiting[n_waiting, 0], waiting[n_waiting, 1] = left + all_right, n_kept if divides else place
        waiting[n_waiting + one, 0], waiting[n_waiting + one, 1] = left + 1, n_kept + one
        leaves[n_leaves, 0], leaves[n_leaves, 1] = node, place
        n_waiting += uint64(is_split) + uint64(divides)
        turn, n_leaves, n_kept = turn + one, n_leaves + uint64(not is_split), n_kept + uint64(2 * divides)
    for leaf in range(n_leaves):
        node, place = leaves[leaf, 0], leaves[leaf, 1]
        above = below = np.float32(0)
        for index in range(uint64(nodes[node, 1]), uint64(nodes[node, 2])):
            above += terms[members[index], 0]
            below += terms[members[index], 1]
        size = np.float32(nodes[node, 2] - nodes[node, 1])
        kept[place].value, kept[place].normaliser = above / size, below / size
