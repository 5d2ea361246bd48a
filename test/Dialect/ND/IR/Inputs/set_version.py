"""Rewrites the dialect version in a bytecode file that holds only nd's."""

import sys
from pathlib import Path

# The section's id, then its length and the version as one-byte integers: 2n + 1.
VERSION_1 = bytes([7, 3, 3])

path = Path(sys.argv[1])
data = path.read_bytes()
assert VERSION_1 in data
path.write_bytes(data.replace(VERSION_1, bytes([7, 3, 2 * int(sys.argv[2]) + 1]), 1))
