"""Compile the loops in ngstore/kernels. Everything else about the build is in pyproject.toml.

Set NGSTORE_BOUNDS_CHECKS=1 for a slower build in which a kernel raises `IndexError` on any bad index.
With CFLAGS=-O0, the kernels compile three times as quickly and run slowly.
"""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHECKED = os.environ.get("NGSTORE_BOUNDS_CHECKS", "0") not in ("", "0")
FOLDER = "build/checked" if CHECKED else "build/unchecked"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "show_performance_hints": not CHECKED,
}
# Without fused multiply-adds, every processor gives the same scores.
FLAGS = [] if os.name == "nt" else ["-g0", "-fno-math-errno", "-ffp-contract=off"]
if FLAGS and "-O0" not in os.environ.get("CFLAGS", ""):
    FLAGS.append("-O1" if CHECKED else "-O3")
# Cython's support code for arrays is larger than any kernel, so the kernels share one copy in this module.
SHARED = "ngstore.kernels._cython"


class BuildKernels(build_ext):
    """Compiles on every core, and in a checkout only what has changed."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()
        if self.inplace:
            # pip gives an editable install a new folder each time, in which nothing is compiled yet.
            self.build_lib = f"{FOLDER}/compiled"
        elif not CHECKED:
            # The folder may hold kernels with bounds checks, which must not reach a wheel.
            self.force = True


def extension(name: str, source: str) -> Extension:
    return Extension(name, [source], extra_compile_args=FLAGS, depends=["setup.py"])


kernels = sorted(Path("ngstore/kernels").glob("[!_]*.py"))
extensions = [extension(f"ngstore.kernels.{path.stem}", path.as_posix()) for path in kernels]
setup(
    cmdclass={"build_ext": BuildKernels},
    ext_modules=cythonize(
        [extension(SHARED, "ngstore/kernels/_cython.c"), *extensions],
        compiler_directives=DIRECTIVES,
        build_dir=FOLDER,
        shared_utility_qualified_name=SHARED,
        quiet=True,
    ),
)
