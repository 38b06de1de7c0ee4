"""Wildcards in input paths on Windows, whose shells leave them to the program."""

import glob
import os
import sys
from collections.abc import Sequence

from ngstore.runtime.urls import may_be_url


def expand_wildcards(paths: Sequence[str]) -> list[str]:
    """Replace each pattern with the paths that it matches, in order. One with no match stays as it is.

    Click can do this too, but for every argument, so it would also rewrite a text, an id or a query.
    """
    if sys.platform != "win32":
        return list(paths)
    return [match for path in paths for match in _matches(path) or [path]]


def _matches(pattern: str) -> list[str]:
    """Return the paths that a pattern matches, or none if it is a URL or the name of an existing file."""
    if may_be_url(pattern) or os.path.exists(pattern):
        return []
    # Windows has only the wildcards * and ?. A bracket is part of a name.
    return sorted(glob.glob(pattern.replace("[", "[[]")))
