"""Projects of plain polygons, for tests of editing."""

import shapely

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.geometry.polygons import region_of
from shapestudio.project import create_project, polygon_edits

SIZE = (400, 300)


def mask(*boxes, label="cell", without=()):
    area = shapely.union_all([shapely.box(*box) for box in boxes])
    return polygon_edits.covering(label, area - shapely.union_all([shapely.box(*box) for box in without]))


def open_with(start, folder, *objects, on_second=()):
    images = tuple(
        AnnotatedImage(folder / name, name, SIZE, tuple(own), finished=False)
        for name, own in (("a.png", objects), ("b.png", on_second))
    )
    data = DataSet(images, tuple(dict.fromkeys(one.label for one in (*objects, *on_second))))
    create_project(folder / "shapes.shapestudio", data).close()
    return start(folder / "shapes.shapestudio")


def shapes(user, image_id=1):
    """As they are saved."""
    return [mark.annotation for mark in user.session.project.objects(image_id)]


def areas(user, image_id=1):
    """To the square pixel. No polygon may cross or touch itself."""
    assert all(shapely.Polygon(ring).is_valid for one in shapes(user, image_id) for ring in one.polygons)
    return [round(region_of(one.polygons).area) for one in shapes(user, image_id)]


def corners(shape):
    return {tuple(point) for ring in shape.polygons for point in ring.round(1).tolist()}
