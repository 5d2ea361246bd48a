"""Random whole programs, compared with NumPy."""
