"""Kernels for matrices and blocks that fit in registers and local memory."""
