"""Imports a part of a library, without the rest."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec, module_from_spec


@contextmanager
def without_running(package: str) -> Iterator[None]:
    """In this block, importing a package's modules does not run its `__init__.py`. A later import of it still does."""
    if package in sys.modules or not (spec := find_spec(package)):
        yield
        return
    sys.modules[package] = module_from_spec(spec)
    try:
        yield
    finally:
        del sys.modules[package]
