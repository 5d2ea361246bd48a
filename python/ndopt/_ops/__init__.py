"""NumPy's basic functions, which write ops of the dialect, and the operators of `Array`."""
