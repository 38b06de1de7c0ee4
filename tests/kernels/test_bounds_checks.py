"""`make test-bounds` really runs on kernels that check their indices, and no other build has such checks."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from ngstore import kernels
from ngstore.kernels import words

CHECKED = os.environ.get("NGSTORE_BOUNDS_CHECKS", "0") not in ("", "0")
NAMES = sorted(path.stem for path in Path(kernels.__file__).parent.glob("[!_]*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_a_kernel_has_bounds_checks_only_if_they_were_asked_for(name):
    compiled = Path(import_module(f"ngstore.kernels.{name}").__file__)
    assert compiled.suffix != ".py"
    assert (b"Out of bounds on buffer access" in compiled.read_bytes()) == CHECKED


def test_a_bad_index_raises_an_error_in_the_checked_build():
    if CHECKED:
        with pytest.raises(IndexError, match="Out of bounds"):
            words.unknown_characters(np.array([5], np.uint32), np.zeros(5, np.uint8))


def test_a_subprocess_runs_the_same_build():
    script = "from ngstore.kernels import words; print(words.__file__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == words.__file__
