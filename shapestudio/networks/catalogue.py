"""Every network that a model may name. None is ever taken out, since stored models need it."""

from dataclasses import dataclass
from typing import Protocol

from shapestudio.errors import InputError
from shapestudio.networks.features import FIRST_FEATURES, FeatureNetwork
from shapestudio.networks.first_figure import FIRST_FIGURE


class Network(Protocol):
    @property
    def name(self) -> str: ...

    def require(self) -> None:
        """Raise an `InputError` that says how to get it, if it is not on this machine."""


FEATURE_NETWORKS: dict[str, FeatureNetwork] = {FIRST_FEATURES.name: FIRST_FEATURES}
FIGURE_NETWORKS: dict[str, Network] = {FIRST_FIGURE.name: FIRST_FIGURE}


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

    def require(self) -> None:
        """Before long work, so that it does not fail image by image."""
        self.feature_network.require()
        FIGURE_NETWORKS[self.figure].require()
