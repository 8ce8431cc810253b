"""OASIS XML catalogs, as written by Protégé and ROBOT, which map IRIs to files."""

import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from ontosim.errors import InputError, emit_warning
from ontosim.formats.source import read_source

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class _CatalogEntry(NamedTuple):
    name: str
    target: str
    base: str


class Catalog(NamedTuple):
    exact: dict[str, list[_CatalogEntry]]
    rewrites: list[_CatalogEntry]
    suffixes: list[_CatalogEntry]

    def iter_paths(self, iri: str) -> Iterator[Path]:
        """Yield the local paths for `iri`: exact entries first, then by longest prefix, then by longest suffix."""
        targets = [(entry.target, entry.base) for entry in self.exact.get(iri.rstrip("/#"), [])]
        for entry in sorted(self.rewrites, key=lambda entry: -len(entry.name)):
            if iri.startswith(entry.name):
                targets.append((entry.target + iri.removeprefix(entry.name), entry.base))
        suffixes = sorted(self.suffixes, key=lambda entry: -len(entry.name))
        targets += [(entry.target, entry.base) for entry in suffixes if iri.rstrip("/#").endswith(entry.name)]
        return filter(None, (to_local_path(*target) for target in targets))


def read_catalog(path: Path) -> Catalog:
    """Read a catalog and its `nextCatalog` chain. A missing file gives an empty catalog."""
    catalog, seen, paths = Catalog({}, [], []), set(), [path]
    for current in paths:
        if is_regular_file(current) and current.resolve() not in seen:
            seen.add(current.resolve())
            try:
                paths += _add_entries(current, catalog)
            except (InputError, ValueError) as error:
                emit_warning(f"The catalog {current} is not used: {error}")
    return catalog


def _add_entries(path: Path, catalog: Catalog) -> list[Path]:
    from ontosim.formats import xml

    next_catalogs = []
    stack = [(xml.parse_tree(xml.to_utf8(bytes(read_source(path).raw_bytes))), path.as_uri())]
    while stack:
        element, base = stack.pop()
        base = urljoin(base, element.get(_XML_BASE, ""))
        stack += [(child, base) for child in reversed(element)]
        match element.tag.rpartition("}")[2], element.attrib:
            case ("uri", {"name": name, "uri": target}) | ("system", {"systemId": name, "uri": target}):
                catalog.exact.setdefault(name.rstrip("/#"), []).append(_CatalogEntry(name, target, base))
            case _, {"uriStartString": name, "rewritePrefix": target} | {
                "systemIdStartString": name,
                "rewritePrefix": target,
            }:
                catalog.rewrites.append(_CatalogEntry(name, target, base))
            case _, {"uriSuffix": name, "uri": target} | {"systemIdSuffix": name, "uri": target}:
                catalog.suffixes.append(_CatalogEntry(name.rstrip("/#"), target, base))
            case "nextCatalog" | "delegateURI" | "delegateSystem", {"catalog": target}:
                next_catalogs.append(to_local_path(target, base))
    return list(filter(None, next_catalogs))


def to_local_path(reference: str, base: str) -> Path | None:
    """Return the path of a URI reference, or None if it is not local."""
    from urllib.request import url2pathname

    with suppress(ValueError, OSError):
        url = urlsplit(urljoin(base, reference.replace("\\", "/")))
        if url.scheme == "file" and url.netloc in ("", "localhost"):
            path = url2pathname(url.path)
            return None if path.startswith(("//", "\\\\")) else Path(path)
    return None


def is_regular_file(path: Path) -> bool:
    """Whether `path` is a non-empty regular file. Devices, pipes and procfs files (size 0) can block."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return stat.S_ISREG(status.st_mode) and status.st_size > 0
    return False
