import threading

import numpy as np
import pytest

from shapestudio.features.contours import Picture, WorkingCopy, find_contours
from shapestudio.features.frames import whole_frame
from shapestudio.parallel import ahead, ordered_map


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
