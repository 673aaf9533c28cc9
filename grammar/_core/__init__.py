"""Compiled kernels. They trust their input: the Python layer checks it first."""
