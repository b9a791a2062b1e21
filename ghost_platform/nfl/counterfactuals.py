"""Sends all of a play's ghosts, every cell with every trajectory, through a forest together.

The ghosts share the receiver and the quarterback, so most splits send them all one way and are pruned.
The rest work on bit sets of two levels. A *word* has a bit for each of up to 16 draws of one cell, and a
*page* a bit for each of 64 cells. A split on position divides a page with one comparison, a split on
trajectory divides a word with one, and a leaf adds its value to a word's rows with a masked sum.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numpy import uint64
from numpy.typing import ArrayLike

from ghost_platform.density.lanes import WIDTH, aligned_zeros, at_most, intrinsic, load, splat, store, where
from ghost_platform.density.rfcde import RFCDE
from ghost_platform.density.trees import LEAF

# A large forest is shared out among a cell's words, if each then gets so many trees. Every tree and every
# draw still counts equally in the cell's mean.
FEWEST_SHARED_TREES = 64

_PAGE = 64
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
        self._depth, self._most_nodes = int(trees.depths.max()), 2 * int(np.diff(trees.leaf_starts).max())

    def __call__(self, plays: Sequence[Sequence[ArrayLike]], terms: np.ndarray) -> list[np.ndarray]:
        """Each play's (cells, draws) ratios. `terms` (plays, len(responses), 2) holds its a and b.

        A play is a list of features with no missing value: each a number, (cells, 1) or (cells, draws).
        Plays that come together share the cost of fetching each tree.
        """
        features = [[np.atleast_2d(np.asarray(column, np.float32)) for column in play] for play in plays]
        sizes = [max(len(values) for values in play) for play in features]
        widths = np.max([[values.shape[1] for values in play] for play in features], axis=0)
        n_draws, slots = widths.max(), np.where(widths > 1, (widths > 1).cumsum() - 1, -1)
        words = np.array_split(np.arange(n_draws), -(-n_draws // WIDTH))
        pages = [_bit_set(size) for size in sizes]
        starts = np.cumsum([0, *map(len, pages)])

        by_cell = aligned_zeros(len(widths), starts[-1] * _PAGE)
        by_draw = aligned_zeros(len(words), int((widths > 1).sum()), starts[-1] * _PAGE, WIDTH)
        sums = aligned_zeros(len(words), starts[-1] * _PAGE, 2, WIDTH)
        cells = [slice(at, at + size) for at, size in zip(starts[:-1] * _PAGE, sizes, strict=True)]
        for play, own in zip(features, cells, strict=True):
            for feature, values in enumerate(play):
                if slots[feature] < 0:
                    by_cell[feature, own] = values[:, 0]
                    continue
                for word, draws in enumerate(words):
                    by_draw[word, slots[feature], own, : len(draws)] = values[:, draws[0] : draws[-1] + 1]
        ranges = np.array([[(values.min(), values.max()) for values in play] for play in features])

        is_shared = len(self._roots) >= FEWEST_SHARED_TREES * len(words)
        forest, terms = (self._nodes, self._members), np.ascontiguousarray(terms, np.float32)
        scratch = (
            np.empty(self._most_nodes, _KEPT),
            np.empty((2, self._most_nodes + 2, 2), np.uint32),
            *(np.empty((self._depth + 1, width), np.uint64) for width in (3, _PAGE)),
        )
        for word, draws in enumerate(words):
            roots = self._roots[word :: len(words)].copy() if is_shared else self._roots
            ghosts = by_cell, by_draw[word], slots, _bit_set(len(draws))[0]
            _add_trees(
                forest, roots, terms, ranges, starts, np.concatenate(pages), ghosts, scratch, sums[word]
            )
        return [
            np.hstack([s[own, 0, : len(d)] / s[own, 1, : len(d)] for s, d in zip(sums, words, strict=True)])
            for own in cells
        ]


def _bit_set(count: int) -> np.ndarray:
    """As few uint64 as have `count` bits set."""
    return np.packbits(np.arange(-(-count // _PAGE) * _PAGE) < count, bitorder="little").view("<u8")


@njit(nogil=True, cache=True, error_model="numpy")
def _add_trees(
    forest: tuple,
    roots: np.ndarray,
    terms: np.ndarray,
    ranges: np.ndarray,
    starts: np.ndarray,
    pages: np.ndarray,
    ghosts: tuple,
    scratch: tuple,
    sums: np.ndarray,
) -> None:
    """Add to each row's two `sums` the values of its leaf in each tree. Play p's pages start at starts[p]."""
    (by_cell, by_draw, slots, draws), (kept, queues, stack, words) = ghosts, scratch
    n_pages = len(pages)
    for root in roots:
        for play in range(len(terms)):
            _prune(forest, root, terms[play], ranges[play], kept, queues)
            for page in range(starts[play], starts[play + 1]):
                # `stack` has the nodes still to visit, with their cells and the layer of `words` that holds
                # those cells' rows. Nodes that parted on position share a layer, having no cell in common.
                words[0] = draws
                first, at, waiting, layer, top = uint64(page * _PAGE), uint64(0), pages[page], uint64(0), 0
                while True:
                    feature, value = kept[at].feature, splat(kept[at].value)
                    if feature == LEAF:
                        normaliser = splat(kept[at].normaliser)
                        while waiting:
                            cell, waiting = _lowest_bit(waiting), waiting & (waiting - uint64(1))
                            rows, to = words[layer, cell], 2 * np.int64(first + cell)
                            above, below = load(sums, to), load(sums, to + 1)
                            store(sums, to, where(rows, above + value, above))
                            store(sums, to + 1, where(rows, below + normaliser, below))
                        if top == 0:
                            break
                        top -= 1
                        at, waiting, layer = stack[top, 0], stack[top, 1], stack[top, 2]
                        continue
                    slot, to_left, to_right, left_layer = slots[feature], uint64(0), uint64(0), layer
                    if slot < 0:
                        for group in range(_PAGE // WIDTH):
                            places = load(by_cell, (feature * n_pages + page) * (_PAGE // WIDTH) + group)
                            to_left |= at_most(places, value) << uint64(group * WIDTH)
                        to_left, to_right = waiting & to_left, waiting & ~to_left
                    else:
                        left_layer += uint64(1)
                        block = (slot * n_pages + page) * _PAGE
                        while waiting:
                            cell, waiting = _lowest_bit(waiting), waiting & (waiting - uint64(1))
                            rows = words[layer, cell]
                            going = rows & at_most(load(by_draw, block + np.int64(cell)), value)
                            words[left_layer, cell], words[layer, cell] = going, rows ^ going
                            to_left |= uint64(going != 0) << cell
                            to_right |= uint64(going != rows) << cell
                    left = uint64(kept[at].left)
                    stack[top, 0], stack[top, 1], stack[top, 2] = left + uint64(1), to_right, layer
                    top += (to_left != 0) & (to_right != 0)
                    at, waiting, layer = (
                        (left, to_left, left_layer) if to_left else (left + uint64(1), to_right, layer)
                    )


@njit(nogil=True, cache=True, forceinline=True, error_model="numpy")
def _prune(
    forest: tuple, root: int, terms: np.ndarray, ranges: np.ndarray, kept: np.ndarray, queues: np.ndarray
) -> None:
    """Fill `kept` with a tree whose splits outside `ranges` are skipped. Leaves get their mean `terms`."""
    # Both queues hold a node and its place in `kept`. Everything is written, and only what applies is
    # counted: the processor could not predict a branch here.
    (nodes, members), waiting, leaves, one = forest, queues[0], queues[1], uint64(1)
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


@intrinsic
def _lowest_bit(typing: Any, bits: Any) -> Any:
    """The index of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.uint64(types.uint64), generate
