"""Compile the loops in ngstore/kernels. Everything else about the build is in pyproject.toml.

Set NGSTORE_BOUNDS_CHECKS=1 for a slower build in which a kernel raises `IndexError` on any bad index.
"""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = bool(os.environ.get("NGSTORE_BOUNDS_CHECKS"))
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
}
# Without fused multiply-adds, every processor gives the same scores.
FLAGS = [] if os.name == "nt" else ["-O3", "-g0", "-fno-math-errno", "-ffp-contract=off"]

extensions = [
    Extension(f"ngstore.kernels.{path.stem}", [path.as_posix()], extra_compile_args=FLAGS)
    for path in sorted(Path("ngstore/kernels").glob("[!_]*.py"))
]
build_dir = "build/checked" if CHECKED else "build/unchecked"
setup(ext_modules=cythonize(extensions, compiler_directives=DIRECTIVES, build_dir=build_dir))
