"""Random numbers on a device, with NumPy's names. See docs/python.md."""

from ._random.generator import Generator, default_rng
from ._random.legacy import (
    choice,
    exponential,
    normal,
    permutation,
    rand,
    randint,
    randn,
    random,
    seed,
    shuffle,
    standard_normal,
    uniform,
)

random_sample = random

__all__ = [
    "Generator",
    "choice",
    "default_rng",
    "exponential",
    "normal",
    "permutation",
    "rand",
    "randint",
    "randn",
    "random",
    "random_sample",
    "seed",
    "shuffle",
    "standard_normal",
    "uniform",
]
