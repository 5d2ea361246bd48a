"""Heat spreads through a plate. Plain NumPy: run it with `python`, then with `python -m ndopt`.

python -m ndopt examples/heat.py [SIZE [STEPS]]
"""

import sys
import time

import numpy as np

size = int(sys.argv[1]) if len(sys.argv) > 1 else 4096
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 200

start = time.perf_counter()
u = np.zeros((size, size), np.float32)
u[0] = 100
for _ in range(steps):
    u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
print(f"{u[3, size // 2]:.6f} degrees, three rows from the hot edge")
print(f"{time.perf_counter() - start:.3f} s")
