"""Small images and data sets for the tests of formats."""

import json

import numpy as np
from PIL import Image

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box

SIZE = (80, 60)
TRIANGLE = np.array([[10.0, 10], [50, 10], [10, 40]])
ODD_LABEL = "=é <猫> & [b]"
READABLE = ["coco", "voc", "yolo", "yolo-polygons", "labelme", "cvat"]


def picture(path, orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", SIZE, "grey").save(path, exif=exif)
    return path


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def image(folder, name, *annotations, **fields):
    return AnnotatedImage(picture(folder / name), name, SIZE, annotations, **fields)


def sample(folder):
    """An outlined object and a box, an unfinished image, a negative, and an untouched image."""
    outlined = Annotation("zebra", Box(10, 10, 50, 40), (TRIANGLE,), (TRIANGLE[:2],), 0.75, {"view": 2, "flip": True})
    images = (
        image(folder, "a.jpg", outlined, Annotation(ODD_LABEL, Box(0, 0, 80, 60))),
        image(folder, "b é [猫].v2.png", Annotation("zebra", Box(20, 30, 60, 45)), finished=False),
        image(folder, "negative.jpg"),
        image(folder, "untouched.jpg", finished=False),
    )
    return DataSet(images, ("zebra", "no", ODD_LABEL))


def boxes(data):
    return {
        one.name: [(a.label, *np.round(a.box, 2).tolist()) for a in one.annotations]
        for one in data.images
        if one.finished or one.annotations
    }


def coco(*objects, name="a.jpg", size=SIZE):
    return {
        "images": [{"id": 0, "file_name": name, "width": size[0], "height": size[1]}],
        "categories": [{"id": 7, "name": "cup"}],
        "annotations": [{"id": i, "image_id": 0, "category_id": 7} | one for i, one in enumerate(objects)],
    }


def voc(*corners, name="a.jpg", size=SIZE):
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    part = f"<part><name>handle</name>{box.format(1, 1, 2, 2)}</part>"
    objects = "".join(f"<object>{part}<name>cup</name>{box.format(*one)}</object>\n" for one in corners)
    return (
        f"<annotation>\n<filename>{name}</filename><path>/elsewhere/b.jpg</path>\n"
        f"<size><width>{size[0]}</width><height>{size[1]}</height><depth/></size>\n{objects}</annotation>"
    )


def labelme(*shapes, name="a.jpg", size=SIZE):
    return {
        "shapes": [{"label": "cup", "shape_type": "rectangle"} | shape for shape in shapes],
        "imagePath": name,
        "imageWidth": size[0],
        "imageHeight": size[1],
    }


def cvat(shapes, size=SIZE):
    return f'<annotations>\n<image name="a.jpg" width="{size[0]}" height="{size[1]}">{shapes}</image>\n</annotations>'


def written_as(kind, folder, corners, size=SIZE):
    """The file of another tool that puts a `cup` in each (x1, y1, x2, y2) of `a.jpg`."""
    if kind == "coco":
        objects = [{"bbox": [x1, y1, x2 - x1, y2 - y1]} for x1, y1, x2, y2 in corners]
        return put(folder / "a.json", json.dumps(coco(*objects, size=size), indent=1))
    if kind == "voc":
        ordered = [(x1 + (x1 <= x2), y1 + (y1 <= y2), x2 + (x1 > x2), y2 + (y1 > y2)) for x1, y1, x2, y2 in corners]
        return put(folder / "a.xml", voc(*ordered, size=size))
    if kind == "labelme":
        document = labelme(*({"points": [one[:2], one[2:]]} for one in corners), size=size)
        return put(folder / "a.json", json.dumps(document, indent=1))
    if kind == "cvat":
        box = '<box label="cup" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>\n'
        return put(folder / "a.xml", cvat("".join(box.format(*one) for one in corners), size))
    if kind == "ethz":
        return put(folder / "a_cup.groundtruth", "".join("{} {} {} {}\n".format(*one) for one in corners))
    put(folder / "classes.txt", "cup\n")
    rows = [f"0 {(x1 + x2) / 160} {(y1 + y2) / 120} {(x2 - x1) / 80} {(y2 - y1) / 60}\n" for x1, y1, x2, y2 in corners]
    return put(folder / "a.txt", "".join(rows))


def bare_dxf(entities, header=""):
    """As small exporters write it, without tables."""
    head = f"0\nSECTION\n2\nHEADER\n{header}0\nENDSEC\n" if header else ""
    return f"{head}0\nSECTION\n2\nENTITIES\n{entities}0\nENDSEC\n0\nEOF\n"
