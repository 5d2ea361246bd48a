"""Runs the `>>>` examples of a docstring or of the manual."""

import doctest


def run_examples(text, names=None, flags=0):
    """Asserts that there are some, and that all are true. Gives the names that they leave."""
    test = doctest.DocTestParser().get_doctest(text, names or {}, "the text", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False)
    assert attempted and not failed, text
    return test.globs
