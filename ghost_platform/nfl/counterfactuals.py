"""Sends all of one play's ghosts, every cell with every trajectory, through a forest together.

The ghosts share the receiver and the quarterback, so most splits send them all one way and are pruned.
The rest work on bit sets of two levels. A *word* has a bit for each of 64 draws of one cell, and a *page* a
bit for each of 64 words. A split on position divides a page with one SIMD comparison, a split on trajectory
divides a word with one, and a leaf adds its value to a word's rows with a masked sum.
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

_BITS = 64
_GROUPS = _BITS // WIDTH
# A node of a pruned tree. `value` is a split's threshold, or a leaf's numerator.
_KEPT = np.dtype(
    [("feature", np.int32), ("left", np.int32), ("value", np.float32), ("normaliser", np.float32)]
)


class ForestRatio:
    """For rows x, sum_i w_i(x) a_i / sum_i w_i(x) b_i, with a forest's weights w on its training rows."""

    def __init__(self, forest: RFCDE) -> None:
        trees, members = forest.trees_, forest.leaf_weights_
        # One row for each node, which is one fetch from memory. A leaf holds the span of its members.
        self._nodes = np.column_stack([trees.feature, trees.left, trees.threshold.view(np.int32)])
        self._nodes[trees.feature == LEAF, 1:] = np.column_stack([members.indptr[:-1], members.indptr[1:]])
        self._roots, self._members = trees.roots, members.indices.astype(np.uint32)
        self._depth = int(trees.depths.max())

    def __call__(self, columns: Sequence[ArrayLike], terms: np.ndarray) -> np.ndarray:
        """(cells, draws) ratios. `terms` (n_train, 2) holds a and b.

        Each of `columns` is a feature with no missing value: a number, (cells, 1) or (cells, draws).
        """
        features = [np.atleast_2d(np.asarray(column, np.float32)) for column in columns]
        n_cells, n_draws = np.broadcast_shapes(*(values.shape for values in features))
        cell_words = _bit_set(n_draws)
        words = np.tile(cell_words, n_cells)
        pages = _bit_set(len(words))
        varying = np.array([values.shape[1] > 1 for values in features])
        slots = np.where(varying, varying.cumsum() - 1, -1)
        by_word = aligned_zeros(len(features), len(pages) * _BITS)
        by_draw = aligned_zeros(varying.sum(), n_cells, len(cell_words) * _BITS)
        for feature, values in enumerate(features):
            if varying[feature]:
                by_draw[slots[feature], :, :n_draws] = values
            else:
                by_word[feature, : len(words)].reshape(n_cells, -1)[:] = values
        ranges = np.array([(values.min(), values.max()) for values in features])
        sums = aligned_zeros(2, n_cells, len(cell_words) * _BITS)
        pruned = _prune(
            self._nodes, self._roots, self._members, np.ascontiguousarray(terms, np.float32), ranges
        )
        _descend(*pruned, self._depth, by_word, by_draw, slots, pages, words, sums)
        return sums[0, :, :n_draws] / sums[1, :, :n_draws]


def _bit_set(count: int) -> np.ndarray:
    """As few uint64 as have `count` bits set."""
    return np.packbits(np.arange(-(-count // _BITS) * _BITS) < count, bitorder="little").view("<u8")


@njit(nogil=True, cache=True)
def _prune(
    nodes: np.ndarray, roots: np.ndarray, members: np.ndarray, terms: np.ndarray, ranges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and roots left when splits outside `ranges` are skipped. Leaves get their mean `terms`."""
    kept, kept_roots, n_kept = np.empty(len(nodes), _KEPT), np.empty(len(roots), np.int64), 0
    for tree in range(len(roots)):
        # A node waits its turn with its number in the whole forest in `left`.
        kept_roots[tree], kept[n_kept].left = n_kept, roots[tree]
        turn, n_kept = n_kept, n_kept + 1
        while turn < n_kept:
            node = uint64(kept[turn].left)
            while True:
                feature, left = nodes[node, 0], nodes[node, 1]
                threshold = np.int32(nodes[node, 2]).view(np.float32)
                all_right = ranges[feature, 0] > threshold
                if feature == LEAF or not (all_right | (ranges[feature, 1] <= threshold)):
                    break
                node = uint64(left + all_right)
            kept[turn].feature = feature
            if feature == LEAF:
                above = below = 0.0
                for index in range(uint64(left), uint64(nodes[node, 2])):
                    above += terms[members[index], 0]
                    below += terms[members[index], 1]
                size = nodes[node, 2] - left
                kept[turn].value, kept[turn].normaliser = above / size, below / size
            else:
                kept[turn].value, kept[turn].left = threshold, n_kept
                kept[n_kept].left, kept[n_kept + 1].left = left, left + 1
                n_kept += 2
            turn += 1
    return kept, kept_roots


@njit(nogil=True, cache=True)
def _descend(
    nodes: np.ndarray,
    roots: np.ndarray,
    depth: int,
    by_word: np.ndarray,
    by_draw: np.ndarray,
    slots: np.ndarray,
    pages: np.ndarray,
    all_words: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to each row's two `sums` the values of its leaf in every tree."""
    n_pages, n_words = len(pages), len(all_words)
    # Nodes still to visit, with their words and the layer that holds those words' rows. Nodes that parted on
    # position share a layer, since they have no word in common.
    stack, words = np.empty((depth + 1, 3), np.uint64), np.empty((depth + 1, _BITS), np.uint64)
    # A page goes through the whole forest before the next, so that its rows stay in the cache.
    for page in range(n_pages):
        first = uint64(page * _BITS)
        for root in roots:
            for index in range(min(_BITS, n_words - page * _BITS)):
                words[0, index] = all_words[first + uint64(index)]
            at, waiting, layer, top = uint64(root), pages[page], uint64(0), 0
            while True:
                feature, value = nodes[at].feature, nodes[at].value
                if feature == LEAF:
                    normaliser = nodes[at].normaliser
                    while waiting:
                        word, waiting = _lowest_bit(waiting), waiting & (waiting - uint64(1))
                        rows = words[layer, word]
                        _add_to_rows(sums, first + word, rows, value)
                        _add_to_rows(sums, uint64(n_words) + first + word, rows, normaliser)
                    if top == 0:
                        break
                    top -= 1
                    at, waiting, layer = stack[top, 0], stack[top, 1], stack[top, 2]
                    continue
                slot, to_left, to_right, left_layer = slots[feature], uint64(0), uint64(0), layer
                if slot < 0:
                    to_left = waiting & _bits_at_most(by_word, feature * n_pages + page, value)
                    to_right = waiting ^ to_left
                else:
                    left_layer += uint64(1)
                    while waiting:
                        word, waiting = _lowest_bit(waiting), waiting & (waiting - uint64(1))
                        rows = words[layer, word]
                        going = rows & _bits_at_most(by_draw, uint64(slot * n_words) + first + word, value)
                        words[left_layer, word], words[layer, word] = going, rows ^ going
                        to_left |= uint64(going != 0) << word
                        to_right |= uint64(going != rows) << word
                left = uint64(nodes[at].left)
                stack[top, 0], stack[top, 1], stack[top, 2] = left + uint64(1), to_right, layer
                top += (to_left != 0) & (to_right != 0)
                at, waiting, layer = (
                    (left, to_left, left_layer) if to_left else (left + uint64(1), to_right, layer)
                )


@njit(nogil=True, cache=True, forceinline=True)
def _bits_at_most(values: np.ndarray, block: Any, threshold: np.float32) -> np.uint64:
    """A bit for each of a block's 64 values."""
    bits = uint64(0)
    for group in range(_GROUPS):
        bits |= at_most(load(values, np.int64(block) * _GROUPS + group), splat(threshold)) << uint64(
            group * WIDTH
        )
    return bits


@njit(nogil=True, cache=True, forceinline=True)
def _add_to_rows(sums: np.ndarray, block: Any, rows: int, value: float) -> None:
    for group in range(_GROUPS):
        at = np.int64(block) * _GROUPS + group
        store(sums, at, where(rows >> uint64(group * WIDTH), load(sums, at) + splat(value), load(sums, at)))


@intrinsic
def _lowest_bit(typing: Any, bits: Any) -> Any:
    """The index of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.uint64(types.uint64), generate
