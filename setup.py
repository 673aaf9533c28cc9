"""Builds the compiled core. Everything else is declared in pyproject.toml."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}
# No fused multiply-add: it would let description lengths, and so tie-breaks, vary by processor.
COMPILE_ARGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]

extensions = [
    Extension(f"grammar._core.{source.stem}", [source.as_posix()], extra_compile_args=COMPILE_ARGS)
    for source in sorted(Path("grammar/_core").glob("*.pyx"))
]
setup(
    ext_modules=cythonize(extensions, build_dir="build/cython", compiler_directives=DIRECTIVES),
    options={"build_ext": {"parallel": True}},
)
