"""Prints the same under `python` and `python -m ndopt`, but for where its arrays are."""

import json
import numbers
import pickle
import sys

import numpy as np
import numpy.lib.stride_tricks as tricks
from numpy import arange
from numpy.random import default_rng
from plain_numpy_helper import smooth


def where_is(**arrays):
    for name, x in arrays.items():
        print("where:", name, type(x).__module__)


print(sys.argv[1:], __name__, np.__version__, np.pi)
x = arange(6.0)
grid = np.ndarray((2, 3), dtype=np.float64)
grid[:] = x.reshape(2, 3)
print(smooth(x), repr(grid), isinstance(grid, np.ndarray), tricks.sliding_window_view(x, 5))
print(np.add.reduce(grid), np.r_[x[:2], 9], np.sqrt(4.0), np.prod((2, 3)), np.dtype(int))
where_is(made=x, helper=smooth(x), listed=np.array([1, 2]), window=np.hanning(4))

# Scalars cannot be written, and can be hashed.
total = first = x[1]
total += 1
counts = np.array([2, 3, 2])
print(total, first, [total], dict.fromkeys(counts), [0] * counts[0], np.isscalar(total))
print([isinstance(total, cls) for cls in (float, np.floating, numbers.Real, int | np.ndarray)])
print(json.dumps({"total": total}), isinstance(counts[0], np.integer))
cell = alias = np.zeros(())
cell += 1
print(alias)

# An array's shape can be set.
grid.shape = -1
print(grid, [float(element) for element in np.nditer(x.reshape(2, 3).T)])

# A device holds none of these.
names = np.array(["b", "a"])
days = np.arange("2024-01-01", "2024-01-03", dtype="datetime64[D]")
records = np.zeros(2, [("id", int), ("weight", float)])
records["weight"] = x[:2]
weights = np.asarray(records["weight"])
weights += 1
print(np.sort(names), np.diff(days), records, names[counts[:2] - 2], np.array([None, 1]))
where_is(names=names, days=days, records=records)

# Seeds give NumPy's numbers.
np.random.seed(1)
rng = default_rng(2)
drawn = rng.normal(size=2)
print(np.random.randn(2), drawn, np.random.RandomState(3).randint(9, size=2))
print(isinstance(rng, np.random.Generator), pickle.loads(pickle.dumps(np.sin))(0.0))
where_is(drawn=drawn)

# These fall back.
rng.shuffle(x)
print(x, np.gcd(counts, 4), np.gcd(counts, 6), counts.astype(str))
print(counts * np.timedelta64(1, "D"), counts.astype(">i2").tobytes(), np.ones(1, ">i2").tobytes())
np.testing.assert_allclose(np.sort(x), range(6))
print("where: library", sys.modules["numpy"] is not np)
sys.exit(3)
