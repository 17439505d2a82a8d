"""Every network that a model may name. None is ever taken out, since stored models need it."""

from dataclasses import dataclass

from shapestudio.errors import InputError
from shapestudio.networks.features import CENTRED_FEATURES, FIRST_FEATURES, FeatureNetwork
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.networks.first_figure import FIRST_FIGURE
from shapestudio.networks.large.sam import Sam
from shapestudio.networks.large.weights import large_networks_present
from shapestudio.networks.small_figure import SmallFigureFinder

FEATURE_NETWORKS: dict[str, FeatureNetwork] = {one.name: one for one in (FIRST_FEATURES, CENTRED_FEATURES)}
FIGURE_NETWORKS: dict[str, FigureFinder] = {one.name: one for one in (FIRST_FIGURE, SmallFigureFinder(), Sam())}
FINDERS: dict[str, FigureFinder] = {"small": SmallFigureFinder(), "large": Sam()}
"""Those that new work uses."""


def choose_finder(networks: str) -> FigureFinder:
    """`networks` is small, large, or auto for the large ones if they are here."""
    if networks == "auto":
        networks = "large" if large_networks_present() else "small"
    if networks not in FINDERS:
        raise InputError(f"networks must be one of auto, large, small, not {networks!r}")
    FINDERS[networks].require()
    return FINDERS[networks]


class UnknownNetwork(InputError):
    """A model names a network that this version does not have."""


@dataclass(frozen=True)
class Networks:
    """The names of a model's networks."""

    features: str = FIRST_FEATURES.name
    """It gives boundaries and appearance."""
    figure: str = FIRST_FIGURE.name
    """It tells an object's pixels from the ground."""

    def __post_init__(self) -> None:
        for name, known in ((self.features, FEATURE_NETWORKS), (self.figure, FIGURE_NETWORKS)):
            if name not in known:
                raise UnknownNetwork(f"needs the network {name!r}, which this Shape Studio does not know; upgrade it")

    @property
    def feature_network(self) -> FeatureNetwork:
        return FEATURE_NETWORKS[self.features]

    @property
    def finder(self) -> FigureFinder:
        return FIGURE_NETWORKS[self.figure]

    def require(self) -> None:
        """Before long work, so that it does not fail image by image."""
        self.feature_network.require()
        self.finder.require()
