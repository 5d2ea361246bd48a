"""Rewrites the dialect version in a bytecode file that holds only nd's."""

import sys
from pathlib import Path

# The section's id, then its length and the version as one-byte integers: 2n + 1.
PRESENT_VERSION = bytes([7, 3, 5])

path = Path(sys.argv[1])
data = path.read_bytes()
assert PRESENT_VERSION in data
path.write_bytes(data.replace(PRESENT_VERSION, bytes([7, 3, 2 * int(sys.argv[2]) + 1]), 1))
