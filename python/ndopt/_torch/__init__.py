"""The back end of `torch.compile`. Each module of rules adds to `steps.RULES`."""
