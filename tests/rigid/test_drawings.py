import math

import ezdxf
import numpy as np
import pytest

import shapestudio
from shapestudio.errors import InputError
from shapestudio.geometry.masks import ring_area
from shapestudio.geometry.strokes import is_closed
from shapestudio.io.drawings import read_drawing, read_part_drawing
from tests.rigid.scenes import BRACKET, error, picture, pose

SLOT_AREA = 60 * 40 + math.pi * 20**2


def saved(tmp_path, draw, *, version="R2010", units=4, **options):
    document = ezdxf.new(version, setup=["linetypes"], units=units)
    draw(document.modelspace())
    document.saveas(tmp_path / "part.dxf", **options)
    return tmp_path / "part.dxf"


def areas(drawing):
    assert all(map(is_closed, drawing.strokes))
    return sorted(map(ring_area, drawing.strokes), reverse=True)


def loose_slot(space, **attributes):
    """In no order or direction, with a line twice and ends that miss by a rounding."""
    space.add_arc((60, 0), 20, -90, 90, dxfattribs=attributes)
    space.add_line((60, 20.001), (0, 20), dxfattribs=attributes)
    space.add_arc((0, 0), 20, 90, 270, dxfattribs=attributes)
    for _ in range(2):
        space.add_line((60, -20), (0, -20), dxfattribs=attributes)


def bulged_slot(space):
    space.add_lwpolyline([(0, -20, 0), (60, -20, 1), (60, 20, 0), (0, 20, 1)], "xyb", close=True)


def old_slot(space):
    space.add_polyline2d([(0, 20, 0), (60, 20, -1), (60, -20, 0), (0, -20, -1)], "xyb", close=True)


def mirrored_slot(space):
    """CAD programs mirror an arc by turning its plane over."""
    space.add_arc((-60, 0), 20, 90, 270, dxfattribs={"extrusion": (0, 0, -1)})
    space.add_ellipse((0, 0), (0, 20), 1, 0, math.pi)
    space.add_open_spline([(0, 20), (20, 20), (40, 20), (60, 20)])
    space.add_line((0, -20), (60, -20))


@pytest.mark.parametrize(
    ("draw", "options"),
    [(loose_slot, {}), (bulged_slot, {"fmt": "bin"}), (old_slot, {"version": "R12", "units": 0}), (mirrored_slot, {})],
)
def test_each_way_of_saving_an_outline_gives_the_same_ring(tmp_path, draw, options):
    drawing = read_part_drawing(saved(tmp_path, draw, **options))
    assert areas(drawing) == pytest.approx([SLOT_AREA], rel=1e-4)
    assert np.allclose(
        [drawing.strokes[0].min(axis=0), drawing.strokes[0].max(axis=0)], [(-20, -20), (80, 20)], atol=0.01
    )
    assert drawing.notes == ()


def test_a_closed_spline_keeps_its_shape(tmp_path):
    circle = ezdxf.math.rational_bspline_from_arc((5, 5), 30, 0, 360)
    drawing = read_part_drawing(saved(tmp_path, lambda space: space.add_spline().apply_construction_tool(circle)))
    assert is_closed(drawing.strokes[0]) and np.hypot(*(drawing.strokes[0] - 5).T) == pytest.approx(30)


def test_a_sheet_gives_its_part_alone(tmp_path):
    def draw(space):
        loose_slot(space)
        hole, pair = space.doc.blocks.new("hole"), space.doc.blocks.new("pair")
        hole.add_circle((0, 0), 2)
        hole.add_line((-4, 0), (4, 0), dxfattribs={"linetype": "CENTER"})
        pair.add_blockref("hole", (0, 0)).grid(size=(1, 2), spacing=(1, 30))
        space.add_blockref("pair", (0, 0), dxfattribs={"xscale": 2, "yscale": 2})
        space.doc.layers.add("OLD").off()
        space.doc.layers.add("PITCH", linetype="DASHED")
        for layer in ("OLD", "PITCH", "A-DIMS"):
            space.add_circle((30, 0), 9, dxfattribs={"layer": layer})
        space.add_linear_dim(base=(0, 35), p1=(0, 20), p2=(60, 20), dimstyle="Standard").render()
        space.add_text("PART 7").set_placement((10, 5))
        space.add_hatch().paths.add_polyline_path([(20, 5), (25, 5), (25, 10)])
        space.add_line((-30, 0), (90, 0))
        for corners in ([(-60, -90), (230, 110)], [(130, -90), (230, -40)], [(120, -20), (125, 20)]):
            (left, low), (right, high) = corners
            space.add_lwpolyline([(left, low), (right, low), (right, high), (left, high)], close=True)

    drawing = read_part_drawing(saved(tmp_path, draw))
    assert areas(drawing) == pytest.approx([SLOT_AREA, 16 * math.pi, 16 * math.pi], rel=1e-3)
    assert len(drawing.notes) == 2
    assert areas(read_part_drawing(tmp_path / "part.dxf", ["old"])) == pytest.approx([81 * math.pi], rel=1e-3)


def test_the_transform_starts_from_the_files_own_upward_coordinates_and_units(tmp_path):
    inches = [(one * (1, -1) + (4000, 2000)) / 25.4 for one in BRACKET]
    path = saved(tmp_path, lambda space: [space.add_lwpolyline(one[:-1], close=True) for one in inches], units=1)
    (found,) = shapestudio.sketch(path, rigid=True, tolerance="2 mm").detect(
        picture((BRACKET, pose(200, 150, 50, 1.5), 200))
    )
    to_bracket = np.array([[25.4, 0, -4000], [0, -25.4, 2000], [0, 0, 1]])
    assert error(found, pose(200, 150, 50, 1.5) @ to_bracket, inches) < 0.12
    assert found.extra["inspection"]["tolerance"] == pytest.approx(3, rel=0.002)
    assert not found.details["mirrored"]
    assert read_drawing(path)[0][:, 1].max() < 0


def looping(space):
    space.doc.blocks.new("loop").add_blockref("loop", (1, 0))
    space.add_blockref("loop", (0, 0))


def swarming(space):
    space.doc.blocks.new("dot").add_circle((0, 0), 1)
    space.add_blockref("dot", (0, 0)).grid(size=(3000, 3000), spacing=(3, 3))


def gaping(space):
    space.add_lwpolyline([(0, 5), (0, 40), (50, 40), (50, 0), (0, 0)])
    space.add_circle((25, 20), 5)


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda space: space.add_text("empty"), "has no lines"),
        (lambda space: space.add_line((0, 0), (5, 5)), "no closed outline"),
        (lambda space: loose_slot(space, layer="DIM"), "name the outline's layer among DIM"),
        (gaping, r"open between \(0, [05]\) and \(0, [05]\)"),
        (looping, "blocks form a loop"),
        (swarming, "limit of 50,000 entities"),
    ],
)
def test_a_file_without_a_part_says_why(tmp_path, draw, cause):
    with pytest.raises(InputError, match=f"part.dxf: .*{cause}"):
        read_part_drawing(saved(tmp_path, draw))


@pytest.mark.parametrize(("data", "cause"), [(b"AC1027\0\0", "DWG"), (b"\x89PNG" * 50, "not a DXF"), (b"", "")])
def test_other_files_are_refused(tmp_path, data, cause):
    (tmp_path / "part.dxf").write_bytes(data)
    with pytest.raises(InputError, match=f"part.dxf: .*{cause}"):
        read_part_drawing(tmp_path / "part.dxf")


def test_an_svg_from_cad_is_joined_and_keeps_its_user_units(tmp_path):
    (tmp_path / "part.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="6cm" height="3cm" viewBox="-30 -30 120 60">'
        '<g fill="none" stroke="black"><path d="M0 -20H60"/><path d="M60 20H0"/><path d="M0 -20A20 20 0 0 0 0 20"/>'
        '<path d="M60 -20A20 20 0 0 1 60 20"/><path d="M-25 0H85" stroke-dasharray="6 1 1 1"/></g></svg>'
    )
    drawing = read_part_drawing(tmp_path / "part.svg")
    assert areas(drawing) == pytest.approx([SLOT_AREA], rel=1e-4)
    assert drawing.metres == pytest.approx(5e-4)
    assert shapestudio.sketch(tmp_path / "part.svg", rigid=True).info()["symmetry"] == "2-fold, mirror"
