"""Checking that the kernels have been compiled from their present sources.

Without this, Python would try to interpret a kernel that is not compiled, and would run an outdated one.
"""

import os
from importlib.machinery import EXTENSION_SUFFIXES

from ngstore.errors import NgstoreError


def check(folder: str) -> None:
    """Raise an error if a kernel in the folder is not compiled for this Python, or has changed since."""
    names = set(os.listdir(folder))
    # An installer writes files in any order, so their times mean something only in a checkout.
    is_checkout = os.path.exists(os.path.join(folder, os.pardir, os.pardir, "setup.py"))
    remedy = "run `make kernels` in the checkout" if is_checkout else "install ngstore again with pip"
    for name in sorted(names):
        if name.startswith(("_", ".")) or not name.endswith(".py"):
            continue
        source = os.path.join(folder, name)
        compiled = [name[:-3] + suffix for suffix in EXTENSION_SUFFIXES if name[:-3] + suffix in names]
        if not compiled:
            raise NgstoreError(f"{source} is not compiled for this Python: {remedy}")
        if is_checkout and os.stat(source).st_mtime > _put_in_place(os.path.join(folder, compiled[0])):
            raise NgstoreError(f"{source} has changed since it was compiled: {remedy}")


def _put_in_place(path: str) -> float:
    """Return when a file was last written or copied here. A copy may keep its original's `st_mtime`."""
    status = os.stat(path)
    return max(status.st_mtime, status.st_ctime)
