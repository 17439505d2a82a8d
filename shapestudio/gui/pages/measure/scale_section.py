"""The current image's scale, and the ways to set one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QLineEdit, QMenu

from shapestudio.errors import InputError
from shapestudio.geometry.scale import METRES, UNKNOWN_UNIT, Scale
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import Chooser, button, column, label, menu_button, row, section
from shapestudio.gui.state.session import Notice, Session
from shapestudio.render.words import counted


class ScaleSection(QFrame):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self.scale: Scale | None = None
        self.text, self.unit = label(wrap=True), Chooser()
        self.unit.setPlaceholderText("Which unit is that?")
        self.unit.addItems(list(METRES))
        more = menu_button("more", "More", actions.fill(QMenu(self), ["remove_scale", "remove_project_scale"]))
        ways = row(button("Ruler", actions["ruler"], icon="ruler"), button("Type…", actions["type_scale"]))
        self.setLayout(column(section("Scale", self.text, self.unit, ways, tools=(more,))))
        self.unit.textActivated.connect(self._name_unit)
        actions.bind(
            type_scale=self._ask_typed,
            remove_scale=lambda: self._set_for([session.image_id or 0], None),
            remove_project_scale=lambda: session.edit(lambda project: project.scales.set_for_project(None)),
        )

    def refresh(self) -> None:
        scales, image_id = self._session.project.scales, self._session.image_id or 0
        own, shared = scales.own(image_id), scales.of_project()
        self.scale = scales.in_force(image_id)
        whose = "this image's own" if own else "the project's"
        self.text.setText(
            f"{self.scale} ({whose})" if self.scale else "None for this image, so its sizes are in pixels."
        )
        self.unit.setCurrentIndex(-1)
        self.unit.setVisible(own is not None and own.unit == UNKNOWN_UNIT)
        self._actions.allow(ruler=image_id, type_scale=image_id, remove_scale=own, remove_project_scale=shared)

    def ask_length(self, ends: tuple[float, ...]) -> None:
        prompt = "How far apart are the two points in reality? For example: 10 mm"
        self._ask(prompt, "", partial(Scale.from_ruler, ends))

    def _name_unit(self, unit: str) -> None:
        self._session.edit_many(len(self._session.catalogue.entries), lambda project: project.scales.name_unit(unit))

    def _ask_typed(self) -> None:
        prompt = "How long is one pixel? For example:\n0.05 mm/px, 20 px/mm, or 10 mm = 200 px"
        self._ask(prompt, str(self.scale or ""), Scale.parse)

    def _ask(self, prompt: str, text: str, read: Callable[[str], Scale]) -> None:
        session, catalogue = self._session, self._session.catalogue
        targets: dict[str, list[int] | None] = {
            "For this image": [session.image_id or 0],
            "For the whole project": None,
        }
        if catalogue.is_narrowed:
            targets[f"For the {counted(len(catalogue.shown), 'image')} in the list"] = list(catalogue.shown)
        # The first scale is most often that of a fixed camera.
        problem, place = "", int(not (session.project.scales.of_project() or session.project.scales.all_own()))
        while True:
            field, chooser = QLineEdit(text), Chooser()
            field.selectAll()
            chooser.addItems(list(targets))
            chooser.setCurrentIndex(place)
            complaint = [label(problem, "caution", wrap=True)] if problem else []
            if not dialogs.ask_form(self, "Scale", "Set Scale", label(prompt, wrap=True), field, *complaint, chooser):
                return
            text, place = field.text(), chooser.currentIndex()
            try:
                self._set_for(targets[chooser.currentText()], read(text))
                return
            except InputError as error:
                problem = f"{error}."

    def _set_for(self, image_ids: list[int] | None, scale: Scale | None) -> None:
        """Without images, for the project."""
        session = self._session
        if image_ids is not None:
            session.edit_many(len(image_ids), lambda project: project.scales.set_for_images(image_ids, scale))
            return
        session.edit(lambda project: project.scales.set_for_project(scale))
        if others := list(session.project.scales.all_own()):
            text = f"The project's scale is {scale}. Images with a scale of their own keep that ({len(others):,})."
            remedies = {"Use It for Those Too": partial(self._set_for, others, None)}
            session.notified.emit(Notice("info", text, remedies=remedies))
