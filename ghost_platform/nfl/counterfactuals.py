"""Sends all of one play's ghosts, every cell with every trajectory, through a forest together.

The ghosts share the receiver and the quarterback, so most splits send them all one way and cost nothing.
The rest work on bit sets of two levels. A *word* has a bit for each of 64 draws of one cell, and a *page* a
bit for each of 64 words. A split on position divides a page with one SIMD comparison, a split on trajectory
divides a word with one, and a leaf adds its value to a word's rows with a masked sum.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types, uint64
from numpy.typing import ArrayLike

from ghost_platform.density.lanes import WIDTH, aligned_zeros, at_most, intrinsic, load, splat, store, where
from ghost_platform.density.rfcde import RFCDE
from ghost_platform.density.trees import LEAF

_BITS = 64
_GROUPS = _BITS // WIDTH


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
        forest = self._nodes, self._roots, self._depth, self._members, np.ascontiguousarray(terms, np.float32)
        _descend(*forest, ranges, by_word, by_draw, slots, pages, words, sums)
        return sums[0, :, :n_draws] / sums[1, :, :n_draws]


def _bit_set(count: int) -> np.ndarray:
    """As few uint64 as have `count` bits set."""
    return np.packbits(np.arange(-(-count // _BITS) * _BITS) < count, bitorder="little").view("<u8")


@njit(nogil=True, cache=True)
def _descend(
    nodes: np.ndarray,
    roots: np.ndarray,
    depth: int,
    members: np.ndarray,
    terms: np.ndarray,
    ranges: np.ndarray,
    by_word: np.ndarray,
    by_draw: np.ndarray,
    slots: np.ndarray,
    all_pages: np.ndarray,
    all_words: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to each row's two `sums` the means of `terms` in its leaf of every tree."""
    n_pages, n_words = len(all_pages), len(all_words)
    # A stack of the nodes still to visit. Each has its own pages, and a layer of words that it shares with
    # those it parted from on position, since they hold different words.
    stack = np.empty((depth + 1, 2), np.int64)
    pages, words = np.empty((depth + 1, n_pages), np.uint64), np.empty((depth + 1, n_words), np.uint64)
    for root in roots:
        top, stack[0, 0], stack[0, 1] = 0, root, 0
        for page in range(n_pages):
            pages[0, page] = all_pages[page]
        for index in range(n_words):
            words[0, index] = all_words[index]
        while top >= 0:
            node, layer = uint64(stack[top, 0]), stack[top, 1]
            while True:
                feature, left = nodes[node, 0], nodes[node, 1]
                threshold = np.int32(nodes[node, 2]).view(np.float32)
                all_right = ranges[feature, 0] > threshold
                if feature == LEAF or not (all_right | (ranges[feature, 1] <= threshold)):
                    break
                node = uint64(left + all_right)
            if feature == LEAF:
                above, below = _leaf_means(members, left, nodes[node, 2], terms)
                for page in range(n_pages):
                    waiting = pages[top, page]
                    while waiting:
                        word = uint64(page * _BITS) + _lowest_bit(waiting)
                        waiting &= waiting - uint64(1)
                        _add_to_rows(sums, word, words[layer, word], above)
                        _add_to_rows(sums, uint64(n_words) + word, words[layer, word], below)
                top -= 1
                continue
            # Rows that go right stay where they are, and rows that go left are put on top.
            slot, any_left, any_right = slots[feature], uint64(0), uint64(0)
            for page in range(n_pages):
                waiting, to_left, to_right = pages[top, page], uint64(0), uint64(0)
                if slot < 0:
                    to_left = waiting & _bits_at_most(by_word, feature * n_pages + page, threshold)
                    waiting, to_right = uint64(0), waiting ^ to_left
                while waiting:
                    bit = _lowest_bit(waiting)
                    word, waiting = uint64(page * _BITS) + bit, waiting & (waiting - uint64(1))
                    rows = words[layer, word]
                    going = rows & _bits_at_most(by_draw, uint64(slot * n_words) + word, threshold)
                    words[layer + 1, word], words[layer, word] = going, rows ^ going
                    to_left |= uint64(going != 0) << bit
                    to_right |= uint64(going != rows) << bit
                pages[top + 1, page], pages[top, page] = to_left, to_right
                any_left, any_right = any_left | to_left, any_right | to_right
            stack[top, 0] = left + 1
            if any_left and not any_right:
                for page in range(n_pages):
                    pages[top, page] = pages[top + 1, page]
            if any_left:
                top += any_right != 0
                stack[top, 0], stack[top, 1] = left, layer + (slot >= 0)


@njit(nogil=True, cache=True, forceinline=True)
def _leaf_means(members: np.ndarray, start: int, stop: int, terms: np.ndarray) -> tuple[float, float]:
    above = below = 0.0
    for index in range(uint64(start), uint64(stop)):
        above += terms[members[index], 0]
        below += terms[members[index], 1]
    return above / (stop - start), below / (stop - start)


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
