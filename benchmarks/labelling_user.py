"""A user who knows the truth, looks at what the window shows, and mends one thing at a time in the cheapest way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from labelling_hand import CONTROL, LEFT, PLAIN, RIGHT, SHIFT, Hand, pause, wait_until
from labelling_judge import Judge, Size, fewest_vertices, worst_error
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QStyle, QStyleOptionSlider

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.pages.annotate.proposals.sight import GLANCE_SECONDS
from shapestudio.gui.pages.annotate.tools.clicks import is_within_reach
from shapestudio.project import Mark
from shapestudio.project.reshaping import covers

DIGITS = 9
DRAWN_AT_A_TIME = 4
"""Boxes, after which the user looks whether new models have found the rest."""
MOST_TRIES = 5
"""Clicks on one mask. If those have not mended it, it is drawn as a polygon."""
MOST_STEPS = 12
"""For each object of an image. A user who needs more is stuck, which ends the run."""
AIMS = np.array(sorted(product(np.linspace(-0.4, 0.4, 5), repeat=2), key=np.linalg.norm))
"""Where a box is pointed at, from its centre, in its own width and height."""


@dataclass
class Findings:
    right: list[tuple[Mark, Annotation]]
    misnamed: list[tuple[Mark, Annotation]]
    false: list[Mark]
    missing: list[Annotation]

    def cost(self) -> float:
        """About how many actions it needs."""
        return len(self.misnamed) + len(self.false) + len(self.missing)


class User:
    def __init__(self, hand: Hand, judge: Judge) -> None:
        self.hand, self.judge = hand, judge
        self.page, self.session = hand.window.page, hand.window.session
        self.marks, self.panel = self.page.marks, self.page.inspector.proposals
        self.delays: list[float] = []
        """For each image, the seconds from turning to it until its proposals were on screen."""
        self._tries: Counter[Annotation] = Counter()
        self._has_moved_threshold = False

    def name_classes(self, names: Sequence[str]) -> None:
        """From a list on the clipboard."""
        QApplication.clipboard().setText("\n".join(names))
        self.hand.will_answer(["Ctrl+V", "Return"], "name classes")
        self.hand.click_on(self.page.inspector.classes.add_button, "name classes")

    def label(self, image: AnnotatedImage) -> None:
        """Until it is finished, and the window has gone on."""
        image_id, self._has_moved_threshold = self.session.image_id, False
        self.delays.append(wait_until(lambda: self.hand.canvas.is_ready and self.page.proposer.work_here != "search"))
        self._wait_for_models()
        for _ in range(MOST_STEPS * (len(image.annotations) + 2)):
            wait_until(lambda: not (self.page.live_outliner.is_working or self._is_renewing()))
            if not self._mend(image):
                pause(GLANCE_SECONDS)
                if not self._is_right(image) or self.panel.finisher.sight.is_fresh:
                    continue
                self.hand.press("Space", "finish")
                if self.session.catalogue.entries[image_id].finished:
                    return
        raise RuntimeError(f"{image.name}: the user is stuck after {dict(self.hand.actions)}")

    def _is_renewing(self) -> bool:
        """Proposals that are about to change. They do not while the user is clicking on a mask."""
        proposer = self.page.proposer
        return proposer.work_here == "outlines" or (proposer.work_here == "search" and not proposer.courtesy.is_held)

    def _wait_for_models(self) -> None:
        if not self.hand.pace:
            wait_until(lambda: self.page.proposer.is_idle and not self.session.jobs.running)

    def _is_right(self, image: AnnotatedImage) -> bool:
        found = self._findings(image, self.marks.all)
        return not found.cost() and all(self.judge.has_right_mask(m.annotation, t, image.size) for m, t in found.right)

    def _findings(self, image: AnnotatedImage, marks: Sequence[Mark]) -> Findings:
        truth, marks, pairs = list(image.annotations), list(marks), []
        for named, proposed in ((True, False), (True, True), (False, None)):
            among = [mark for mark in marks if proposed in (None, mark.proposed)]
            paired = self.judge.pair(truth, [mark.annotation for mark in among], named=named)
            pairs.append([(among[column], truth[row]) for row, column in paired.items()])
            truth = [one for row, one in enumerate(truth) if row not in paired]
            marks = [mark for mark in marks if all(mark is not taken for taken, _ in pairs[-1])]
        return Findings(pairs[0] + pairs[1], pairs[2], marks, truth)

    def _mend(self, image: AnnotatedImage) -> bool:
        """One thing, if there is any. Drawing comes late, since it leaves a selection that the keys would act on."""
        found = self._findings(image, self.marks.all)
        poor = [pair for pair in found.right if not self.judge.has_right_mask(pair[0].annotation, pair[1], image.size)]
        if in_hand := [pair for pair in poor if self.marks.is_selected(pair[0])]:
            self._mend_mask(*in_hand[0], image.size)
            return True
        if self._teach_new_classes(found, image.size) or self._move_threshold(image, found):
            return True
        if free := [true for mark, true in poor if self.marks.replaced_by(true.box) is mark]:
            self._draw(free[0])
            return True
        if any(self._rename(*pair, image.size) for pair in found.misnamed):
            return True
        if any(self._take_weak(true, image.size) for true in found.missing):
            return True
        if wrong := [mark for mark, _ in found.misnamed if not mark.proposed]:
            self._remove(wrong)
        elif undrawn := [*found.missing, *(true for _, true in found.misnamed)]:
            self._draw(min(undrawn, key=lambda one: (one.label != self.session.label, one.label)))
            if self.hand.actions["draw"] % DRAWN_AT_A_TIME == 0 and len(undrawn) > DRAWN_AT_A_TIME:
                self._wait_for_models()
        elif poor:
            self._mend_mask(
                *min(poor, key=lambda pair: (pair[1].label != self.session.label, pair[1].label)), image.size
            )
        elif found.false:
            self._remove(found.false)
        else:
            return False
        return True

    def _teach_new_classes(self, found: Findings, size: Size) -> bool:
        """One box of each class that has none, and then a look at what is proposed."""
        counts = self.session.catalogue.box_counts
        known = {one.name for one in self.session.classes.values() if counts[one.id]}
        lacking = [*found.missing, *(true for _, true in found.misnamed)]
        firsts = {one.label: one for one in sorted(lacking, key=lambda one: one.box.area) if one.label not in known}
        misnamed = {true: mark for mark, true in found.misnamed}
        for true in sorted(firsts.values(), key=lambda one: one not in misnamed):
            if not (true in misnamed and self._rename(misnamed[true], true, size)):
                self._draw(true)
        if len(lacking) > len(firsts) > 0:
            self._wait_for_models()
        return bool(firsts)

    def _move_threshold(self, image: AnnotatedImage, found: Findings) -> bool:
        """Once on an image, if that saves more than it costs."""
        objects = [mark for mark in self.marks.all if not mark.proposed]
        proposals, slider = [*self.marks.proposals, *self.marks.weak], self.panel.threshold
        if self._has_moved_threshold or found.cost() < 2 or not proposals:
            return False

        def cost(hundredths: int) -> tuple[float, int]:
            shown = [mark for mark in proposals if mark.annotation.score >= hundredths / 100]
            return self._findings(image, [*objects, *shown]).cost(), abs(hundredths - slider.value())

        best = min({100, *(int(100 * mark.annotation.score) for mark in proposals)}, key=cost)
        if cost(best)[0] + 1 >= found.cost():
            return False
        option = QStyleOptionSlider()
        slider.initStyleOption(option)
        handle = slider.style().subControlRect(
            QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle
        )
        place = QPointF(handle.width() / 2 + best / 100 * (slider.width() - handle.width()), slider.height() / 2)
        self.hand.drag_on(slider, QPointF(handle.center()), place, "threshold")
        self._has_moved_threshold = True
        return True

    def _aim(self, mark: Mark) -> bool:
        """Whether the pointer could be put where the keys act on this proposal."""
        if any(one.proposed for one in self.marks.selected):
            return False
        for point in _aims(mark.annotation):
            self.hand.point(point)
            if mark in self.marks.weak:
                wait_until(lambda: not self.panel.question.is_looking)
                wait_until(lambda: self.page.proposer.work_here != "outlines")
            if self.marks.pointed and self.marks.pointed.id == mark.id:
                return True
        return False

    def _rename(self, mark: Mark, true: Annotation, size: Size) -> bool:
        """Unless its mask is poor too, which a new box mends as well."""
        if not self.judge.has_right_mask(mark.annotation, true, size):
            return False
        names = [one.name for one in self.session.classes.values()]
        runner_up = mark.proposed and self.session.classes.get(self.session.project.proposals.runner_up(mark))
        has_digit = (number := names.index(true.label) + 1) <= DIGITS
        if has_digit and mark.proposed and not self.marks.selected and self._aim(mark):
            self.hand.press(f"Ctrl+{number}", "relabel")
        elif runner_up and runner_up.name == true.label and self._aim(mark):
            self.hand.press("C", "relabel")
        elif has_digit and mark.proposed and self.marks.selected and true.label != self.session.label:
            self._deselect("relabel")
        else:
            return False
        return True

    def _take_weak(self, true: Annotation, size: Size) -> bool:
        """Pointing at a missed object shows what the models made of it."""
        if self.judge.mask_overlap and true.label == self.session.label:
            return False  # A box costs no more, and leaves the object in hand.
        for weak in self.marks.weak:
            if not (self._is_on(weak, true) and self._aim(weak) and self._is_on(mark := self.marks.pointed, true)):
                continue
            if mark.annotation.label == true.label and self.judge.has_right_mask(mark.annotation, true, size):
                self.hand.press("Y", "accept weak")
                return True
            if not self.marks.selected and true.label != self.session.label and self._rename(mark, true, size):
                return True
        return False

    def _is_on(self, mark: Mark, true: Annotation) -> bool:
        return bool(self.judge.pair([true], [mark.annotation], named=False))

    def _choose_class(self, label: str) -> None:
        row = [one.name for one in self.session.classes.values()].index(label)
        if row < DIGITS:
            self.hand.press(str(row + 1), "choose class")
        else:
            self.hand.click_row(self.page.inspector.classes.lines, row, "choose class")
        if label != self.session.label:
            raise RuntimeError(f"the class {label} could not be chosen")

    def _draw(self, true: Annotation) -> None:
        """From a corner at which the cursor is a cross."""
        proposal = self.marks.replaced_by(true.box)
        if true.label != (proposal.annotation.label if proposal else self.session.label):
            self._choose_class(true.label)
        corners = true.box.corners
        for start in range(4):
            self.hand.point(corners[start])
            if self.hand.canvas.cursor().shape() == Qt.CursorShape.CrossCursor:
                break
        else:
            self.hand.press("R", "tool")
        self.hand.drag(corners[start], corners[start - 2], "draw")

    def _remove(self, false: list[Mark]) -> None:
        if band := self._best_band([mark for mark in false if mark.proposed]):
            self.hand.drag(band.corners[0], band.corners[2], "reject", CONTROL | SHIFT)
        elif not false[0].proposed:
            self._select(false[0], "delete")
            self.hand.press("Del", "delete")
        elif self._aim(false[0]):
            self.hand.press("X", "reject")
        else:
            self._select(false[0], "reject")
            self.hand.press("X", "reject")

    def _best_band(self, false: list[Mark]) -> Box | None:
        """The one that takes most of these, and no other proposal. It keeps a few pixels from every centre."""
        margin = 4 / self.hand.canvas.view.scale
        wrong = np.reshape([mark.annotation.box.centre for mark in false], (-1, 2))
        right = np.reshape([mark.annotation.box.centre for mark in self.marks.proposals if mark not in false], (-1, 2))
        groups = [wrong, *combinations(wrong, 2), *wrong[:, None]] if false else []
        bands = [Box(*np.add(Box.around(group), np.array([-1, -1, 1, 1]) * margin)) for group in groups]
        clean = [
            band for band in bands if not Box(*np.add(band, np.array([-1, -1, 1, 1]) * margin)).contains(right).any()
        ]
        return max(clean, key=lambda band: band.contains(wrong).sum(), default=None)

    def _select(self, mark: Mark, purpose: str) -> None:
        """On the picture, or if it is covered there, in the inspector's list."""
        if self.marks.selected == [mark]:
            return
        if self.marks.selected and not any(self._click_takes(point) is mark for point in _aims(mark.annotation)):
            self._deselect(purpose)
        point = next((point for point in _aims(mark.annotation) if self._click_takes(point) is mark), None)
        if point is not None:
            self.hand.click(point, purpose)
        else:
            self.hand.click_row(self.page.inspector.objects.lines, self.marks.listed.index(mark), purpose)

    def _deselect(self, purpose: str) -> None:
        self.hand.press("Return" if self.page.tools.in_hand.command == "click_add" else "Esc", purpose)

    def _take_up(self, command: str, key: str) -> None:
        if self.page.tools.in_hand.command != command:
            self.hand.press(key, "tool")

    def _mend_mask(self, mark: Mark, true: Annotation, size: Size) -> None:
        """A click in the worst error. A poor proposal is drawn anew, since its box is mostly to blame."""
        point, adds = worst_error(mark.annotation, true, size)
        is_in_hand = self.marks.selected == [mark]
        is_at_hand = not adds and self._click_takes(point) is mark
        if mark.proposed and not self._tries[true]:
            self._tries[true] += 1
            self._draw(true)
        elif self._tries[true] >= MOST_TRIES:
            self._select(mark, "polygon")
            self.hand.press("Del", "polygon")
            self._draw_polygon(true, size)
        else:
            self._take_up("click_add", "Q")
            if not (is_in_hand or is_at_hand):
                self._select(mark, "select")
            self._tries[true] += 1
            self.hand.click(point, "mask click", button=LEFT if adds else RIGHT)

    def _click_takes(self, point: np.ndarray) -> Mark | None:
        """At the box of the selected object, a click is meant for that one."""
        if any(is_within_reach(mark, point) for mark in self.marks.selected):
            return None
        under = (mark for mark in self.marks.all if covers(mark.annotation, point[None])[0])
        return min(under, key=lambda mark: mark.annotation.box.area, default=None)

    def _draw_polygon(self, true: Annotation, size: Size) -> None:
        """With a click for each vertex. Tracing it freehand would count as one drag, which would flatter the figure."""
        if true.label != self.session.label:
            self._choose_class(true.label)
        self._take_up("polygon", "P")
        for piece, ring in enumerate(fewest_vertices(true, size, (1 + self.judge.mask_overlap) / 2)):
            # A click near the first vertex closes the polygon, so that one should lie apart.
            apart = np.sort(np.linalg.norm(ring[:, None] - ring, axis=2), axis=1)[:, 1]
            for vertex in np.roll(ring, -apart.argmax(), axis=0):
                self.hand.click(vertex, "polygon", SHIFT if piece else PLAIN)
            self.hand.press("Return", "polygon")
        self._take_up("click_add", "Q")


def _aims(shape: Annotation) -> np.ndarray:
    """Points in its box, those on its silhouette first."""
    points = shape.box.centre + AIMS * (shape.box.width, shape.box.height)
    return points[np.argsort(~covers(shape, points), kind="stable")]
