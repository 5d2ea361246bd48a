"""Random numbers, as elementwise functions of a generator's state and an element's position."""
