"""Runs compiled `nogil` kernels on every core, safely from several Python threads and after a fork.

Numba's own `parallel=True` is slow to compile, and its portable threading layers abort in one of those cases.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

import numba
from threadpoolctl import ThreadpoolController

_THREAD_NAME = "ghost-kernel"
# More slices than threads, so that a core that is busy elsewhere does not hold up the rest.
_SLICES_PER_THREAD = 4
_BLAS_LIMIT = threading.Lock()


def thread_count() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS` where that is set."""
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(thread_count(), thread_name_prefix=_THREAD_NAME)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keeps BLAS from starting threads under ours: the matrices are too small to repay them."""
    with ExitStack() as stack:
        # The limit is the whole process's. A second thread would find it set, and restore that.
        if _BLAS_LIMIT.acquire(blocking=False):
            stack.callback(_BLAS_LIMIT.release)
            stack.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (compiled code multiplies with its BLAS, which is not NumPy's)

    return ThreadpoolController()


def map_threads[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `work` to each item on the shared threads, and return the results in order."""
    items = list(items)
    # A worker that waited for other workers could deadlock the pool.
    nested = threading.current_thread().name.startswith(_THREAD_NAME)
    if nested or len(items) < 2 or thread_count() == 1:
        return [work(item) for item in items]
    return list(_pool(os.getpid()).map(work, items))


def map_overlapping[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For long jobs that use the shared threads: while one reads, writes or waits, another has the cores."""
    items = list(items)
    if len(items) < 2 or thread_count() == 1:
        return [work(item) for item in items]
    # A kernel that has finished would wait the usual 5 ms for the interpreter, longer than it ran.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(0.0002)
    try:
        with one_blas_thread(), ThreadPoolExecutor(2) as pool:
            return list(pool.map(work, items))
    finally:
        sys.setswitchinterval(usual)


def map_slices[Result](
    work: Callable[[slice], Result], n_rows: int, min_rows: int = 256, max_rows: int | None = None
) -> list[Result]:
    """Apply `work` to consecutive slices that cover `n_rows`, and return the results in order.

    Up to `min_rows` rows stay on the calling thread. `max_rows` bounds a slice, and so its scratch memory.
    """
    size = max(min_rows, -(-n_rows // (thread_count() * _SLICES_PER_THREAD)))
    size = min(size, max_rows or size)
    return map_threads(work, (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)))
