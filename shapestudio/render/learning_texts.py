"""What is said of each stage of learning, for the method that ran."""

from typing import TYPE_CHECKING

from shapestudio.render.credit import Credit, Explanation
from shapestudio.render.history import METHOD_STAGES, STAGES, LearningHistory
from shapestudio.render.search_texts import NO_SHAPE, is_located, lacks_shape
from shapestudio.render.words import counted

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel

BACK_MATCH = (
    "How the shape was matched back into this box. If it settles on the wrong edges, the box is too loose, or this "
    "example is unlike the others."
)

_TEXTS: dict[str, tuple] = {
    "views": (
        "Boxes are mirrored or turned to face one way, and then grouped by how they look. Each group learns a shape "
        "of its own. The paper learns one shape, from boxes that already face one way.",
        Credit.OURS,
    ),
    "boxes": (
        "The edges in every box, laid on one rectangle. Your object's outline should show as a dense band; "
        "if it does not, the boxes are loose or the poses differ. "
        "The paper's edges are Berkeley's; here they are our network's.",
        Credit.PAPER,
        "4.1",
    ),
    "figures": (
        "A network that was trained on other objects tells the object's pixels (green) from the background, by colour "
        "and texture too. From here on, edges away from this figure's rim hardly count. The paper sees edges alone.",
        Credit.OURS,
    ),
    "codebook": (
        "Edges are cut into straight segments. Each pair of adjacent segments is a small feature, a PAS. Similar ones "
        "are grouped into types, which are shown from the commonest down.",
        Credit.PAPER,
        "3",
    ),
    "votes": (
        "Each PAS votes for its place and size in the box. A bright spot means that the type recurs there in many "
        "boxes, as the object does and clutter does not. The ringed maxima become parts.",
        Credit.PAPER,
        "4.1",
    ),
    "parts": (
        "The collection of parts, bolder where more confident. It hints at the outline, but it is not yet a shape: "
        "the parts were found one by one, so they lie double and do not join.",
        Credit.PAPER,
        "4.1",
    ),
    "assembly": (
        "Each confident part is replaced by a real piece of edge, so that connected parts come from the same box and "
        "few boxes are used. Each colour is one box. Breaks between the colours are normal at this stage.",
        Credit.PAPER,
        "4.2",
    ),
    "refinement": (
        "The shape is matched back into every box, and the matches are averaged. Points that then lie on a more "
        "confident stroke are dropped (crosses), until few are, or at most three times. We link the rest into strokes.",
        Credit.PAPER,
        "4.3",
    ),
    "retracing": (
        "The shape is matched to each figure's outline, which carries the figures onto one map: brighter where more of "
        "them agree. The old strokes are thrown away. The new, closed shape is drawn where half of the figures agree, "
        "or fewer along a thin limb.",
        Credit.OURS,
    ),
    "modes": (
        "The shape is matched back once more. The mean of those matches is the finished shape, and their principal "
        "components are its modes, which constrain all later matching.",
        Credit.PAPER,
        "4.4",
    ),
    "outlines": (
        "Before all other stages, the boxes of some images are outlined, unless a person has done so. These outlines "
        "serve as their figures. At the end they give the class a mean silhouette and a style, which guide the "
        "outlining of every detection.",
        Credit.OURS,
    ),
    "detector": (
        "The paper's score is a weighted sum of four terms, with weights that are set by hand. We only scale and shift "
        "it, so that 0.5 lies between the training objects and the clutter around them. That does not change which "
        "detection ranks above which.",
        Credit.CHANGED,
        "5.4",
    ),
    "tiles": (
        "The window is cut into tiles, and a classifier weighs each type in each. Shown are the types that speak "
        "most for the object, bolder where heavier. They should follow its outline.",
        Credit.KAS_PAPER,
    ),
    "compare": (
        "The methods side by side, stage by stage, from the same boxes. A method of which the class has no model is "
        "learned here for the comparison, and is not kept.",
    ),
}
_WITH_FIGURES = {
    "codebook": "Unlike in the paper, only the PAS on each figure's rim are used, here and in the next three stages.",
    "refinement": "Unlike in the paper, the figures place each start and weigh the edges.",
    "modes": "Unlike in the paper, it is the retraced shape, and starts on the figures.",
}


def explain_learning(history: LearningHistory) -> dict[str, Explanation]:
    """The stages of its method, in order, and then the comparison."""
    names = (*METHOD_STAGES[history.method], "compare")
    texts = _TEXTS | _departures(history)
    return {name: Explanation(STAGES[name].title, *texts[name]) for name in names}


def model_sizes(model: "ClassModel") -> str:
    """A fact that is zero or false goes without saying."""
    forms = {"k": "k = {}", "rotation": "turned by up to {}°"}
    forms |= {name: f"{name} {{}}" for name, fact in model.facts().items() if isinstance(fact, str)}
    return ", ".join(
        name if count is True else forms[name].format(count) if name in forms else counted(count, name.rstrip("s"))
        for name, count in model.facts().items()
        if count
    )


def _departures(history: LearningHistory) -> dict[str, tuple]:
    """Where the method or its settings make the usual words untrue."""
    texts: dict[str, tuple] = {}
    settings = history.settings
    if history.method == "window":
        texts["boxes"] = _TEXTS["boxes"][0], Credit.KAS_PAPER
        texts["codebook"] = (
            "Edges are cut into straight segments. Each group of k adjacent segments is a small feature, a kAS. "
            "Similar ones are grouped into types, which are shown from the commonest down.",
            Credit.KAS_PAPER,
        )
    if history.method in ("shape", "combined"):
        for name, change in _WITH_FIGURES.items():
            text, _, section = _TEXTS[name]
            texts[name] = f"{text} {change}", Credit.CHANGED, section
    if history.method == "shape":
        texts["detector"] = (
            "The score weighs the paper's four terms, though it counts matched points softly. The weights are set by "
            "hand, and then scaled and shifted so that 0.5 lies between the training objects and clutter.",
            *_TEXTS["detector"][1:],
        )
    if history.method == "combined":
        texts["detector"] = (
            "Our score weighs how a place looks together with how well the shape fits there.",
            Credit.OURS,
        )
    if is_located(history.model):
        texts["detector"] = (
            "A locator learns to find the class in varied views of its objects, and a judge learns to tell their "
            "close-ups from clutter and from other classes. The class then learns how far to trust its shape.",
            Credit.OURS,
        )
    if settings and not settings.assembly:
        texts["assembly"] = (
            "Assembly is switched off, as in the paper's experiment: each part is replaced by its most confident "
            "occurrence, wherever that lies. Each colour is one box.",
            Credit.PAPER,
            "6.2",
        )
    if history.method == "sketch":
        texts["modes"] = (
            "The drawing as it is matched. One drawing shows no variation, so it bends freely, as a spline. "
            "Accept a few of its detections as boxes and learn, to get a shape that varies as your objects do.",
        )
    elif history.method == "rigid":
        texts["modes"] = ("The drawing of a rigid part. It is moved, turned and scaled to fit, and never bent.",)
    elif history.shape and not len(history.shape.modes):
        text = "The finished shape: the mean of its matches in the boxes. It has no modes, so it bends as a spline."
        texts["modes"] = text, *texts.get("modes", _TEXTS["modes"])[1:]
    elif history.shape and not history.shape.total_variance:
        text = (
            "The finished shape and its modes, as an earlier version learned them: by the paper's stages and our own."
        )
        texts["modes"] = text, Credit.CHANGED, "4.4"
    if lacks_shape(history.model):
        texts["modes"] = f"{NO_SHAPE} This is only the mean of those outlines.", *texts["modes"][1:]
    return texts
