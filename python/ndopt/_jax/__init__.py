"""Interprets a jaxpr with our operations. Each module of rules adds to `interpreter.RULES`."""
