"""Seeded ways to spoil a file."""

import copy
import random
import re

from tests.chance import SEED
from tests.io.test_limits import slots

WILD_NUMBERS = (b"0", b"-1", b"nan", b"NaN", b"inf", b"1e-320", b"1e308", b"999999", b"9" * 30, b"")
WILD_VALUES = (None, True, 0, -1, 3, 0.5, 1e-320, 999_999, 1e308, 2**64, "", "1", "x\n\0", [], [[]], [1], {}, {"a": {}})


def damaged(path, count):
    """Rewrite the file again and again: cut short, with another byte or a wild number, or with a line lost or twice."""
    rng, content = random.Random(SEED), path.read_bytes()
    numbers = [found.span() for found in re.finditer(rb"\d+", content)]
    lines = [found.span() for found in re.finditer(rb".+\n?", content)]
    for _ in range(count):
        place, (start, end), (first, last) = rng.randrange(len(content)), rng.choice(numbers), rng.choice(lines)
        choices = (
            content[:place],
            content[:place] + rng.randbytes(1) + content[place + 1 :],
            content[:start] + rng.choice(WILD_NUMBERS) + content[end:],
            content[:first] + content[first:last] * rng.choice((0, 2)) + content[last:],
        )
        path.write_bytes(rng.choices(choices, weights=(1, 4, 5, 2))[0])
        yield path


def mistyped(document, count):
    """Copies of a JSON document in which one value is wild, or a list's item is lost or twice."""
    rng = random.Random(SEED)
    # Long lists of coordinates would otherwise take nearly all the turns.
    weights = [1 if isinstance(container, dict) else 1 / len(container) for container, _ in slots(document)]
    for index in rng.choices(range(len(weights)), weights, k=count):
        container, key = list(slots(changed := copy.deepcopy(document)))[index]
        if (chance := rng.random()) < 0.15:
            del container[key]
        elif chance < 0.3 and isinstance(container, list):
            container.append(container[key])
        else:
            container[key] = rng.choice(WILD_VALUES)
        yield changed
