"""What `python -m ndopt` runs a NumPy script with."""
