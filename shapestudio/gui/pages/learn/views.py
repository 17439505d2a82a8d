"""The view of each stage. Importing this loads the core."""

from shapestudio.gui.pages.learn.compare_view import CompareView
from shapestudio.gui.pages.learn.detector_view import DetectorView
from shapestudio.gui.pages.learn.groups_view import GroupsView
from shapestudio.gui.pages.learn.iteration_views import RefinementView, RetracingView
from shapestudio.gui.pages.learn.modes_view import ModesView
from shapestudio.gui.pages.learn.outlines_view import OutlinesView
from shapestudio.gui.pages.learn.part_views import AssemblyView, PartsView, TilesView
from shapestudio.gui.pages.learn.stage_view import StageView
from shapestudio.gui.pages.learn.type_views import BoxesView, CodebookView, FiguresView, VotesView

VIEWS: dict[str, type[StageView]] = {
    "views": GroupsView,
    "boxes": BoxesView,
    "figures": FiguresView,
    "codebook": CodebookView,
    "votes": VotesView,
    "parts": PartsView,
    "assembly": AssemblyView,
    "refinement": RefinementView,
    "retracing": RetracingView,
    "modes": ModesView,
    "outlines": OutlinesView,
    "detector": DetectorView,
    "tiles": TilesView,
    "compare": CompareView,
}
