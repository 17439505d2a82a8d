import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.errors import Cancelled
from shapestudio.project import Project, import_data, read_project
from shapestudio.project.importing import missing_images, relink, unmarked
from shapestudio.project.reading import read_folder
from tests.project.support import contents, data_set, peak_memory, summary, thing

THREE = [thing(), thing(box=(60, 20, 90, 60)), thing("dog", (100, 20, 150, 60))]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_an_import_is_one_step_and_a_second_changes_nothing(project):
    data = data_set(project.path.parent, {"a.jpg": THREE, "b.jpg": [], "new.jpg": [thing()]}, ["unused", "dog", "cat"])
    before = contents(project.path)
    report = import_data(project, data)
    after = contents(project.path)
    assert (report.new_images, report.new_boxes) == (1, 4)
    assert summary(project.data_set()) == summary(data)
    assert project.data_set().classes == data.classes
    assert import_data(project, data).known_boxes == 4
    assert contents(project.path) == after
    project.store.undo()
    assert contents(project.path) == before


def test_a_folder_whose_only_annotation_file_is_damaged_says_so(tmp_path):
    touch(tmp_path, "a.jpg")
    (tmp_path / "boxes.json").write_text('{"images": [')
    data = read_folder(tmp_path, annotations=True)
    assert [one.name for one in data.images] == ["a.jpg"]
    assert ["boxes.json: is not valid JSON" in line for line in data.skipped] == [True]


def test_a_crowded_image_is_imported_again_without_a_table_of_all_pairs(project):
    crowd = [thing(box=(x, y, x + 1, y + 1)) for x in range(20) for y in range(25)]
    data = data_set(project.path.parent, {"a.jpg": crowd})
    import_data(project, data)
    with peak_memory() as peak:
        assert import_data(project, data).known_boxes == len(crowd)
        assert peak() < 4000 * len(crowd)


def test_importing_again_over_edits_keeps_the_edits(project):
    data = data_set(project.path.parent, {"a.jpg": THREE, "b.jpg": []}, ["cat", "dog"])
    import_data(project, data)
    moved, deleted, _ = project.objects(1)
    project.reshape([replace(moved, annotation=thing(box=(0, 0, 9, 9)))], "Move")
    project.delete([deleted])
    project.classes.rename(2, "hound")
    project.set_finished([1, 2], False)
    edited = contents(project.path)
    import_data(project, data)
    assert contents(project.path) == edited
    grown = data_set(project.path.parent, {"a.jpg": [*THREE, thing(box=(160, 0, 190, 30))]})
    assert import_data(project, grown).new_boxes == 1


def test_a_rounded_copy_of_a_drawn_box_only_brings_its_outline(project):
    project.add_objects(1, [thing(box=(10.4, 20.4, 50.4, 60.4))])
    report = import_data(project, data_set(project.path.parent, {"a.jpg": [thing(polygons=(np.ones((3, 2)),))]}))
    (mark,) = project.objects(1)
    assert (mark.annotation.box.left, len(mark.annotation.polygons), report.new_outlines) == (10.4, 1, 1)


def test_a_cancelled_import_leaves_nothing(project):
    def cancel(step):
        if step.done:
            raise Cancelled

    before = contents(project.path)
    with pytest.raises(Cancelled):
        import_data(project, data_set(project.path.parent, {"a.jpg": THREE, "b.jpg": THREE}), progress=cancel)
    assert contents(project.path) == before


def test_annotations_kept_elsewhere_find_the_projects_images(project, tmp_path):
    report = import_data(project, data_set(tmp_path / "downloads", {"b.jpg": [thing()], "sub/a.jpg": [thing("dog")]}))
    assert report.new_images == 0
    assert [len(project.objects(image_id)) for image_id in (1, 2, 3)] == [0, 1, 1]


def test_one_name_in_two_folders_is_two_images(project, tmp_path):
    touch(tmp_path, "other/a.jpg", "other/a.png")
    (project.path.parent / "a.jpg").write_bytes(b"another picture")
    import_data(project, data_set(tmp_path / "other", {"a.jpg": [thing()], "a.png": []}))
    assert [entry.name for entry in project.images()][3:] == ["other/a.jpg", "a.png"]
    assert project.objects(1) == []


def test_embedded_images_and_coco_ids_are_kept(project):
    image = AnnotatedImage(Path("gone.png"), "gone.png", (4, 3), source_id=2**70, embedded=b"pixels")
    import_data(project, DataSet((image,), ()))
    (back,) = read_project(project.path).images
    assert (back.size, back.source_id, back.embedded) == ((4, 3), 2**70, b"pixels")
    assert 4 not in missing_images(project)


def test_a_file_name_that_is_not_unicode_is_named_and_skipped(project):
    folder = project.path.parent
    report = import_data(project, unmarked([folder / "caf\udce9.jpg", folder / "ok.jpg"], folder))
    assert report.new_images == 1
    assert "not valid Unicode" in report.skipped[0]


def test_a_moved_folder_opens_with_all_its_images(project, tmp_path):
    touch(project.path.parent, "a.jpg", "b.jpg", "sub/a.jpg")
    project.add_objects(3, [thing()])
    moved = Path(shutil.copytree(project.path.parent, tmp_path / "Été 写真 [1] #?%"))
    with Project(moved / project.path.name) as again:
        assert missing_images(again) == {}
        assert again.data_set().images[0].path == moved / "sub" / "a.jpg"


def test_relinking_matches_folders_and_never_guesses(project, tmp_path):
    project.add_objects(3, [thing()])
    touch(tmp_path / "new", "sub/a.jpg", "x/b.jpg", "y/b.jpg")
    assert relink(project, tmp_path / "new") == 1
    assert project.data_set().images[0].path == tmp_path / "new" / "sub" / "a.jpg"
    assert missing_images(project).keys() == {1, 2}


def test_relinking_replaces_the_untouched_twin_of_a_moved_file(project):
    folder = project.path.parent
    project.add_objects(2, [thing()])
    touch(folder, "sorted/b.jpg")
    import_data(project, unmarked([folder / "sorted" / "b.jpg"], folder))
    assert relink(project, folder) == 1
    assert [(entry.id, entry.location) for entry in project.images()][1:] == [(2, "sorted/b.jpg"), (3, "sub/a.jpg")]


def test_a_copy_elsewhere_refers_to_the_same_files(project):
    project.set_finished([1, 2, 3], True)
    copy = project.path.parent / "sub" / "copy.shapestudio"
    project.save_copy(copy)
    paths = [[image.path for image in read_project(path).images] for path in (project.path, copy)]
    assert paths[0] == paths[1]
    assert list(copy.parent.iterdir()) == [copy]
