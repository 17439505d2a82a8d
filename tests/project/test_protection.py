from dataclasses import replace

import pytest

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.project import create_project, import_data
from shapestudio.project.importing import revise
from tests.project.support import contents, data_set, photograph, thing


@pytest.mark.parametrize("guard", ["hidden", "locked"])
@pytest.mark.parametrize("by_class", [False, True])
def test_no_edit_reaches_a_protected_object_and_it_is_still_exported(tmp_path, guard, by_class):
    photograph(tmp_path / "a.png")
    outlined = thing(polygons=(Box(10, 20, 50, 60).corners[:3],), attributes={"occluded": True})
    with create_project(tmp_path / "p.shapestudio", data_set(tmp_path, {"a.png": [thing(), thing("dog")]})) as project:
        project.classes.protect([1], guard, True) if by_class else project.protect([1], guard, True)
        before, (cat, dog) = contents(project.path)["objects"][0], project.objects(1)
        project.reshape([replace(cat, annotation=Annotation("cat", Box(0, 0, 5, 5)))], "Move")
        project.give_outlines({1: outlined})
        project.relabel([1], "dog")
        project.leave_out([1], True)
        project.replace_objects({1: []}, "Merge")
        import_data(project, data_set(tmp_path, {"a.png": [outlined]}))
        revise(project, {1: None})
        for refused in (
            lambda: project.classes.delete(1),
            lambda: project.classes.rename(1, "dog"),
            lambda: project.remove_images([1]),
        ):
            with pytest.raises(InputError, match="“cat” that are hidden or locked"):
                refused()
        project.delete([cat, dog])
        assert contents(project.path)["objects"] == [before]
        assert [one.label for one in project.data_set().images[0].annotations] == ["cat"]
