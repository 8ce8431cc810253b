"""The kernels that the package defines."""

import re
from pathlib import Path

import ontosim


def find_kernel_names():
    """Return "module:function" for each function decorated with @kernel."""
    source_directory = Path(ontosim.__file__).parents[1]
    return {
        f"{'.'.join(path.relative_to(source_directory).with_suffix('').parts)}:{name}"
        for path in (source_directory / "ontosim").rglob("*.py")
        for name in re.findall(r"(?m)^@kernel\ndef (\w+)", path.read_text(encoding="utf-8"))
    }
