import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.rings import join_rings
from shapestudio.project.reshaping import adopted, covers, with_vertices_moved

SQUARE = Box(0, 0, 10, 10)


def test_a_hole_is_not_covered_and_a_second_piece_is():
    ring = join_rings([SQUARE.corners, Box(4, 4, 6, 6).corners[::-1]])
    shape = Annotation("nut", Box(0, 0, 30, 10), (ring, Box(20, 0, 30, 10).corners))
    points = np.array([(2, 5), (5, 5), (8, 4), (15, 5), (25, 5), (-1, 5)], float)
    assert covers(shape, points).tolist() == [True, False, True, False, True, False]


def test_a_moved_vertex_makes_the_outline_the_users_and_overrules_the_clicks_that_it_contradicts():
    clicks = np.array([(1.0, 1, 1), (9, 9, 1)])
    found = adopted(Annotation("nut", SQUARE, (SQUARE.corners,), score=0.9, clicks=clicks))
    assert (found.score, found.has_drawn_outline) == (None, False)
    corrected = with_vertices_moved(found, np.zeros((1, 2)), np.array([6.0, 6]))
    assert (corrected.has_drawn_outline, corrected.clicks.tolist()) == (True, [[9, 9, 1]])
