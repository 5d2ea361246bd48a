"""Whole functions: jitted, inspected, saved and loaded."""
