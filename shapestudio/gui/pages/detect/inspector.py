"""The right panel of the Detect page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame

from shapestudio.annotations import AnnotatedImage
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.settings_form import SettingsForm
from shapestudio.gui.controls.widgets import button, column, label, section, tool
from shapestudio.gui.pages.detect.schedule_form import ScheduleForm
from shapestudio.gui.pages.detect.terms import TermBars
from shapestudio.gui.pages.model_chooser import ModelChooser, TogetherSwitch, model_menu
from shapestudio.gui.pages.search_options import Threshold
from shapestudio.gui.state.session import Session
from shapestudio.render.search_texts import NO_SHAPE
from shapestudio.render.words import counted
from shapestudio.settings import DetectSettings
from shapestudio.workflows.in_project.detecting import USUAL, above

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.detection.results import Detection


class DetectInspector(QFrame):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self._listed: Sequence[int] = ()
        self.chooser = ModelChooser(session)
        self.together = TogetherSwitch(session, actions)
        self.no_shape = label(NO_SHAPE, "caution", wrap=True)
        self.no_shape.hide()
        self.threshold = Threshold()
        self.summary = label(role="muted", wrap=True)
        self.results, self.images = Lines(most_visible=6), Lines(most_visible=5)
        self.terms, self._score, self.pose = TermBars(), label(), label(role="muted", wrap=True)
        self.all_summary = label(role="muted", wrap=True)
        self.form = SettingsForm(USUAL, without=["min_score"])
        self._why = section("Why this score", self.pose, self.terms, tools=(self._score,))
        self.schedule = ScheduleForm()
        self.schedule.hide()
        self._found = section("On this image", self.threshold, self.results, self.summary)
        search_all = button("Detect in All Images", actions["detect_all"], icon="detect")
        export = tool(actions["export_detections"], role="small")
        self.setLayout(
            column(
                section("Model", self.chooser, self.together, self.no_shape, tools=(model_menu(actions, self),)),
                self.schedule,
                self._found,
                self._why,
                section("All images", self.all_summary, self.images, search_all, tools=(export,)),
                self.form,
                None,
                spacing=0,
            )
        )
        self.images.picked.connect(lambda row: session.go_to(self._listed[row]))

    def show_settings(self, settings: DetectSettings) -> None:
        """The least score goes to the slider, which filters what a search with a lower one has found."""
        self.form.show_settings(replace(settings, min_score=self.form.settings.min_score))
        self.threshold.slider.setValue(math.floor(100 * settings.min_score + 1e-6))

    def show_score(self, model: "ClassModel | None", chosen: "Detection | None") -> None:
        self._why.setVisible(bool(model and chosen))
        if model is None or chosen is None:
            return
        from shapestudio.render.searching import is_weighed, score_parts

        weighed = is_weighed(model, chosen)
        self.terms.show_terms(score_parts(model, chosen), chosen.terms if weighed else {})
        self._score.setText(f"{chosen.score:.2f}")
        details, pose = chosen.details, []
        if chosen.match:
            angle = round(details["angle"])
            pose += [f"view {details['view'] + 1}"] if len(model.templates) > 1 else []
            pose += ["mirrored"] if details["mirrored"] else []
            pose += [f"turned {angle}°".replace("-", "−") if angle else "upright"]
        meaning = "A sum of 0 scores 0.5." if weighed else "No shape was matched."
        self.pose.setText(f"{', '.join(pose).capitalize()}. {meaning}" if pose else meaning)

    def show_all(self, found: Mapping[int, AnnotatedImage] | None, colours: Mapping[str, str]) -> None:
        self.all_summary.setVisible(found is not None)
        images = found or {}
        shown = {key: above(image.annotations, self.threshold.value) for key, image in images.items()}
        counts = {key: len(own) for key, own in shown.items()}
        self._listed = [key for key, count in counts.items() if count]
        self.images.show_lines(
            [ListLine(colours[shown[key][0].label], images[key].name, str(counts[key])) for key in self._listed]
        )
        self.images.highlight(row for row, key in enumerate(self._listed) if key == self._session.image_id)
        objects = counted(sum(counts.values()), "object")
        self.all_summary.setText(f"{objects} on {len(self._listed):,} of {counted(len(counts), 'image')}.")
