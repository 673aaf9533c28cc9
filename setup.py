"""Builds the compiled core. Everything else is declared in pyproject.toml."""

import os
import sys
import zlib
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# `make test-checked` sets this, for bounds checks, AddressSanitizer and UBSan.
CHECKED = os.environ.get("GRAMMAR_CHECKED_BUILD") == "1"

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "autotestdict": False,
    "show_performance_hints": not CHECKED,
}
if CHECKED:
    FLAGS = ["-O1", "-g1", "-fno-wrapv", "-fsanitize=address,undefined", "-fno-sanitize-recover"]
elif sys.platform == "win32":
    FLAGS = []
else:
    # No fused multiply-add: it would let description lengths, and so ties, vary by processor.
    FLAGS = ["-O3", "-g0", "-ffp-contract=off"]

# A change to any of these rebuilds every kernel.
SHARED = ["setup.py", *sorted(path.as_posix() for path in Path("grammar/_core").glob("*.pxd"))]
# Cython reuses its C files whatever the directives, so each set of them has its own folder.
C_FILES = f"build/cython-{zlib.crc32(repr(DIRECTIVES).encode()):08x}"

# Cython writes this module, for the memoryview code that every kernel would otherwise repeat.
RUNTIME = "grammar._core._cython_runtime"

sources = {RUNTIME: []} | {
    f"grammar._core.{kernel.stem}": [kernel.as_posix()]
    for kernel in sorted(Path("grammar/_core").glob("*.pyx"))
}
extensions = [
    Extension(name, files, depends=SHARED, extra_compile_args=FLAGS, extra_link_args=FLAGS)
    for name, files in sources.items()
]
setup(
    ext_modules=cythonize(
        extensions,
        build_dir=C_FILES,
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=RUNTIME,
    ),
    options={"build_ext": {"parallel": True}},
)
