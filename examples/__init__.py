"""Whole programs. The benchmark imports the decoder."""
