"""The kernels that run are those of the present sources, and so are the cached fits."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ngstore
from ngstore.errors import NgstoreError
from ngstore.kernels import _freshness

PACKAGE = Path(ngstore.__file__).parent


@pytest.fixture
def package(tmp_path):
    """Return a copy of the package, as an installer leaves it."""
    return shutil.copytree(PACKAGE, tmp_path / "ngstore", ignore=shutil.ignore_patterns("__pycache__"))


def test_a_kernel_that_is_not_compiled_is_refused(package):
    (package / "kernels" / "new.py").touch()
    with pytest.raises(NgstoreError, match=r"new\.py is not compiled for this Python: install ngstore again"):
        _freshness.check(str(package / "kernels"))


def test_a_changed_kernel_is_refused_in_a_checkout_alone(package):
    os.utime(package / "kernels" / "words.py", (time.time() + 60,) * 2)
    _freshness.check(str(package / "kernels"))
    (package.parent / "setup.py").touch()
    with pytest.raises(
        NgstoreError, match=r"words\.py has changed since it was compiled: run `make kernels`"
    ):
        _freshness.check(str(package / "kernels"))


@pytest.mark.slow
def test_a_change_to_the_shared_code_changes_the_key_of_cached_fits(package):
    def key():
        script = "from ngstore.models.parsing import parse; print(parse('weighted').scoring_key)"
        settings = os.environ | {"PYTHONPATH": str(package.parent)}
        return subprocess.check_output([sys.executable, "-P", "-c", script], env=settings)

    keys = [key()]
    for name in ("kernels/words.py", "ngrams/texts.py", "core/quoting/__init__.py", "report/__init__.py"):
        with (package / name).open("a") as source:
            source.write("# changed\n")
        keys.append(key())
    assert len(set(keys[:4])) == 4
    assert keys[4] == keys[3]
