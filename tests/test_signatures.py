import inspect
from pathlib import Path

import pytest

import ontosim


@pytest.mark.parametrize("name", ontosim.__all__)
def test_every_public_signature_can_be_inspected(name):
    public = getattr(ontosim, name)
    members = inspect.getmembers(public, inspect.isfunction) if inspect.isclass(public) else [(name, public)]
    for _, function in members:
        assert len(inspect.signature(function).parameters) >= function.__code__.co_argcount


def test_type_checking_imports_use_string_annotations():
    """`inspect.signature` and pickling a closure for Dask both evaluate annotations that are not strings."""
    paths = (path for path in Path(ontosim.__file__).parent.rglob("*.py") if path.name != "__init__.py")
    texts = {path: path.read_text(encoding="utf-8") for path in paths}
    lazy = [path for path, text in texts.items() if "if TYPE_CHECKING:" in text]
    assert lazy
    assert [path for path in lazy if "from __future__ import annotations" not in texts[path]] == []
