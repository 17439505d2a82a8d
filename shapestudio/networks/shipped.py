"""A network whose file comes with the program."""

from dataclasses import dataclass

from shapestudio.errors import InputError
from shapestudio.resources import resource


@dataclass(frozen=True)
class ShippedNetwork:
    name: str
    """What a model stores. Other weights, or other figures that go with them, get another name."""
    file: str

    def require(self) -> None:
        if not (path := resource(self.file)).is_file():
            raise InputError(f"{path}: the network {self.name} is missing; install Shape Studio again")
