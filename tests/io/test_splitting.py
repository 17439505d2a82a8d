"""The split of an export, and oriented boxes."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import supervision
import yaml
from click.testing import CliRunner
from PIL import Image
from pycocotools.coco import COCO

import shapestudio
from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.cli.commands import commands
from shapestudio.geometry.boxes import Box
from shapestudio.io.formats import read_annotations, write_annotations
from shapestudio.io.formats.splitting import Split, dealt

BOX = Box(2, 2, 12, 10)
CHANCES = {"common": 0.8, "some": 0.3, "few": 0.1, "rare": 0.025}


def collection(count, folder=Path(), seed=0):
    random = np.random.default_rng(seed)
    labels = [[name for name, chance in CHANCES.items() if random.random() < chance] for _ in range(count)]
    return [
        AnnotatedImage(folder / f"{n:03}.png", f"{n:03}.png", (20, 16), tuple(Annotation(one, BOX) for one in own))
        for n, own in enumerate(labels)
    ]


def parts(images, *shares, **options):
    return {image.name: image.split for image in dealt(images, Split(*shares, **options))}


def stored(folder, images):
    for image in images:
        image.path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", image.size).save(image.path)
    write_annotations(DataSet(tuple(images), ()), "coco", folder / "all.json")
    return folder / "all.json"


def trained_and_validated(folder):
    """As a trainer finds them."""
    description = yaml.safe_load((folder / "data.yaml").read_text())
    for place in (folder / description[part] for part in ("train", "val")):
        files = [folder / line for line in place.read_text().splitlines()] if place.is_file() else place.rglob("*.png")
        yield {file.name for file in files if file.is_file()}


@pytest.mark.parametrize("seed", range(4))
def test_every_class_gets_its_share_of_every_part(seed):
    images = dealt(collection(300, seed=seed), Split(0.2, 0.1, seed))
    for label in (None, *CHANCES):
        counts = Counter(image.split for image in images if label is None or image.boxes(label))
        for part, share in {"val": 0.2, "test": 0.1}.items():
            assert counts[part] >= (counts.total() >= 3)
            assert counts[part] == pytest.approx(share * counts.total(), abs=2.5, rel=0.08)


def test_images_that_are_added_move_none():
    images = collection(200)
    for count in (5, 40, 199):
        assert parts(images[:count], 0.2, 0.1).items() <= parts(images, 0.2, 0.1).items()


def test_the_seed_alone_changes_the_split():
    images = collection(100)
    assert parts(images, seed=1) == parts(images, seed=1)
    assert len(parts(images, seed=1).items() - parts(images, seed=2).items()) > 15


def test_a_split_that_is_there_stays_wherever_new_images_go():
    old, new = dealt(collection(100)[::2], Split(seed=5)), collection(100)[1::2]
    mixed = sorted([*old, *new], key=lambda image: image.name)
    assert {image.name: image.split for image in old}.items() <= parts(mixed).items()
    assert list(parts(mixed).values()).count("val") == pytest.approx(20, abs=2)
    assert parts(mixed, anew=True) == parts(collection(100))


def test_validation_images_are_taken_from_the_training_images_and_not_from_the_test():
    given = [replace(image, split="test" if n < 10 else "train") for n, image in enumerate(collection(50))]
    found = list(parts(given).values())
    assert found[:10] == ["test"] * 10
    assert 8 <= found.count("val") <= 12


def test_a_class_with_one_image_is_trained_on_and_one_with_two_is_in_both_parts():
    images = collection(30)
    for n, label in {7: "single", 11: "pair", 23: "pair"}.items():
        images[n] = replace(images[n], annotations=(Annotation(label, BOX),))
    for seed in range(5):
        found = list(parts(images, seed=seed).values())
        assert (found[7], {found[11], found[23]}) == ("train", {"train", "val"})


def test_a_file_that_is_listed_twice_is_in_one_part():
    twice = dealt([image for image in collection(20) for _ in range(2)], Split(0.5))
    assert len({(image.name, image.split) for image in twice}) == 20


@pytest.mark.parametrize("count", [1, 2, 10])
def test_yolo_validates_on_its_training_images_only_if_asked_to(tmp_path, count):
    source = stored(tmp_path, collection(count, tmp_path))
    for name, split in {"unasked": None, "split": 0.2}.items():
        shapestudio.convert(source, "yolo", tmp_path / name, split=split)
        train, val = trained_and_validated(tmp_path / name)
        assert (len(train | val), len(train & val)) == (count, 0)
        assert len(val) in {1: [0], 2: [1], 10: [2, 3]}[count]
        assert {one.path.name for one in read_annotations(tmp_path / name).images if one.split == "val"} == val
    assert (tmp_path / "unasked/labels/000.txt").is_file()
    assert "too high" in "".join(shapestudio.convert(source, "yolo", tmp_path / "asked", split=0).notes)
    assert list(map(len, trained_and_validated(tmp_path / "asked"))) == [count, count]


def test_yolo_does_not_train_on_images_that_were_set_apart(tmp_path):
    given = [replace(one, split=part) for one, part in zip(collection(2, tmp_path), ("val", "test"), strict=True)]
    shapestudio.convert(stored(tmp_path, given), "yolo", tmp_path / "out")
    assert list(trained_and_validated(tmp_path / "out")) == [set(), {"000.png"}]


@pytest.mark.parametrize("to", ["coco", "coco-folders", "voc", "yolo", "labelme", "cvat"])
def test_the_command_writes_the_same_split_in_every_format(tmp_path, to):
    images = collection(20, tmp_path / "in")
    output = tmp_path / {"coco": "out.json", "cvat": "out.xml"}.get(to, "out")
    options = ["--to", to, "--split", "0.25", "--test", "0.1", "--seed", "3", "-o", str(output)]
    result = CliRunner().invoke(commands, ["convert", str(stored(tmp_path / "in", images)), *options])
    assert result.exit_code == 0
    expected = parts(images, 0.25, 0.1, 3)
    assert f"val {list(expected.values()).count('val')}" in result.stderr
    assert {one.path.name: one.split for one in read_annotations(output).images} == expected


@pytest.mark.parametrize("to", ["yolo", "voc", "coco-folders"])
def test_an_earlier_export_keeps_its_images_in_their_parts(tmp_path, to):
    images = collection(40, tmp_path / "in")
    first = shapestudio.convert(stored(tmp_path / "in", images[::2]), to, tmp_path / "first", split=0.3, seed=9)
    second = shapestudio.convert(stored(tmp_path / "in", images), to, tmp_path / "second", like=tmp_path / "first")
    assert [one.split for one in second.images[::2]] == [one.split for one in first.images]


def test_each_coco_folder_is_a_data_set_of_its_own(tmp_path):
    shapestudio.convert(stored(tmp_path, collection(10, tmp_path)), "coco-folders", tmp_path / "out", split=0.3)
    train, val = (COCO(tmp_path / "out" / part / "_annotations.coco.json") for part in ("train", "val"))
    assert (len(train.imgs) + len(val.imgs), train.cats) == (10, val.cats)
    assert train.imgs.keys().isdisjoint(val.imgs)
    assert all((tmp_path / "out/val" / one["file_name"]).is_file() and "path" not in one for one in val.imgs.values())


def test_images_of_one_name_in_two_parts_can_be_dealt_anew(tmp_path):
    names = [f"{part}/{n}.png" for part in ("train", "valid") for n in range(5)]
    images = [AnnotatedImage(tmp_path / name, name, (20, 16), (Annotation("a", BOX),)) for name in names]
    written = shapestudio.convert(stored(tmp_path, images), "yolo", tmp_path / "out", split=0.2, anew=True)
    assert Counter(one.split for one in read_annotations(tmp_path / "out").images) == Counter(
        one.split for one in written.images
    )
    assert [one.split for one in written.images].count("val") in (2, 3)


@pytest.mark.parametrize("share", ["20", "1", "-0.1", "nan"])
def test_a_share_that_leaves_nothing_to_train_on_is_refused(tmp_path, share):
    source, output = stored(tmp_path, collection(3, tmp_path)), tmp_path / "out"
    result = CliRunner().invoke(commands, ["convert", str(source), "--to", "yolo", "--split", share, "-o", str(output)])
    assert (result.exit_code, len(result.stderr.splitlines()), output.exists()) == (1, 1, False)


def test_supervision_reads_the_rectangle_that_an_outline_was_cut_from(tmp_path):
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    rectangle = Box(-100, -25, 100, 25).corners @ turn + (300, 120)
    bevelled = np.array([[-100, -25], [90, -25], [100, -15], [100, 25], [-100, 25]]) @ turn + (300, 120)
    overhanging = np.array([[-30.0, 150], [60, 200], [50, 220], [-40, 170]])
    objects = [Annotation("bar", Box.around(ring), (ring,)) for ring in (bevelled, overhanging)]
    image = AnnotatedImage(tmp_path / "a.png", "a.png", (500, 240), (*objects, Annotation("bar", Box(10, 20, 50, 80))))
    written = shapestudio.convert(stored(tmp_path, [image]), "yolo-obb", tmp_path / "out")
    assert "objects without an outline got upright boxes (1)" in "".join(written.notes)
    places = (str(tmp_path / "out" / name) for name in ("images", "labels", "data.yaml"))
    (found,) = supervision.DetectionDataset.from_yolo(*places, is_obb=True).annotations.values()
    turned, cut, upright = found.data["xyxyxyxy"]
    np.testing.assert_allclose(turned, rectangle, atol=0.51)
    np.testing.assert_allclose(upright, Box(10, 20, 50, 80).corners, atol=0.51)
    assert cut.min() == 0
    shapestudio.convert(tmp_path / "out", "coco", tmp_path / "back.json")
    again = json.loads((tmp_path / "back.json").read_text())["annotations"][0]["segmentation"]
    np.testing.assert_allclose(again, [rectangle.ravel()], atol=0.01)


def test_a_trainer_that_mirrors_images_is_told_which_keypoints_trade_places(tmp_path):
    mouse = Annotation("mouse", BOX, keypoints=np.array([[3.0, 3, 2], [4, 4, 2], [5, 5, 2]]))
    category = Category("mouse", keypoints=("left ear", "snout", "right ear"))
    data = DataSet(
        (AnnotatedImage(tmp_path / "a.png", "a.png", (20, 16), (mouse,)),), ("mouse",), categories=(category,)
    )
    write_annotations(data, "yolo-pose", tmp_path / "out")
    assert yaml.safe_load((tmp_path / "out/data.yaml").read_text())["flip_idx"] == [2, 1, 0]
