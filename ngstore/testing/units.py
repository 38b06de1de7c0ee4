"""Conformance checks for units."""

from collections.abc import Iterator
from typing import Any

from ngstore.models.function_plugins import Choice
from ngstore.testing.findings import Finding, require, run
from ngstore.testing.samples import ODD_TEXTS, QUERIES


def findings(choice: Choice) -> Iterator[Finding]:
    """Run the checks for a unit, and yield a finding for each."""
    return (run(check, choice) for check in [gives_tokens, odd_texts, repeatable, batch_equals_function])


def gives_tokens(choice: Choice) -> None:
    """Check that a text becomes bytes, a string or a list of non-empty strings.

    Return the same type for every text, the empty one included.
    """
    require(any(choice.bound().tokenize(QUERIES)), "three ordinary sentences gave no token")


def odd_texts(choice: Choice) -> None:
    """Check that any text can be split: blank, very short, with NUL, or in an unexpected script.

    Return no tokens where there is nothing to find. `text.split(" ")` gives empty tokens; `split()` does not.
    """
    for tokens in choice.bound().tokenize(ODD_TEXTS):
        if not isinstance(tokens, bytes):
            # Encoding fails on a lone surrogate, which no database could hold.
            "".join(tokens).encode()


def repeatable(choice: Choice) -> None:
    """Check that the same text always gives the same tokens.

    A document is removed by counting it again, so its tokens may not depend on chance or on earlier texts.
    """
    forwards = [_tokenize_one(choice, text) for text in QUERIES]
    backwards = [_tokenize_one(choice, text) for text in reversed(QUERIES)]
    for first, second in zip(forwards, reversed(backwards), strict=True):
        require(first == second, f"one text gave {first[:6]} and then {second[:6]}")


def batch_equals_function(choice: Choice) -> None:
    """Check that texts split together give the same tokens as one by one.

    The `batch` of `@unit` may only be a faster way to the function's own result.
    """
    for text, tokens in zip(QUERIES, choice.bound().tokenize(QUERIES), strict=True):
        require(list(tokens) == _tokenize_one(choice, text), f"the tokens of {text!r} differ")


def _tokenize_one(choice: Choice, text: str) -> list[Any]:
    """Call the unit's function directly on one text, bypassing its `batch` function."""
    return list(choice.plugin.target(text, **choice.values))
