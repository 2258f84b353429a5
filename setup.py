"""Adds the C extension, which pyproject.toml cannot declare."""

from setuptools import setup

setup(
    cffi_modules=["companion/skerry/core/build.py:builder"],
    options={"bdist_wheel": {"py_limited_api": "cp310"}},  # one wheel serves every Python
)
