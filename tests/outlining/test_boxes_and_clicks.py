from dataclasses import replace

import cv2
import numpy as np
import pytest

import shapestudio
from shapestudio import Annotation, Box, InputError
from shapestudio.networks.catalogue import choose_finder
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.close_ups import shared_frames
from shapestudio.outlining.objects import find_all
from shapestudio.outlining.pieces import with_real_holes
from shapestudio.outlining.request import Request
from shapestudio.outlining.style import OutlineStyle
from shapestudio.workflows.outlining import ObjectOutliner, outline_annotations
from tests.outlining.scenes import BLUE, RED, SHAPE, WHITE, bar, box_of, disc, mask_of, overlap, picture

BODY, TAIL = disc(130, 120, 50), bar(170, 116, 260, 124)


@pytest.fixture
def encodings(monkeypatch, networks):
    """The close-ups that the finder is shown."""
    kind, seen = type(choose_finder(networks)), []
    encode = kind.encode
    monkeypatch.setattr(kind, "encode", lambda self, rgb: seen.append(rgb.shape) or encode(self, rgb))
    return seen


def test_a_box_gets_its_object_with_its_thin_parts(networks):
    (one,) = shapestudio.outline(picture((BODY | TAIL, RED)), [box_of(BODY | TAIL)], networks=networks)
    assert one.box == box_of(BODY | TAIL)
    assert overlap(one, BODY | TAIL) > 0.95
    assert mask_of(one)[TAIL & ~BODY].mean() > 0.85
    assert 0.5 < one.score <= 1
    assert not one.has_drawn_outline and not one.is_detection


def test_a_guessed_box_that_cuts_a_long_object_short_still_gets_all_of_it():
    spoon = bar(60, 112, 230, 128) | disc(240, 120, 20)
    request = Request(
        SmallFigureFinder(), Box(62, 100, 228, 140), guessed=True, turned=True, style=OutlineStyle(slender=True)
    )
    (found,) = find_all(picture((spoon, RED)), [request], [request.box])
    assert overlap(found.outline, spoon) > 0.9


def test_print_is_no_hole(networks):
    letters = cv2.putText(np.zeros(SHAPE, np.uint8), "80", (92, 140), cv2.FONT_HERSHEY_DUPLEX, 2, 255, 6) > 127
    (one,) = shapestudio.outline(picture((BODY, BLUE), (letters, WHITE)), [box_of(BODY)], networks=networks)
    assert mask_of(one)[letters & BODY].all()


def test_a_handle_has_a_hole(networks):
    hole = disc(195, 120, 26) & ~bar(80, 60, 180, 180)
    mug = (bar(80, 60, 180, 180) | disc(195, 120, 38)) & ~hole
    (one,) = shapestudio.outline(picture((mug, BLUE)), [box_of(mug)], networks=networks)
    assert mask_of(one)[hole].mean() < 0.2


@pytest.mark.parametrize(
    ("colour", "solid", "is_cut"), [(None, False, True), (WHITE, False, False), (None, True, False)]
)
def test_a_hole_stays_only_where_the_background_shows(colour, solid, is_cut):
    hole = disc(130, 120, 20)
    rgb = picture((BODY & ~hole, RED), *([(hole, colour)] if colour else []))
    logits = with_real_holes(np.where(BODY & ~hole, 8, -8).astype(np.float32), rgb, solid=solid)
    assert ((logits > 0) == (BODY & ~hole if is_cut else BODY)).all()


def test_an_object_at_the_border_reaches_it_and_is_left_open(networks):
    cut = disc(10, 120, 60)
    (one,) = shapestudio.outline(picture((cut, RED)), [box_of(cut)], networks=networks)
    assert mask_of(one)[80:160, 0].all()
    assert not Box(0, 80, 3, 160).contains(np.vstack(one.strokes)).any()


def test_one_click_finds_an_object(networks):
    rgb = picture((BODY, RED), (disc(260, 60, 25), BLUE))
    (one,) = shapestudio.outline(rgb, [None], clicks=[[(120, 110, 1)]], networks=networks)
    assert overlap(one, BODY) > 0.93
    assert one.box == pytest.approx(box_of(BODY), abs=3)


def test_a_click_beyond_the_box_adds_the_whole_part(networks):
    handle = bar(170, 108, 260, 132)
    rgb = picture((BODY | handle, RED))
    (one,) = shapestudio.outline(rgb, [box_of(BODY)], clicks=[[(220, 120, 1)]], networks=networks)
    assert overlap(one, BODY | handle) > 0.9
    assert one.box == pytest.approx(box_of(BODY | handle), abs=4)


def test_every_click_holds_however_unreasonable(networks):
    rng, rgb = np.random.default_rng(0), picture((BODY, RED))
    places = [(x + 0.5, y + 0.5) for x in range(4, 320, 28) for y in range(4, 240, 28)]
    clicks = np.column_stack([rng.permutation(places)[:14], rng.integers(0, 2, 14)])
    clicks = np.vstack([[130.5, 120.5, 1], clicks, [130.5, 120.5, 0]])
    (one,) = shapestudio.outline(rgb, [box_of(BODY)], clicks=[clicks], networks=networks)
    assert [mask_of(one)[int(y), int(x)] for x, y, _ in clicks[1:]] == list(clicks[1:, 2])


def test_clicks_need_no_new_encoding_and_can_be_undone(networks, encodings):
    other = bar(150, 150, 178, 168) & ~BODY
    rgb, clicks = picture((BODY, RED), (other, BLUE)), [(172, 163, 1), (100, 100, 0)]
    outliner = ObjectOutliner(rgb, Annotation("thing", box_of(BODY)), networks=networks)
    masks = [mask_of(outliner.outlined(np.array(clicks[:count]))) for count in (0, 1, 2, 1, 0)]
    assert len(encodings) == 1
    assert (masks[0] == masks[4]).all() and (masks[1] == masks[3]).all() and (masks[1] != masks[2]).any()
    (afresh,) = shapestudio.outline(rgb, [box_of(BODY)], clicks=[clicks], networks=networks)
    assert (mask_of(afresh) == masks[2]).all()


def test_a_click_changes_a_drawn_outline_only_where_it_is(networks):
    """The person left out the right end, and chose to take in some background on the left."""
    thing, drawn = bar(100, 100, 220, 140), Box(80, 100, 180, 140)
    ring = np.insert(drawn.corners, 1, (90, 99), axis=0)
    one, rgb = (
        Annotation("thing", Box(80, 99, 220, 140), (ring, Box(203, 99, 206, 102).corners - (0, 8))),
        picture((thing, RED)),
    )
    (mended,) = outline_annotations(rgb, [replace(one, clicks=np.array([[200, 120, 1]]))], networks=networks)
    assert overlap(mended, thing | bar(*drawn)) > 0.95
    assert mended.has_drawn_outline and mask_of(mended)[92, 204]
    (same,) = outline_annotations(rgb, [replace(one, clicks=np.array([[150, 120, 1]]))], networks=networks)
    assert same.polygons[0] is ring


def test_a_crowd_is_outlined_one_by_one(networks, encodings):
    discs = [disc(20 + 27 * column, 40 + 27 * row, 12) for row in range(3) for column in range(7)]
    outlined = shapestudio.outline(picture((np.any(discs, axis=0), WHITE)), list(map(box_of, discs)), networks=networks)
    assert min(map(overlap, outlined, discs)) > 0.85
    assert len(encodings) == (1 if networks == "large" else len(discs))


def test_shared_close_ups_show_each_box_once_and_closely_enough():
    rng = np.random.default_rng(0)
    boxes = [Box.centred(*rng.uniform(0, 2000, 2), *rng.uniform(5, 90, 2)).clipped(2000, 2000) for _ in range(400)]
    frames = shared_frames(boxes, [1.0] * len(boxes), 448, (2000, 2000))
    assert sorted(index for _, members in frames for index in members) == list(range(len(boxes)))
    assert all(frame.region.contains(boxes[i].corners).all() for frame, members in frames for i in members)
    assert max(frame.pixel for frame, _ in frames) < 1.01
    assert len(frames) < 50


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (40, 40)])
def test_any_image_and_box_get_an_outline(networks, shape):
    rgb = np.full((*shape, 3), 128, np.uint8)
    boxes = [(0, 0, *shape[::-1]), (0.2, 0.2, 0.7, 0.7), (-1e5, -1e5, 1e5, 1e5), (0, 0, 1, 1), None]
    clicks = [None, None, None, [(1e6, -5, 1)], [(0, 0, 1)]]
    for one in shapestudio.outline(rgb, boxes, clicks=clicks, networks=networks):
        assert Box(0, 0, *shape[::-1]).contains(np.vstack(one.polygons)).all()


@pytest.mark.parametrize(
    ("boxes", "clicks", "cause"),
    [
        ([(400, 0, 500, 50)], None, "covers nothing"),
        ([None], None, "first click"),
        ([None], [[(5, 5, 0)]], "first click"),
        ([(0, 0, 9, 9)], [(5, 5, 1)], "rows of x, y"),
        ([(0, 0, 9, 9)], [[(5, np.nan, 1)]], "rows of x, y"),
        ([(0, 0, 9, 9)], [None, None], "for each box"),
    ],
)
def test_a_mistake_is_named(boxes, clicks, cause):
    with pytest.raises(InputError, match=cause):
        shapestudio.outline(picture(), boxes, clicks=clicks)
