from dataclasses import replace

import numpy as np
import pytest
import shapely

import shapestudio
from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.project import polygon_edits
from shapestudio.project.reshaping import vertices_of, with_vertices_moved, without_vertices
from shapestudio.settings import TidySettings


def mask(*boxes, label="cell"):
    return polygon_edits.covering(label, shapely.union_all([shapely.box(*box) for box in boxes]))


def area(annotation):
    return round(polygon_edits.region(annotation).area)


def test_what_has_nothing_to_change_comes_back_as_it_is():
    for one in (mask((0, 0, 10, 10)), Annotation("cell", Box(0, 0, 10, 10))):
        for change in (shapestudio.fill_holes, shapestudio.drop_pieces, shapestudio.simplify):
            assert change(one) is one
        assert shapestudio.split(one) == shapestudio.split(one, [(50, 0), (50, 10)]) == [one]
        assert shapestudio.remove_area(one, shapely.box(20, 20, 30, 30)) is one


def test_bad_arguments_are_named_and_a_crossing_area_is_taken_as_it_looks():
    one = mask((0, 0, 10, 10))
    for wrong, cause in (
        (lambda: shapestudio.merge([]), "at least one"),
        (lambda: shapestudio.split(one, [1, 2]), "two or more"),
    ):
        with pytest.raises(shapestudio.InputError, match=cause):
            wrong()
    assert area(shapestudio.remove_area(one, shapely.Polygon([(0, 0), (10, 10), (10, 0), (0, 10)]))) == 50


def test_only_the_sides_of_a_box_that_were_tight_follow_its_mask():
    loose = replace(mask((10, 10, 20, 20), (40, 12, 42, 14)), box=Box(0, 10, 43, 30))
    assert shapestudio.drop_pieces(loose).box == (0, 10, 21, 30)
    assert shapestudio.add_area(loose, shapely.box(5, 15, 15, 35)).box == (0, 10, 43, 35)


def test_a_merge_closes_the_seam_but_no_notch_and_has_the_class_of_the_largest():
    notched = replace(mask((0, 0, 10, 4.5), (0, 5.5, 10, 10), (5, 0, 10, 10)), attributes={"a": 1, "b": 1})
    large = replace(mask((11, 0, 31, 10), label="large"), attributes={"b": 2})
    merged = shapestudio.merge([notched, large])
    assert (len(merged.polygons), area(merged), merged.box) == (1, 305, (0, 0, 31, 10))
    assert (merged.label, merged.attributes) == ("large", {"a": 1, "b": 2})


def test_a_cut_gives_a_far_piece_to_the_nearer_part_and_the_landmarks_to_the_larger():
    one = replace(mask((0, 0, 30, 10), (40, 0, 42, 2)), keypoints=np.array([[1.0, 1, 2]]))
    left, right = shapestudio.split(one, [(20, -1), (20, 11)])
    assert (area(left), area(right), right.box) == (200, 104, (20, 0, 42, 10))
    assert (left.keypoints is not None, right.keypoints) == (True, None)


def test_a_line_between_pieces_parts_them():
    parts = shapestudio.split(mask((0, 0, 10, 10), (0, 20, 10, 30), (20, 0, 25, 5)), [(15, -5), (15, 35)])
    assert list(map(area, parts)) == [200, 25]


def test_tidying_merges_chains_within_a_class_and_splits_pieces():
    chain = [mask((0, 0, 10, 10)), mask((20, 0, 40, 10)), mask((10, 0, 20, 10))]
    others = [mask((40, 0, 50, 10), label="other"), replace(mask((0, 10, 10, 20)), crowd=True)]
    # A polygon that only repeats its box is no outline.
    loose = [replace(one, box=one.box.grown(1)) for one in (*chain, *others)]
    outcomes = polygon_edits.tidy(loose, TidySettings(merge_touching=True))
    assert [list(map(area, parts)) for parts in outcomes] == [[], [400], [], [100], [100]]
    (parts,) = polygon_edits.tidy(
        [mask((0, 0, 9, 9), (20, 0, 25, 5), (30, 0, 31, 1))], TidySettings(split_pieces=True, drop_pieces=0.1)
    )
    assert list(map(area, parts)) == [81, 25]
    assert polygon_edits.tidy([], TidySettings(merge_touching=True)) == []


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_edits_leaves_a_polygon_that_crosses_or_touches_itself(seed):
    rng, one = np.random.default_rng(seed), mask((20, 20, 80, 80))

    def path():
        return rng.integers(0, 100, (rng.integers(3, 7), 2)).astype(float)

    def some_vertices():
        return rng.permutation(vertices_of(one))[:3]

    edits = (
        lambda: shapestudio.add_area(one, polygon_edits.lasso(path())),
        lambda: shapestudio.remove_area(one, polygon_edits.brush_stroke(path(), rng.uniform(0.5, 4))),
        lambda: with_vertices_moved(one, some_vertices(), rng.integers(-30, 30, 2).astype(float)),
        lambda: without_vertices(one, some_vertices()),
        lambda: shapestudio.simplify(one, 3),
        lambda: shapestudio.merge(shapestudio.split(one, path())),
    )
    for choice in rng.integers(0, len(edits), 40):
        one = edits[choice]()
        assert all(shapely.Polygon(ring.round(3)).is_valid and one.box.contains(ring).all() for ring in one.polygons)
