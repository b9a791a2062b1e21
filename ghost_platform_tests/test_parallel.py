import multiprocessing
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from ghost_platform.parallel import map_slices, map_threads, one_blas_thread


@given(st.integers(0, 3000), st.integers(1, 300), st.none() | st.integers(5, 300))
def test_slices_cover_each_row_once_in_order(n_rows, min_rows, max_rows):
    parts = map_slices(lambda part: range(part.start, part.stop), n_rows, min_rows, max_rows)
    assert [row for part in parts for row in part] == list(range(n_rows))
    assert all(len(part) <= (max_rows or n_rows) for part in parts)


def test_few_rows_stay_on_the_calling_thread():
    assert map_slices(lambda part: threading.get_ident(), 10) == [threading.get_ident()]


def test_nested_work_finishes():
    assert map_threads(lambda n: sum(map_threads(abs, [-n, n])), range(64)) == list(range(0, 128, 2))


def test_a_worker_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda n: 1 / n, [1, 0, 2])


def test_overlapping_users_leave_blas_as_the_first_found_it():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    entered, may_leave = threading.Event(), threading.Event()

    def stay_longer():
        with one_blas_thread():
            entered.set()
            may_leave.wait(30)

    with threadpool_limits(2, "blas"):
        before, other = threads(), threading.Thread(target=stay_longer)
        with one_blas_thread():
            other.start()
            entered.wait(30)
            assert 1 in threads()
        may_leave.set()
        other.join()
        assert threads() == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_gets_threads_of_its_own():
    map_threads(abs, range(100))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(map_threads, (abs, [-1, -2, -3])).get(timeout=30) == [1, 2, 3]
