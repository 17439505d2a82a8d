"""The view of each stage. Importing this loads the core."""

from shapestudio.gui.pages.learn.model_views import CompareView, GroupsView
from shapestudio.gui.pages.learn.modes_view import ModesView
from shapestudio.gui.pages.learn.part_views import AssemblyView, PartsView, TilesView
from shapestudio.gui.pages.learn.refinement_view import RefinementView
from shapestudio.gui.pages.learn.stage_view import StageView
from shapestudio.gui.pages.learn.type_views import BoxesView, CodebookView, VotesView

VIEWS: dict[str, type[StageView]] = {
    "views": GroupsView,
    "boxes": BoxesView,
    "codebook": CodebookView,
    "votes": VotesView,
    "parts": PartsView,
    "assembly": AssemblyView,
    "refinement": RefinementView,
    "modes": ModesView,
    "tiles": TilesView,
    "compare": CompareView,
}
