"""The steps of random programs. Each takes an array's name, writes lines, and gives a name."""
