"""DXF files as CAD programs, small exporters and hurried people save them."""

import math
from itertools import pairwise

import pytest

from shapestudio.errors import InputError
from shapestudio.io.drawings import read_part_drawing
from tests.io.samples import bare_dxf, put
from tests.rigid.test_drawings import SLOT_AREA, areas, bulged_slot, loose_slot, saved

CORNERS = [(0, 0), (40.5, 0), (40.5, 20.5), (0, 20.5)]
PLATE = [40.5 * 20.5, math.pi * 2.5**2]
HOLE = "0\nCIRCLE\n8\n0\n10\n10\n20\n10\n40\n2.5\n"
LINES = "".join(
    f"0\nLINE\n8\n0\n10\n{a}\n20\n{b}\n11\n{c}\n21\n{d}\n" for (a, b), (c, d) in pairwise([*CORNERS, (0, 0)])
)
VERTICES = "90\n4\n70\n1\n" + "".join(f"10\n{x}\n20\n{y}\n" for x, y in CORNERS)
TEXTS = {
    "no header": bare_dxf(LINES + HOLE),
    "Windows": "\ufeff\n" + bare_dxf(LINES + HOLE).replace("\n", "\r\n"),
    "decimal commas": bare_dxf(LINES + HOLE).replace(".", ","),
    "OpenSCAD": bare_dxf(
        f"0\nLWPOLYLINE\n100\nAcDbEntity\n8\n0\n100\nAcDbPolyline\n{VERTICES}{HOLE}", "9\n$ACADVER\n1\nAC1006\n"
    ),
    "no markers": bare_dxf(f"0\nLWPOLYLINE\n8\n0\n{VERTICES}{HOLE}"),
}


@pytest.mark.parametrize("habit", TEXTS)
def test_the_text_of_small_exporters(tmp_path, habit):
    drawing = read_part_drawing(put(tmp_path / "part.dxf", TEXTS[habit]))
    assert (areas(drawing), drawing.metres, drawing.notes) == (pytest.approx(PLATE, rel=1e-4), 0, ())


def test_damage_is_not_passed_over(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        read_part_drawing(put(tmp_path / "part.dxf", bare_dxf(LINES + HOLE).partition("0\nCIRCLE")[0]))
    (note,) = read_part_drawing(put(tmp_path / "part.dxf", bare_dxf(LINES + HOLE.replace(".", "x")))).notes
    assert "damaged" in note


def rounded_slot(space):
    space.add_arc((60, 0), 20.001, -90, 90)
    space.add_arc((0, 0), 20.001, 90, 270)
    for y in (20, -20):
        space.add_line((60, y), (0, y))


def pasted_twice(space):
    rounded_slot(space)
    rounded_slot(space)


def with_tangent_lines(space):
    rounded_slot(space)
    for x in (0, 60):
        space.add_line((x, 20), (x, -20))


def with_its_exploded_copy(space):
    bulged_slot(space)
    loose_slot(space)
    space.add_arc((0, 0), 5, 10.3, 200)
    space.add_arc((0, 0), 5, 200, 10.3)


@pytest.mark.parametrize("draw", [pasted_twice, with_tangent_lines, with_its_exploded_copy])
def test_further_lines_on_the_outline_change_nothing(tmp_path, draw):
    drawing = read_part_drawing(saved(tmp_path, lambda space: (draw(space), space.add_circle((0, 0), 5))))
    assert (areas(drawing), drawing.notes) == (pytest.approx([SLOT_AREA, 25 * math.pi], rel=2e-4), ())


def test_a_shape_that_is_only_filled(tmp_path):
    def draw(space):
        paths = space.add_hatch().paths
        paths.add_polyline_path([(0, -20, 0), (60, -20, 1), (60, 20, 0), (0, 20, 1)])
        paths.add_edge_path().add_arc((0, 0), 5)

    assert areas(read_part_drawing(saved(tmp_path, draw))) == pytest.approx([SLOT_AREA, 25 * math.pi], rel=1e-3)


def test_a_closed_spline_that_has_only_its_fit_points(tmp_path):
    def draw(space):
        turns = [step * math.tau / 12 for step in range(12)]
        space.add_spline([(30 * math.cos(one), 30 * math.sin(one)) for one in turns]).closed = True

    assert areas(read_part_drawing(saved(tmp_path, draw))) == pytest.approx([900 * math.pi], rel=1e-3)


def plate(tmp_path, *lines, layer="0"):
    def draw(space):
        space.add_circle((10, 10), 2.5)
        for line in lines:
            space.add_lwpolyline(line, dxfattribs={"layer": layer})

    return read_part_drawing(saved(tmp_path, draw))


@pytest.mark.parametrize(
    "lines",
    [
        [[(0, 0), (30, 0)], [(20, 0), *CORNERS[1:], (0, 0)]],
        [[(-1, 0), (41, 0)], [(40.5, -1), (40.5, 21)], [(41, 20.5), (-1, 20.5)], [(0, 21), (0, -1)]],
        [[(0, 0.1), (0, 0), *CORNERS[1:3]], [(40.4, 20.5), (0, 20.5), (0, 0.2)]],
    ],
    ids=["overlapping", "crossing", "short"],
)
def test_ends_that_miss_each_other_a_little_are_joined(tmp_path, lines):
    drawing = plate(tmp_path, *lines)
    assert (areas(drawing), drawing.notes) == (pytest.approx(PLATE, rel=1e-4), ())


def test_a_hole_does_not_pass_for_a_part_whose_outline_has_several_gaps(tmp_path):
    with pytest.raises(InputError, match=r"open between \(0, [03]\) and \(0, [03]\)"):
        plate(tmp_path, CORNERS[:3], [(39, 20.5), (0, 20.5), (0, 3)])
    assert "(Border)" in plate(tmp_path, [*CORNERS, (0, 0)], layer="Border").notes[0]


def test_construction_lines_around_a_part_are_no_outline(tmp_path):
    across = [[(-40, at), (60, at)] for at in (0, 20)]
    drawing = plate(tmp_path, *across, *([point[::-1] for point in line] for line in across))
    assert areas(drawing) == pytest.approx(PLATE[1:], rel=1e-4)
