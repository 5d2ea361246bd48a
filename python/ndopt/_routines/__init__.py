"""The rest of NumPy's functions, composed of those in `_ops`, and the methods of `Array`."""
