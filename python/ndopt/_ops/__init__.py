"""NumPy's functions, and the methods of `Array` that stand for them."""
