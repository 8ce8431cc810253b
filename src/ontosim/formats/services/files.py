"""The files of a catalog, given as paths of files and directories."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ontosim._core.files import PathLike
from ontosim.errors import InputError, emit_warning
from ontosim.formats.source import resolve_path


class CatalogFile(NamedTuple):
    path: Path
    directory: Path | None
    """The directory that was searched, or None for a file given by path."""


def collect_files(locations: Iterable[PathLike]) -> list[CatalogFile]:
    """List each file once, even if several locations contain it."""
    files: dict[str, CatalogFile] = {}
    for location in locations:
        if str(location).lower().startswith(("http://", "https://")):
            raise InputError(f"Services are read from disk. Download {location} and pass its path.")
        path = resolve_path(location)
        directory = path if path.is_dir() else None
        for file in list_files(path) if directory else [path]:
            files.setdefault(os.path.normpath(file.absolute()), CatalogFile(file, directory))
    return list(files.values())


def list_files(directory: Path) -> list[Path]:
    """List files recursively in sorted order, skipping hidden entries and symbolic links to directories."""

    def handle_error(error: OSError) -> None:
        if Path(error.filename) == directory:
            raise InputError(f"Cannot read {directory}: {error.strerror}. Check the path.")
        emit_warning(f"Cannot read the directory {error.filename}: {error.strerror}. It is skipped.")

    paths = []
    for parent, subdirectories, names in os.walk(directory, onerror=handle_error):
        subdirectories[:] = [name for name in subdirectories if not name.startswith((".", "__MACOSX"))]
        paths += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(filter(os.path.isfile, paths), key=lambda path: path.parts)
