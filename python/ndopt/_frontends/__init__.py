"""What the JAX and PyTorch front ends share. All of it works on tracers, under `jit`."""
