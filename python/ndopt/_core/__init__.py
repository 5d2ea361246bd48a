"""Arrays, types and devices. Nothing here knows an operation, or how functions are traced."""
