"""The examples in the docstrings of ngstore/messages.py run."""

import doctest

from ngstore import messages


def test_the_examples_print_what_they_show():
    outcome = doctest.testmod(messages, verbose=False)
    assert outcome.attempted > 0
    assert outcome.failed == 0
