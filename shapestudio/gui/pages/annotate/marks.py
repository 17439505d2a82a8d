"""The boxes and proposals of the current image, which are selected, and what can be done to them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark, Project
from shapestudio.project.protection import Guard
from shapestudio.project.reshaping import Size, adopted, moved, outline, placed_within, shift_within, without_outline
from shapestudio.render.words import counted

_DUPLICATE_SHIFT = 0.02
"""Of the image's longer side."""
_SAME_OBJECT = 0.5
"""The overlap from which a drawn box is meant for a proposal's object."""

Key = tuple[bool, int]


def key_of(mark: Mark) -> Key:
    return mark.proposed, mark.id


def standing_of(mark: Mark) -> str:
    """Why it is not learned from, or nothing."""
    shape = mark.annotation
    return "crowd" if shape.crowd else "difficult" if shape.is_ignored else "left out" if mark.left_out else ""


def _has_automatic_outline(mark: Mark) -> bool:
    return bool(outline(mark.annotation)) and not mark.annotation.has_drawn_outline


class Marks(QObject):
    changed = Signal()
    """The marks or the selection."""
    pointed_changed = Signal()
    taught = Signal()
    """The user has added objects, or said of which class some are."""
    boxes_placed = Signal(object)
    """The ids of objects whose outlines should follow: a box was drawn, or one with an automatic outline has moved."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.all: list[Mark] = []
        """Those that can be worked on: objects in the order of their making, then proposals from the best down."""
        self.boxes = np.empty((0, 4))
        """Of `all`."""
        self.shown: list[Mark] = []
        """`all`, with the locked ones."""
        self.listed: list[Mark] = []
        """`shown`, with the hidden objects."""
        self.selected: list[Mark] = []
        self.just_drawn = False
        """The selection is the box that was drawn last, and nobody has picked it."""
        self.class_was_chosen = False
        """On this image. Until then the current class is only left over from the last."""
        self.image_id: int | None = None
        self.shows_proposal: Callable[[Mark], bool] = lambda proposal: True
        """Asked at each `reload`. The others are `weak`."""
        self.weak: list[Mark] = []
        """The proposals that are shown only while they are pointed at, from the best down."""
        self.pointed: Mark | None = None
        """The proposal under the pointer."""
        self._session = session
        self._selected: set[Key] = set()
        self._copied: list[Annotation] = []
        session.image_changed.connect(lambda: setattr(self, "class_was_chosen", False))
        session.class_changed.connect(lambda: setattr(self, "class_was_chosen", True))

    @property
    def selected_objects(self) -> list[Mark]:
        return [mark for mark in self.selected if not mark.proposed]

    @property
    def proposals(self) -> list[Mark]:
        return [mark for mark in self.all if mark.proposed]

    @property
    def in_question(self) -> list[Mark]:
        """The proposals that accepting or rejecting acts on: the selected, the pointed, or else the best."""
        return [mark for mark in self.selected if mark.proposed] or (
            [self.pointed] if self.pointed else self.proposals[:1]
        )

    @property
    def size(self) -> Size | None:
        photo = self._session.photos.current
        return photo.size if photo else None

    def is_selected(self, mark: Mark) -> bool:
        return key_of(mark) in self._selected

    def reload(self) -> None:
        project, image_id = self._session.project, self._session.image_id
        objects, proposals = (project.objects(image_id), project.proposals.open_on(image_id)) if image_id else ([], [])
        classes = self._session.classes
        hidden = {key for key, one in classes.items() if one.hidden}
        proposals = [one for one in proposals if not one.is_protected(classes)]
        self.listed = [*objects, *filter(self.shows_proposal, proposals)]
        self.shown = [one for one in self.listed if not (one.hidden or one.class_id in hidden)]
        self.all = [one for one in self.shown if not one.is_protected(classes)]
        self.weak = [one for one in proposals if not self.shows_proposal(one)]
        self.pointed = next((one for one in proposals if self.pointed and one.id == self.pointed.id), None)
        self.boxes = np.array([mark.annotation.box for mark in self.all]).reshape(-1, 4)
        self.image_id = image_id
        self._show_selection(self._selected)

    def select(self, marks: Iterable[Mark]) -> None:
        """Those that are hidden or locked never are."""
        self._select(set(map(key_of, marks)))

    def point_at(self, proposal: Mark | None) -> None:
        self.pointed = proposal
        self.pointed_changed.emit()

    def toggle(self, mark: Mark) -> None:
        self._select(self._selected ^ {key_of(mark)})

    def replaced_by(self, box: Box) -> Mark | None:
        """The proposal whose class a box that is drawn here takes, since it only corrects that one's box."""
        if self.class_was_chosen or not self.all:
            return None
        fits = overlaps(box, self.boxes)[0]
        return mark if (mark := self.all[fits.argmax()]).proposed and fits.max() >= _SAME_OBJECT else None

    def draw(self, box: Box) -> None:
        proposal = self.replaced_by(box)
        self.add([Annotation(proposal.annotation.label if proposal else self._session.label, box)], "Draw box")
        self.just_drawn = True
        self.boxes_placed.emit([mark.id for mark in self.selected_objects if mark.annotation.box == box])

    def reshape(self, marks: Sequence[Mark], shapes: Sequence[Annotation], title: str) -> None:
        """To correct a proposal is to accept it."""
        changed = [replace(mark, annotation=shape) for mark, shape in zip(marks, shapes, strict=True)]
        self._change(marks, changed, lambda project, objects: project.reshape(objects, title))

    def place(self, marks: Sequence[Mark], shapes: Sequence[Annotation], title: str) -> None:
        """Reshape the selection by hand. An outline that has come during the drag is not in `shapes`."""
        outlined = {mark.id for mark in self.selected_objects if _has_automatic_outline(mark)}
        self.reshape(marks, shapes, title)
        self._announce_placed(outlined)

    def replace(self, marks: Sequence[Mark], successors: Sequence[Sequence[Annotation]], title: str) -> None:
        """Each becomes its successors, which are then selected. Proposals that change are accepted."""
        changed = [(mark, list(new)) for mark, new in zip(marks, successors, strict=True) if new != [mark.annotation]]
        if all(len(new) == 1 for _, new in changed):
            self.reshape([mark for mark, _ in changed], [new[0] for _, new in changed], title)
            return

        def make(project: Project) -> list[int]:
            accepted = iter(project.proposals.accept([mark for mark, _ in changed if mark.proposed]))
            by_id = {next(accepted) if mark.proposed else mark.id: new for mark, new in changed}
            return project.replace_objects(by_id, title)

        self._select_new(self._session.edit(make))

    def protect(self, marks: Iterable[Mark], guard: Guard, on: bool) -> None:
        ids = [mark.id for mark in marks if not mark.proposed]
        self._session.edit(lambda project: project.protect(ids, guard, on))

    def nudge(self, shift: np.ndarray) -> None:
        if (marks := self.selected) and self.size:
            shapes = [mark.annotation for mark in marks]
            shift = shift_within(shapes, shift, self.size)
            self.place(marks, [moved(shape, shift) for shape in shapes], "Nudge")

    def relabel(self, label: str) -> None:
        """The selection, or with none the proposal under the pointer."""
        if not (marks := self.selected) and self.pointed:
            self.accept([self.pointed], label=label, select=False)
        else:
            changed = [replace(mark, annotation=replace(mark.annotation, label=label)) for mark in marks]
            self._change(marks, changed, lambda project, objects: project.relabel([one.id for one in objects], label))
        self.taught.emit()

    def remove_outlines(self) -> None:
        marks = [mark for mark in self.selected if outline(mark.annotation)]
        self.reshape(marks, [without_outline(mark.annotation) for mark in marks], "Remove outline")

    def leave_out(self, left_out: bool) -> None:
        ids = [mark.id for mark in self.selected_objects]
        self._session.edit(lambda project: project.leave_out(ids, left_out))

    def delete(self, marks: Sequence[Mark]) -> None:
        self._session.edit(lambda project: project.delete(marks))

    def accept(self, proposals: Sequence[Mark], *, label: str = "", select: bool = True) -> None:
        """Those that were too weak to be outlined get their outlines now."""
        shapes = [replace(mark.annotation, label=label or mark.annotation.label) for mark in proposals]
        object_ids = self._session.edit(lambda project: project.proposals.accept(proposals, shapes)) or []
        if select:
            self._select_new(object_ids)
        self.boxes_placed.emit([key for key, shape in zip(object_ids, shapes, strict=False) if not outline(shape)])

    def copy(self) -> None:
        """The selection, or with none every box of the image."""
        chosen = self.selected or [mark for mark in self.shown if not mark.proposed]
        self._copied = [adopted(mark.annotation) for mark in chosen]
        self._session.remarked.emit(f"Copied {counted(len(chosen), 'box')}")

    def paste(self) -> None:
        if self._copied and (size := self.size):
            self.add([placed_within(shape, size) for shape in self._copied], "Paste")

    def duplicate(self) -> None:
        if (shapes := [adopted(mark.annotation) for mark in self.selected]) and self.size:
            step = np.full(2, round(_DUPLICATE_SHIFT * max(self.size)) or 1.0)
            shift = max((shift_within(shapes, way, self.size) for way in (step, -step)), key=np.linalg.norm)
            self.add([moved(shape, shift) for shape in shapes], "Duplicate")

    def add(self, shapes: Sequence[Annotation], title: str) -> None:
        if image_id := self.image_id:
            self._select_new(self._session.edit(lambda project: project.add_objects(image_id, shapes, title)))
            self._announce_placed()
            self.taught.emit()

    def _announce_placed(self, also: Collection[int] = ()) -> None:
        self.boxes_placed.emit(
            [one.id for one in self.selected_objects if _has_automatic_outline(one) or one.id in also]
        )

    def _change(
        self, marks: Sequence[Mark], changed: Sequence[Mark], change_objects: Callable[[Project, list[Mark]], None]
    ) -> None:
        if objects := [mark for mark in changed if not mark.proposed]:
            self._session.edit(lambda project: change_objects(project, objects))
        if proposals := [mark for mark in marks if mark.proposed]:
            shapes = [mark.annotation for mark in changed if mark.proposed]
            accepted = self._session.edit(lambda project: project.proposals.accept(proposals, shapes))
            self._select_new([*(mark.id for mark in objects), *(accepted or ())])

    def _select_new(self, object_ids: Sequence[int] | None) -> None:
        self._select({(False, object_id) for object_id in object_ids or ()})

    def _select(self, keys: set[Key]) -> None:
        self.just_drawn = False
        if keys != self._selected:
            self._show_selection(keys)

    def _show_selection(self, keys: set[Key]) -> None:
        self.selected = [mark for mark in self.all if key_of(mark) in keys]
        self._selected = set(map(key_of, self.selected))
        self.changed.emit()
