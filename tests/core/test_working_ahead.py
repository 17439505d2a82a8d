import threading
import time

import numpy as np
import pytest

from shapestudio.errors import Cancelled
from shapestudio.features.contours import Picture, WorkingCopy, find_contours
from shapestudio.features.frames import whole_frame
from shapestudio.features.memo import Memo
from shapestudio.parallel import ahead, meanwhile, ordered_map, side_by_side
from shapestudio.progress import Step


def test_work_ahead_runs_beside_the_block_and_survives_an_error():
    done = threading.Event()
    with ahead(lambda divisor: 1 / divisor and done.set(), [0, 1]):
        assert done.wait(30)


def test_work_ahead_leaves_no_thread_when_the_block_fails():
    before, began, threads = threading.active_count(), threading.Event(), set()
    with pytest.raises(KeyError), ahead(lambda _: (threads.add(threading.current_thread()), began.set()), range(50)):
        began.wait(30)
        raise KeyError
    (thread,) = threads
    assert not thread.is_alive() and threading.active_count() <= before


def test_a_working_copy_outlives_its_image_and_is_analysed_once():
    rgb = np.full((300, 400, 3), 220, np.uint8)
    rgb[80:200, 100:300] = 30
    expected, copy = find_contours(rgb), WorkingCopy(Picture(rgb), whole_frame(400, 300))
    rgb[:] = 0
    first, *others = ordered_map(lambda _: copy.contours(), range(4), workers=4)
    assert all(one is first for one in others)
    assert len(first.edgels) and np.array_equal(first.edgels.points, expected.edgels.points)


def test_calls_side_by_side_come_in_order_and_stop_when_the_caller_cancels():
    def square(number, progress):
        while number == 3:
            progress(Step("Squaring", 0, 1))
            time.sleep(0.001)
        return number**2

    def cancel():
        if results == [1, 4]:
            raise Cancelled

    results, threads = [], threading.active_count()
    with pytest.raises(Cancelled):
        results.extend(side_by_side(square, [1, 2, 3, 4], 2, cancel))
    assert (results, threading.active_count()) == ([1, 4], threads)


def test_a_call_runs_beside_the_block_and_its_steps_reach_whoever_waits():
    began, seen = threading.Event(), threading.Event()

    def work(progress):
        progress(Step("Working", 1, 2))
        began.set()
        return seen.wait(30)

    with meanwhile(work) as result:
        assert began.wait(30)
        assert result(lambda step: step.stage == "Working" and seen.set())


def test_the_error_of_a_call_beside_the_block_is_raised_where_its_result_is_asked_for():
    with meanwhile(lambda _: 1 / 0) as result, pytest.raises(ZeroDivisionError):
        result(print)


def test_leaving_the_block_stops_the_call_beside_it():
    def endless(progress):
        while True:
            progress(Step("Working", 0, 1))
            time.sleep(0.001)

    threads = threading.active_count()
    with pytest.raises(KeyError), meanwhile(endless):
        raise KeyError
    assert threading.active_count() == threads


def test_threads_that_ask_a_memo_at_once_share_one_result():
    memo, made, together = Memo(1000), [], threading.Barrier(4)

    def make():
        time.sleep(0.02)
        made.append(np.zeros(3))
        return made[-1]

    def ask(_):
        together.wait(30)
        return memo.recall("key", make)

    answers = list(ordered_map(ask, range(4), workers=4))
    assert len(made) == 1 and all(one is made[0] for one in answers)
