"""`python -m ndopt script.py` runs a NumPy script on the device. See docs/numpy.md."""

from ._script.runner import main

if __name__ == "__main__":
    main()
