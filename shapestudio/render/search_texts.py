"""What is said of each step of a search, for the kind of model and the settings that ran."""

from typing import TYPE_CHECKING

from shapestudio.render.credit import Credit, Explanation
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel

STEP_TITLES = {
    "outlines": "Detections",
    "maps": "Proposals",
    "close-up": "Close-up",
    "annealing": "Annealing",
    "candidates": "Candidates",
    "outlining": "Outline",
    "start": "Try a Start",
}
"""The steps between the first and the last are in the order in which they run."""

_PEAKS = " The ringed peaks are looked at further. A missed object is dark at every size."
_VOTES = "Each PAS of the image votes, through each part that it resembles, for an object's centre and size."
_ANNEALING = (
    "Each model point is linked softly to the edges within its circle, and a spline bends the shape towards them. "
    "As the temperature falls the circles shrink, the links harden, and the shape locks on."
)
_DRAWN = " Bolder ones score more. Of those that overlap, the best is kept."
_CLOSE_UP = (
    "Each proposal is cut out, and a judge rates it by its likeness to the close-ups of objects and of clutter that it "
    "learned from. If it can still win, a mean template chooses the view and the angle at which the shape starts."
)
NO_SHAPE = "This class has no shape to speak of: its outlines have too little in common."


def is_located(model: "ClassModel | None") -> bool:
    """A combined model of format 1 scans with a window instead."""
    return model is not None and model.team is not None


def lacks_shape(model: "ClassModel | None") -> bool:
    return not getattr(model, "has_shape", True)


def explain_search(model: "ClassModel | None", settings: DetectSettings) -> dict[str, Explanation]:
    """The steps that this model has. Without a model, only the first."""
    texts: dict[str, tuple] = {
        "outlines": (
            "What the model finds. Click a detection to see what its score is made of. The tabs to the right show "
            "how it was found, step by step.",
        )
    }
    if model is not None and model.kind == "rigid":
        text = "The rigid drawing, where it fits. Nothing is bent or annealed. The Measure page shows each part's fit."
        return {"outlines": Explanation(STEP_TITLES["outlines"], text, Credit.OURS)}
    if model is not None:
        texts |= {"maps": _proposals(model, settings), "candidates": _candidates(model, settings)}
    if model is not None and is_located(model):
        texts["close-up"] = _CLOSE_UP, Credit.OURS
    if model is not None and model.templates:
        texts["annealing"], texts["outlining"] = _annealing(model, settings), _outlining(model)
        texts["start"] = (
            "Press where the object's centre is, drag to give its size, and let go: the matcher starts from there. "
            "Then move the sliders on the right, and it runs again. The model and its detections do not change.",
        )
    return {name: Explanation(title, *texts[name]) for name, title in STEP_TITLES.items() if name in texts}


def _proposals(model: "ClassModel", settings: DetectSettings) -> tuple:
    if is_located(model):
        return (
            "A locator, trained for this class on top of a network that knows objects of any kind, gives each place a "
            "chance and a box. It replaces the paper's Hough voting. The ringed places became candidates.",
            Credit.OURS,
        )
    if model.kind == "combined":
        text = "A linear filter on edge orientations and a network's appearance features scores a window at each place."
        return f"{text} It replaces the paper's Hough voting.{_PEAKS}", Credit.OURS
    if model.kind == "window":
        return f"A linear classifier scores the kAS in the tiles of a window at each place.{_PEAKS}", Credit.KAS_PAPER
    if model.kind == "sketch" and settings.matching:
        text = "The unbent drawing is correlated with the image's oriented edges."
        return f"{text} This replaces the paper's Hough voting.{_PEAKS}", Credit.OURS
    return _VOTES + _PEAKS, Credit.PAPER, "5.1"


def _annealing(model: "ClassModel", settings: DetectSettings) -> tuple:
    is_constrained = settings.constraint != "none" and any(len(one.shape.variances) for one in model.templates)
    text = f" The learned modes hold it by the {settings.constraint} constraint." if is_constrained else ""
    text = " This class has no shape to speak of, so the match says little." if lacks_shape(model) else text
    return _ANNEALING + text, Credit.PAPER, "5.2–5.3" if is_constrained else "5.2"


def _candidates(model: "ClassModel", settings: DetectSettings) -> tuple:
    if model.kind == "window":
        return f"The best windows, with the classifier's scores.{_DRAWN}", Credit.KAS_PAPER
    if is_located(model):
        if not settings.matching:
            return (
                f"Matching is off, so each candidate is a box that is scored by its looks alone.{_DRAWN}",
                Credit.OURS,
            )
        return (
            "The score adds up how a candidate looks and how well the shape fits, with weights that the class has "
            "learned. The chosen one went from the white dots to the yellow line. A plain box went to another class.",
            Credit.OURS,
        )
    if not settings.matching:
        credit = (Credit.PAPER, "5.1") if model.kind == "paper" else (Credit.OURS,)
        return f"Matching is off, so each peak's box is a candidate, with the peak's own score.{_DRAWN}", *credit
    text = "Each match is a candidate; the chosen one went from the white dots to the yellow line. "
    if model.kind == "paper":
        return (
            f"{text}The score weighs four terms, and we only map it to the range 0 to 1.{_DRAWN}",
            Credit.PAPER,
            "5.4",
        )
    if model.kind == "combined":
        return f"{text}Our score weighs how it looks together with how well the shape fits.{_DRAWN}", Credit.OURS
    change = (
        "adds three terms of ours to the paper's four" if model.kind == "sketch" else "counts matched points softly"
    )
    return f"{text}The score {change}.{_DRAWN}", Credit.CHANGED, "5.4"


def _outlining(model: "ClassModel") -> tuple:
    if model.kind == "combined":
        return (
            "The paper's result is the last frame of the annealing. Here that frame only guides a network that tells "
            "the object's pixels from the background. The rim of those pixels is the outline, and gives the box.",
            Credit.OURS,
        )
    return (
        "The last frame of the annealing is the outline, unchanged, as in the paper. Our only addition is the polygon "
        "that is exported with it, for which straight lines join the loose ends of the strokes.",
        Credit.CHANGED,
        "5.4",
    )
