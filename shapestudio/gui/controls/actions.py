"""Every command of the window, as one table. The menus and the list of keys are made from it."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from shapestudio.gui.look.icons import set_icon


class Command(NamedTuple):
    name: str
    text: str
    keys: tuple[str, ...] = ()
    icon: str = ""
    needs: str = "project"
    """Either "nothing", "idle" (no project is being opened or rewritten), "project", or the name of a page."""
    checkable: bool = False


# Each menu is a list of groups, which separators divide.
MENUS: dict[str, list[list[Command]]] = {
    "&File": [
        [
            Command("open_folder", "Open Folder…", ("Ctrl+U",), "folder", "idle"),
            Command("open_project", "Open Project…", ("Ctrl+O",), "project", "idle"),
            Command("recent", "Open Recent", needs="idle"),
        ],
        [
            Command("add_images", "Add Images…", icon="image"),
            Command("add_folder", "Add Folder…"),
            Command("relink", "Find Missing Images…"),
            Command("remove_image", "Remove Image from Project"),
        ],
        [
            Command("import_file", "Import Annotations…", ("Ctrl+I",), "import", "idle"),
            Command("import_folder", "Import Annotation Folder…", needs="idle"),
            Command("export", "Export", icon="export"),
            Command("export_view", "Export This View", icon="camera"),
        ],
        [Command("save", "Save", ("Ctrl+S",)), Command("save_as", "Save As…", ("Ctrl+Shift+S",))],
        [Command("quit", "Quit", ("Ctrl+Q",), needs="nothing")],
    ],
    "&Edit": [
        [Command("undo", "Undo", ("Ctrl+Z",), "undo"), Command("redo", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), "redo")],
        [
            Command("copy", "Copy Boxes", ("Ctrl+C",), needs="annotate"),
            Command("paste", "Paste Boxes", ("Ctrl+V",), needs="annotate"),
            Command("duplicate", "Duplicate", ("Ctrl+D",), "duplicate", "annotate"),
            Command("delete", "Delete", ("Del", "Backspace"), "delete", "annotate"),
        ],
        [
            Command("select_all", "Select All", ("Ctrl+A",), needs="annotate"),
            Command("cancel", "Cancel or Deselect", ("Esc",), needs="annotate"),
        ],
        [
            Command("lock", "Lock", ("L",), "locked", "annotate"),
            Command("unlock_all", "Unlock All on This Image", ("Shift+L",), needs="annotate"),
            Command("hide_selected", "Hide", ("Shift+H",), "hide", "annotate"),
            Command("show_all", "Show All", ("Ctrl+Shift+H",), needs="annotate"),
        ],
    ],
    "&Annotate": [
        [
            Command("select", "Select and Move", ("V",), "select", "annotate", checkable=True),
            Command("box", "Draw Box", ("R", "W"), "box", "annotate", checkable=True),
            Command("polygon", "Draw Polygon", ("P",), "polygon", "annotate", checkable=True),
            Command("click_add", "Click to Add", ("Q",), "click-add", "annotate", checkable=True),
            Command("click_remove", "Click to Remove", ("E",), "click-remove", "annotate", checkable=True),
            Command("brush", "Brush", ("B",), "brush", "annotate", checkable=True),
            Command("erase", "Eraser", ("Shift+B",), "eraser", "annotate", checkable=True),
            Command("split", "Split Along a Line", ("S",), "split", "annotate", checkable=True),
        ],
        [
            Command("relabel", "Change Class…", ("Ctrl+E",), "label", "annotate"),
            Command("paste_classes", "Paste a List of Classes…", needs="annotate"),
            Command("leave_out", "Leave Out of Learning", needs="annotate", checkable=True),
        ],
        [
            Command("landmarks", "Landmarks", ("K",), "landmarks", "annotate", checkable=True),
            Command("mean_shape", "Landmarks on the Mean Shape…", needs="annotate"),
            Command("propose_landmarks", "Propose Landmarks on All"),
            Command("next_doubtful", "Next Doubtful Landmarks", ("J",), needs="annotate"),
        ],
        [
            Command("accept", "Accept Proposal", ("Return", "Enter", "Y"), "check", "annotate"),
            Command("reject", "Reject Proposal", ("X",), "close", "annotate"),
            Command("accept_all", "Accept All Proposals", ("Shift+Return",), needs="annotate"),
            Command("next_class", "Propose the Next Likeliest Class", ("C",), "swap", "annotate"),
            Command("more_proposals", "Lower the Threshold", (",",), needs="annotate"),
            Command("fewer_proposals", "Raise the Threshold", (".",), needs="annotate"),
        ],
        [
            Command("accept_and_finish", "Accept, Finish and Go On", ("Space",), needs="annotate"),
            Command("finished", "Image Is Finished", ("F",), "finished", "annotate", checkable=True),
        ],
    ],
    "&Outline": [
        [
            Command("outline", "Find Outline", ("O",), "outline", "annotate"),
            Command("outline_all", "Find All Outlines"),
            Command("remove_outline", "Remove Outline", ("Shift+O",), needs="annotate"),
        ],
        [
            Command("merge", "Merge Objects", ("M",), "merge", "annotate"),
            Command("split_pieces", "Split into Its Pieces", ("Shift+S",), needs="annotate"),
            Command("keep_largest", "Keep the Largest Piece", ("Shift+P",), "largest-piece", "annotate"),
            Command("fill_holes", "Fill Holes", ("Shift+F",), "fill-holes", "annotate"),
            Command("simplify", "Simplify", ("Shift+V",), "simplify", "annotate"),
            Command("tidy", "Tidy a Whole Class…", icon="tidy", needs="annotate"),
        ],
        [
            Command("narrower", "Smaller Brush", ("[",), needs="annotate"),
            Command("wider", "Larger Brush", ("]",), needs="annotate"),
        ],
    ],
    "&Review": [
        [
            Command("review_check", "Checked", ("C",), "finished", "review", checkable=True),
            Command("review_accept", "Take the Suggestion", ("Y",), "check", "review"),
            Command("review_relabel", "Change Class…", ("Ctrl+E",), "label", "review"),
            Command("review_outline", "Find Outline", ("O",), "outline", "review"),
            Command("review_delete", "Delete", ("Del", "Backspace"), "delete", "review"),
            Command("review_fix", "Fix with the Drawing Tools", ("Return", "Enter"), "annotate", "review"),
        ],
        [
            Command("review_all", "Select All", ("Ctrl+A",), needs="review"),
            Command("review_sort", "Sort Again", ("F5",), "sort", "review"),
            Command("find_missing", "Look for Missing Objects", icon="search", needs="review"),
            Command("review_counts", "Export Counts…", icon="export", needs="review"),
        ],
        [
            Command("fix_previous", "Fix the Previous One", ("Alt+Left",), "previous", "annotate"),
            Command("fix_next", "Fix the Next One", ("Alt+Right",), "next", "annotate"),
            Command("fix_settle", "Settle It and Go On", ("Alt+Return",), needs="annotate"),
            Command("fix_back", "Back to the Cards", ("Alt+Up",), needs="annotate"),
        ],
    ],
    "&Sketch": [
        [
            Command("new_sketch", "New Sketch…", ("Ctrl+N",), "add", "sketch"),
            Command("open_drawing", "Open Drawing…", ("Ctrl+Shift+O",), "import"),
            Command("export_sketch", "Export Sketch as SVG…", icon="export", needs="sketch"),
            Command("rename_sketch", "Rename Sketch…", needs="sketch"),
            Command("delete_sketch", "Delete Sketch", icon="delete", needs="sketch"),
        ],
        [
            Command("pen", "Freehand Pen", ("Q",), "sketch", "sketch", checkable=True),
            Command("points", "Point by Point", ("L",), "points", "sketch", checkable=True),
            Command("eraser", "Eraser", ("E",), "eraser", "sketch", checkable=True),
            Command("tracing", "Trace Over This Image", ("T",), "image", "sketch", checkable=True),
            Command("smooth_sketch", "Smooth All Strokes", ("M",), "smooth", "sketch"),
            Command("clear_sketch", "Clear Sketch", icon="delete", needs="sketch"),
        ],
        [
            Command("accept_found", "Accept Detection as Box", ("Ctrl+Return",), "check", "sketch"),
            Command("keep_sketch", "Use Sketch as Model", ("Ctrl+K",), "detect", "sketch"),
        ],
        [
            Command("part_from_file", "Rigid Part from a File…", icon="measure"),
            Command("part_from_sketch", "Rigid Part from This Sketch…", needs="sketch"),
            Command("part_from_example", "Rigid Part from the Selected Object…", needs="annotate"),
        ],
    ],
    "&Model": [
        [
            Command("learn", "Learn", ("Ctrl+L",), "learn"),
            Command("learn_all", "Learn All Classes", ("Ctrl+Shift+L",)),
        ],
        [
            Command("detect", "Detect", ("Ctrl+R",), "detect"),
            Command("together", "Run All Classes Together", checkable=True),
            Command("detect_all", "Detect in All Images", ("Ctrl+Shift+R",), needs="detect"),
            Command("export_detections", "Export Detections", icon="export", needs="detect"),
        ],
        [
            Command("import_model", "Import Model…", icon="import"),
            Command("export_model", "Export Model", icon="export"),
            Command("export_models", "Export All Classes' Models…"),
            Command("rename_model", "Rename Model…"),
            Command("delete_model", "Delete Model", icon="delete"),
        ],
        [
            Command("evaluate", "Evaluate", ("Ctrl+T",), "evaluate"),
            Command("cross_validate", "Cross-Validate", ("Ctrl+Shift+T",), "folds", "evaluate"),
            Command("export_report", "Export Figures", icon="export", needs="evaluate"),
        ],
        [
            Command("download_networks", "Download the Large Networks", icon="import", needs="nothing"),
            Command("copy_networks", "Large Networks from Folder…", icon="folder", needs="nothing"),
            Command("use_gpu", "Run the Large Networks on the GPU", needs="nothing", checkable=True),
        ],
    ],
    "Meas&ure": [
        [
            Command("ruler", "Scale from a Ruler", ("U",), "ruler", "measure", checkable=True),
            Command("type_scale", "Type a Scale…", needs="measure"),
            Command("remove_scale", "Remove This Image's Scale", needs="measure"),
            Command("remove_project_scale", "Remove the Project's Scale", needs="measure"),
        ],
        [
            Command("add_distance", "New Distance…", needs="measure"),
            Command("add_angle", "New Angle…", needs="measure"),
            Command("set_attribute", "Set Attribute…", icon="label", needs="measure"),
            Command("measure_detections", "Detect in All Images", icon="detect", needs="measure"),
        ],
        [
            Command("export_measurements", "Export Measurements…", icon="export", needs="measure"),
            Command("export_counts", "Export Counts…", needs="measure"),
        ],
    ],
    "&Go": [
        [
            Command("previous", "Previous Image", ("A", "PgUp"), "previous"),
            Command("next", "Next Image", ("D", "PgDown"), "next"),
            Command("next_unfinished", "Next Unfinished", ("N",), "skip"),
            Command("teaching_order", "Most Instructive First", icon="teaching", checkable=True),
            Command("search", "Search Images", ("/",), "search"),
        ],
        [
            Command("page_annotate", "Annotate", ("Alt+1",), "annotate", checkable=True),
            Command("page_learn", "Learn", ("Alt+2",), "learn", checkable=True),
            Command("page_detect", "Detect", ("Alt+3",), "detect", checkable=True),
            Command("page_evaluate", "Evaluate", ("Alt+4",), "evaluate", checkable=True),
            Command("page_review", "Review", ("Alt+7",), "review", checkable=True),
            Command("page_measure", "Measure", ("Alt+6",), "measure", checkable=True),
            Command("page_sketch", "Sketch", ("Alt+5",), "sketch", checkable=True),
        ],
    ],
    "&View": [
        [
            Command("zoom_in", "Zoom In", ("Ctrl++", "Ctrl+=", "+"), "zoom-in"),
            Command("zoom_out", "Zoom Out", ("Ctrl+-", "-"), "zoom-out"),
            Command("fit", "Fit to Window", ("Ctrl+F",), "fit"),
            Command("zoom_to_selection", "Zoom to Selection, and Back", ("Z",), needs="annotate"),
            Command("actual_size", "Actual Pixels", ("Ctrl+0",)),
        ],
        [
            Command("boundaries", "Boundaries", ("F6",), "boundaries", "annotate", checkable=True),
            Command("segments", "Segments", ("F7",), "segments", "annotate", checkable=True),
            Command("pas", "PAS", ("F8",), "pas", "annotate", checkable=True),
            Command("hide", "Hide Overlays", ("H",), "hide", checkable=True),
        ],
        [
            Command("theme_system", "System Theme", needs="nothing", checkable=True),
            Command("theme_light", "Light Theme", needs="nothing", checkable=True),
            Command("theme_dark", "Dark Theme", needs="nothing", checkable=True),
        ],
    ],
    "&Help": [
        [
            Command("keys", "Keys and Mouse", ("F1", "?"), "keys", "nothing"),
            Command("about", "About Shape Studio", needs="nothing"),
        ],
    ],
}
COMMANDS = {command.name: command for groups in MENUS.values() for group in groups for command in group}

_TIPS = {
    "select": "Select, move and reshape. A drag on the background draws a box",
    "brush": "Paint an object's mask",
    "erase": "Erase from an object's mask",
    "merge": "Make one object of the selected ones",
    "keep_largest": "Delete all pieces of the mask but the largest",
    "simplify": "Simplify the outline. Each time leaves fewer vertices",
    "tidy": "Drop pieces, fill holes, simplify, merge or split all objects of a class",
    "show_all": "Show the hidden objects of this image, and all hidden classes",
    "landmarks": "Name, place and drag landmarks. Those on one object are proposed on the others",
    "propose_landmarks": "Propose the landmarks that are not placed, on every box of this class",
    "next_doubtful": "Go to the object whose proposed landmarks are the most doubtful",
    "review_check": "The selected objects are right. The mark lapses if a box or an outline changes",
    "review_accept": "Give the selected objects the class that they look like, and add the missing ones",
    "find_missing": "Learn from your boxes, and search the finished images for objects that have none",
    "click_add": "Click an object to outline it, then click to add to its outline, or right-click to remove",
    "click_remove": "Click what does not belong to the object",
    "download_networks": "Fetch DINOv2 and SAM 2.1 (Apache 2.0) from the Hugging Face hub. Nothing of yours is sent",
    "copy_networks": "Without the internet: take them from a folder that was copied from another computer",
    "use_gpu": "This needs a build of onnxruntime for your GPU. The small networks always run on the CPU",
    "learn_all": "Learn every class that has boxes, together, so that they are told apart",
    "together": "Search with one model of each class. They compete, so that an object gets one label",
    "ruler": "Set the scale by clicking two marks of a ruler in the photograph",
    "set_attribute": "Put the selected rows into a group, such as a sex or a site, by which they can be coloured",
    "part_from_file": "From a DXF or SVG file: find each part's exact pose, and how far it is from the drawing",
    "keep_sketch": "Keep the sketch as a model of its class, and open it in the Detect page",
    "evaluate": "Run the ticked models on every image that has a box or is finished",
    "cross_validate": "Learn from part of the images and test on the rest, in turn",
    "outline": "Find the outline in the selected boxes, or in all that have none",
    "outline_all": "Find the outline in every box of the project that has none",
    "boundaries": "Show the boundaries that the learner sees",
    "segments": "Show the straight segments into which the boundaries are cut",
    "pas": "Show the strongest pairs of adjacent segments (PAS), the parts that shapes are made of",
    "accept_and_finish": "Accept the proposals that are shown, mark the image finished, and go to the next",
    "teaching_order": "List first the images that would teach most: unlike the finished ones, and full of doubt",
    "finished": "Every object on this image has its box, so the rest is background",
}

GESTURES = (
    ("Drag on the picture", "Draw a box"),
    ("Drag the selection, or a handle", "Move or resize it"),
    ("Shift+click, Shift+drag", "Select several objects, or vertices"),
    ("Tab, Shift+Tab", "Select the next or previous object"),
    ("Arrows, Shift+arrows", "Nudge by 1 or 10 pixels"),
    ("1 to 9", "Pick the class to draw"),
    ("Ctrl+1 to 9", "Give the selection that class"),
    ("Point at a proposal", "Aim Enter, X, C and Ctrl+1 to 9 at it"),
    ("Ctrl+drag", "Accept the proposals inside"),
    ("Ctrl+Shift+drag", "Reject them"),
    ("Q, then click", "Outline an object; add to it"),
    ("Q, then right-click", "Remove from its outline"),
    ("Q, then Enter, F or N", "Go on to the next object"),
    ("Drag a vertex or a side", "Correct an outline"),
    ("Del on a vertex", "Remove the vertex"),
    ("Right-click a piece or a hole", "Delete or fill it"),
    ("K, then click or drag", "Place or correct a landmark"),
    ("K, then Enter", "Confirm the landmarks and go on"),
    ("Double-click an outline", "Add or remove a vertex"),
    ("Space", "Play or pause"),
    ("Comma, full stop", "Step through the annealing"),
    ("Wheel", "Zoom at the cursor"),
    ("Right or middle drag", "Pan"),
)


def key_text(key: str) -> str:
    return QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)


class Actions(QObject):
    """The QAction of each command. One is enabled while what it needs is there and its owner allows it."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._actions = {name: self._action(command) for name, command in COMMANDS.items()}
        self._available = {"nothing", "idle"}
        self._disallowed: set[str] = set()
        # Keys then work even where the system hides the menu bar.
        window.addActions(list(self._actions.values()))
        self._update()

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def bind(self, **handlers: Callable[[], object]) -> None:
        for name, handler in handlers.items():
            self[name].triggered.connect(lambda _checked=False, handler=handler: handler())

    def allow(self, **allowed: object) -> None:
        self._disallowed = (self._disallowed - allowed.keys()) | {name for name in allowed if not allowed[name]}
        self._update()

    def set_available(self, *needs: str) -> None:
        self._available = set(needs)
        self._update()

    def fill(self, menu: QMenu, *groups: list[str]) -> QMenu:
        for group in groups:
            menu.addSeparator()
            menu.addActions([self[name] for name in group])
        return menu

    def _update(self) -> None:
        for name, action in self._actions.items():
            action.setEnabled(COMMANDS[name].needs in self._available and name not in self._disallowed)

    def _action(self, command: Command) -> QAction:
        action = QAction(command.text, self)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setCheckable(command.checkable)
        tip = _TIPS.get(command.name, command.text.rstrip("…"))
        action.setToolTip(tip + "".join(f"  ({key_text(key)})" for key in command.keys[:1]))
        if command.icon:
            set_icon(action, command.icon)
            # In a menu the icon would take the place of the tick.
            action.setIconVisibleInMenu(not command.checkable)
        return action
