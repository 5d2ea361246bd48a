"""The protocols by which other libraries use and exchange arrays."""
