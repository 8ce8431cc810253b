"""Lookup on disk of the ontologies that services reference, and resolution of their concept IRIs."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

from ontosim._core.arrays import Arrays, pack_strings, unpack_strings
from ontosim._core.files import PathLike
from ontosim.errors import InputError, collect_warnings, emit_warning, format_truncated_list
from ontosim.formats.ontologies.loading import disable_garbage_collection, load_parts
from ontosim.formats.ontologies.readers import OntologyFile, compute_cached
from ontosim.formats.services.files import list_files
from ontosim.formats.source import read_source, resolve_path
from ontosim.ontology.axioms import OBO
from ontosim.ontology.identifiers import ONTOLOGY_SUFFIX, compress_iri, get_local_name, is_iri, normalize_ontology_iri
from ontosim.ontology.model import Ontology
from ontosim.ontology.services import Service, walk_parameters

# Every OWL-S file imports these, and they describe no domain.
_OWLS_VOCABULARIES = {"service", "process", "profile", "grounding", "expression", "pddlexpression"}


class NoOntologyError(InputError):
    """None of the referenced ontologies was found."""


class ServiceConcepts:
    """An ontology, and the concept index of each IRI that the services reference."""

    def __init__(self, ontology: Ontology, iris: Iterable[str], namespaces_by_iri: dict[str, list[str]]) -> None:
        self.ontology = ontology
        self._namespaces_by_iri = namespaces_by_iri
        indices = {iri: self.find_index(iri) for iri in iris}
        self.indices = {iri: index for iri, index in indices.items() if index is not None}
        """The index of each parameter's IRI that is a concept."""
        self.missing = tuple(iri for iri in indices if iri not in self.indices)
        """The other IRIs of parameters, sorted."""

    def find_index(self, iri: str) -> int | None:
        """Resolve by IRI, or else by local name within the ontology that the IRI references, never by label."""
        index_by_id = self.ontology.numbers
        if (index := index_by_id.get(compress_iri(iri))) is not None:
            return index
        ontology_iri, name = _infer_ontology_iri(iri), get_local_name(iri)
        namespaces = [ontology_iri, *self._namespaces_by_iri.get(ontology_iri, ())]
        # From the strictest IRI comparison to the loosest.
        for key in (str, normalize_ontology_iri, _get_file_stem):
            matches = {i for i, other in self._by_local_name.get(name, ()) if key(other) in map(key, namespaces)}
            if len(matches) == 1:
                return matches.pop()
        resolution = self.ontology.resolver.resolve(iri)
        return resolution.concept_index if resolution.is_redirected or resolution.status == "current" else None

    @cached_property
    def _by_local_name(self) -> dict[str, list[tuple[int, str]]]:
        entries: dict[str, list[tuple[int, str]]] = {}
        for name, index in self.ontology.numbers.items():
            entries.setdefault(get_local_name(name), []).append((index, _infer_ontology_iri(name)))
        return entries


def load_concepts(
    services: Iterable[Service],
    ontologies: Ontology | PathLike | Iterable[PathLike],
    *,
    candidate_paths: Sequence[Path] = (),
    cache: bool = True,
) -> ServiceConcepts:
    """Load the ontologies that `services` reference as one, and resolve their IRIs. Nothing is downloaded.

    `ontologies` is a directory, of which only referenced files and their imports are loaded; a file, which is
    always loaded; a list of those; or a loaded ontology. `candidate_paths` are treated as files of a directory.
    """
    services = list(services)
    operations = [operation for service in services for operation in service.operations]
    parameters = walk_parameters(parameter for operation in operations for parameter in operation.parameters)
    iris = sorted({iri for parameter in parameters for iri in parameter.concepts})
    if isinstance(ontologies, Ontology):
        concepts = ServiceConcepts(ontologies, iris, {})
    else:
        other_iris = {iri for operation in operations for iri in operation.concepts}
        other_iris |= {atom.predicate for item in operations for atom in (*item.preconditions, *item.effects)}
        ontology_iris = {_infer_ontology_iri(iri) for iri in (*iris, *other_iris) if is_iri(iri)}
        imports = {iri for service in services for iri in service.imports}
        ontology_iris |= {iri for iri in imports if _get_file_stem(iri) not in _OWLS_VOCABULARIES}
        locations = [ontologies] if isinstance(ontologies, str | os.PathLike) else list(ontologies)
        with disable_garbage_collection():
            parts, namespaces_by_iri = _find_referenced_parts(sorted(ontology_iris), locations, candidate_paths, cache)
            ontology = load_parts(parts, ([], "en"), True, cache)
        file_names = format_truncated_list([part.file.name for part in parts], " + ", 3)
        ontology.source = " + ".join(map(str, locations)) or file_names
        concepts = ServiceConcepts(ontology, iris, namespaces_by_iri)
    if concepts.missing:
        emit_warning(
            f"{len(concepts.missing):,} of the {len(iris):,} concepts of the services are not classes of "
            f"{concepts.ontology.source}: {format_truncated_list(concepts.missing, max_count=3)}. "
            "Add their ontologies, or correct the IRIs."
        )
    return concepts


def _find_referenced_parts(
    ontology_iris: list[str], locations: Sequence[PathLike], candidate_paths: Sequence[Path], cache: bool
) -> tuple[list[OntologyFile], dict[str, list[str]]]:
    """Return the parts to load, and for each ontology IRI the namespaces of its file."""
    directories = [resolve_path(location) for location in locations if resolve_path(location).is_dir()]
    files = [read_source(location, cache=cache) for location in locations if not resolve_path(location).is_dir()]
    paths = [path for directory in directories for path in list_files(directory)]
    file_index = _OntologyFileIndex(list(dict.fromkeys([*paths, *candidate_paths])), cache)
    parts = {
        file.path or Path(file.name): OntologyFile(file, _infer_base_iri(file.name, ontology_iris)) for file in files
    }
    namespaces_by_iri = {}
    for ontology_iri in ontology_iris:
        for path in file_index.find_files(ontology_iri):
            part = parts.setdefault(path, OntologyFile(read_source(path), ontology_iri))
            namespaces_by_iri[ontology_iri] = [part.base_iri, *file_index.get_namespaces(path)]
    if not parts:
        raise NoOntologyError(
            f"No ontology that the services reference is in {' or '.join(map(str, locations))}. They reference "
            f"{format_truncated_list(ontology_iris, max_count=3) or 'none'}. Check the directory, or pass the file."
        )
    return list(parts.values()), namespaces_by_iri


class _OntologyFileIndex:
    """Candidate ontology files. Each is parsed on demand, and its namespaces are cached."""

    def __init__(self, paths: list[Path], cache: bool) -> None:
        self._paths = [path for path in paths if ONTOLOGY_SUFFIX.search(path.name) or not path.suffix]
        self._cache = cache
        self._namespaces: dict[Path, list[str]] = {}
        self._errors: dict[Path, InputError] = {}

    def find_files(self, ontology_iri: str) -> list[Path]:
        """Return the files that define `ontology_iri`, preferring a matching stem, or else the best stem match."""
        same_stem_paths = [path for path in self._paths if _get_file_stem(path.name) == _get_file_stem(ontology_iri)]
        same_stem_paths.sort(key=lambda path: path.name != unquote(get_local_name(ontology_iri)))

        def is_defining(path: Path) -> bool:
            return normalize_ontology_iri(ontology_iri) in map(normalize_ontology_iri, self.get_namespaces(path))

        for path in same_stem_paths:
            if is_defining(path):
                return [path]
            if error := self._errors.pop(path, None):
                emit_warning(f"{error} Its concepts are skipped.")
        return list(filter(is_defining, self._paths)) or list(filter(self.get_namespaces, same_stem_paths))[:1]

    def get_namespaces(self, path: Path) -> list[str]:
        """Return the declared ontology IRI and the most common namespace, or [] for a malformed file."""
        if path not in self._namespaces:
            try:
                part = OntologyFile(read_source(path), f"file:///{path.name}")
                arrays = compute_cached([part], "namespaces", partial(_extract_namespaces, part), self._cache)
                self._namespaces[path] = unpack_strings(arrays["texts"])
            except InputError as error:
                self._namespaces[path], self._errors[path] = [], error
        return self._namespaces[path]


def _extract_namespaces(part: OntologyFile) -> Arrays:
    from statistics import multimode

    with collect_warnings():  # If the file is used, loading it repeats the warnings.
        document = part.document
    names = [*document.parents.subjects, *(name for names in document.declared.values() for name in names)]
    most_common = multimode(_infer_ontology_iri(name) for name in names if is_iri(name))[:1]
    declared_iri = document.name if is_iri(document.name) or not document.name else OBO + document.name
    return {"texts": pack_strings(list(filter(None, [declared_iri, *most_common])) or [part.base_iri])}


def _infer_base_iri(file_name: str, ontology_iris: list[str]) -> str:
    """Return the base for a file's relative IRIs: the IRI by which the services reference it."""
    stem = _get_file_stem(file_name)
    return next((iri for iri in ontology_iris if _get_file_stem(iri) == stem), f"file:///{file_name}")


def _infer_ontology_iri(iri: str) -> str:
    if (identifier := compress_iri(iri)) != iri:
        return OBO + identifier.partition(":")[0].lower()
    return iri.partition("#")[0] if "#" in iri else iri.rpartition("/")[0]


def _get_file_stem(ontology_iri: str) -> str:
    return ONTOLOGY_SUFFIX.sub("", unquote(ontology_iri.rstrip("/#").rpartition("/")[2])).casefold()
