"""The publishers' files: which they are, where they are kept, and whether they are whole."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_dir

from shapestudio.errors import InputError

FOLDER_VARIABLE = "SHAPESTUDIO_NETWORKS"
HOW_TO_GET = "run `shapestudio networks download`"


def networks_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_data_dir("shapestudio", appauthor=False) + "/networks")


@dataclass(frozen=True)
class Weights:
    repository: str
    """On the Hugging Face hub."""
    revision: str
    size: int
    """Bytes."""
    sha256: str

    @property
    def path(self) -> Path:
        return networks_folder() / f"{self.repository.split('/')[1]}.safetensors"

    @property
    def is_present(self) -> bool:
        """A copy that was cut short does not count."""
        try:
            return self.path.stat().st_size == self.size
        except OSError:
            return False

    def is_in(self, path: Path) -> bool:
        """Whether the file holds exactly these weights."""
        try:
            with path.open("rb") as file:
                return (
                    path.stat().st_size == self.size and hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
                )
        except OSError:
            return False

    def require(self) -> None:
        if not self.is_present:
            raise InputError(f"the large network {self.repository} is missing from {networks_folder()}; {HOW_TO_GET}")

    def verify(self) -> None:
        self.require()
        if not self.is_in(self.path):
            raise InputError(f"{self.path}: is damaged or unreadable; {HOW_TO_GET} again, or choose the small networks")


SAM = Weights(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    155_908_064,
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
DINO = Weights(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
LARGE_WEIGHTS = (SAM, DINO)


def large_networks_present() -> bool:
    return all(one.is_present for one in LARGE_WEIGHTS)
