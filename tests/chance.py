"""How long the random tests run, and from which seed. Other values find faults that the usual ones do not reach."""

import os

ROUNDS = int(os.environ.get("SHAPESTUDIO_RANDOM_ROUNDS", "3"))
SEED = int(os.environ.get("SHAPESTUDIO_RANDOM_SEED", "0"))
