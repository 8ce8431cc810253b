"""Resolve an ontology's imports on disk. Nothing is downloaded, and only regular files are opened."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ontosim._core.arrays import Arrays, pack_strings, unpack_strings
from ontosim.errors import InputError, emit_warning
from ontosim.formats.ontologies.catalogs import Catalog, is_regular_file, read_catalog, to_local_path
from ontosim.formats.ontologies.readers import OntologyFile, compute_cached
from ontosim.formats.source import read_source
from ontosim.ontology.axioms import OBO, OWL, RDF, RDFS, XSD
from ontosim.ontology.identifiers import ONTOLOGY_SUFFIX, is_iri, normalize_ontology_iri

_EXTENSIONS = ("owl", "obo", "rdf", "ttl", "ofn", "omn", "owx", "rdfs", "nt", "jsonld", "json", "xml")


class _OntologyHeader(NamedTuple):
    name: str
    version: str
    imports: list[str]

    @property
    def normalized_iris(self) -> set[str]:
        name = self.name if is_iri(self.name) or not self.name else OBO + self.name
        return {normalize_ontology_iri(iri) for iri in (name, self.version) if is_iri(iri)}


def follow_imports(input_parts: list[OntologyFile], cache: bool) -> tuple[list[OntologyFile], list[str]]:
    """Return `input_parts` followed by their transitive imports, and the IRIs of the unresolved imports."""
    parts, headers = list(input_parts), [_read_header(part, cache) for part in input_parts]
    paths = {part.file.path.resolve() for part in input_parts if part.file.path}
    loaded = set(map(normalize_ontology_iri, (OWL, RDF, RDFS, XSD)))
    loaded.update(*(header.normalized_iris for header in headers))
    get_catalog = lru_cache(lambda directory: read_catalog(directory / "catalog-v001.xml"))
    missing = []
    for part, header in zip(parts, headers, strict=True):  # Both lists grow as imports are found.
        for iri in sorted(set(header.imports)):
            if normalize_ontology_iri(iri) in loaded:
                continue
            path, is_guess = _locate_import(iri, part, input_parts[0], get_catalog)
            if path is None:
                missing.append(iri)
            elif path.resolve() not in paths:
                paths.add(path.resolve())
                parts.append(OntologyFile(read_source(path), iri if is_iri(iri) else f"file:///{path.name}"))
                try:
                    headers.append(imported := _read_header(parts[-1], cache))
                except InputError as error:
                    raise InputError(f"{error} ({part.file.name} imports it; see --no-imports.)") from error
                if is_guess and is_iri(imported.name) and normalize_ontology_iri(iri) not in imported.normalized_iris:
                    emit_warning(f"The import {iri} is read from {path.name}, whose ontology IRI is {imported.name}.")
                loaded |= {normalize_ontology_iri(iri), *imported.normalized_iris}
    return parts, sorted({iri for iri in missing if normalize_ontology_iri(iri) not in loaded})


def _read_header(part: OntologyFile, cache: bool) -> _OntologyHeader:
    """Return the cached header of `part`, so that unchanged files are not parsed to follow their imports."""

    def compute() -> Arrays:
        return {"texts": pack_strings([part.document.name, part.document.version, *part.document.imports])}

    name, version, *imports = unpack_strings(compute_cached([part], "header", compute, cache)["texts"])
    return _OntologyHeader(name, version, imports)


def _locate_import(
    iri: str, importer: OntologyFile, root: OntologyFile, get_catalog: Callable[[Path], Catalog]
) -> tuple[Path | None, bool]:
    """Return the path of an import, and whether it was matched by file name only."""
    if importer.file.path is None:  # A downloaded file must not cause local files to be read.
        return None, False
    importer_path = importer.file.path.absolute()
    directories = [path.absolute().parent for path in (root.file.path, importer_path) if path]
    for directory in dict.fromkeys(ancestor for start in directories for ancestor in (start, *start.parents)):
        for path in get_catalog(directory).iter_paths(iri):
            if is_regular_file(path):
                return path, False
    is_path = iri.startswith("file:") or not is_iri(iri)
    declared_path = to_local_path(iri, importer_path.as_uri()) if is_path else None
    guesses = (path for directory in reversed(directories) for path in _iter_candidate_paths(iri, directory))
    for candidate in (declared_path, *guesses):
        if candidate and is_regular_file(candidate) and not candidate.samefile(importer_path):
            return candidate, not is_path
    return None, False


def _iter_candidate_paths(iri: str, directory: Path) -> Iterator[Path]:
    """For http://x.org/a/b.owl, yield a/b.owl and b.owl in `directory`, then b.obo, b.ttl and so on."""
    path = unquote(re.sub(r"^\w+://[^/]*|[?#].*", "", iri))
    segments = [segment for segment in re.split(r"[/\\:]", path) if segment.strip(".")][-4:]
    suffixes = ["/".join(segments[first:]) for first in range(len(segments))]
    yield from (directory / suffix for suffix in suffixes)
    for stem in (ONTOLOGY_SUFFIX.sub("", suffix) for suffix in suffixes):
        yield from (directory / f"{stem}.{extension}{gz}" for extension in _EXTENSIONS for gz in ("", ".gz"))
