"""Runs Python functions on stand-ins, and links what they did into programs."""
