"""Semantic similarity for any ontology: fast, exact and explained."""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "plots"]  # So that `import *` does not load matplotlib.
