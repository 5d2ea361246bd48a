"""Linear algebra: array programs with loops, around a few kernels for small blocks."""
