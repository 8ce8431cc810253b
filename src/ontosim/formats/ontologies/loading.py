"""Load an ontology from files, a graph or an edge list, using the disk cache."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import partial
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ontosim._core.arrays import Arrays
from ontosim._core.threads import map_on_threads
from ontosim._core.validation import check_scalar_arguments, split_comma_list
from ontosim.errors import (
    Diagnostic,
    InputError,
    OptionError,
    collect_warnings,
    emit_warning,
    emit_warnings,
    format_truncated_list,
)
from ontosim.formats.frames import is_frame
from ontosim.formats.ontologies.readers import DEFAULT_BASE_IRI, OntologyFile, compute_cache_key, compute_cached
from ontosim.formats.overrides import ColumnOverrides, has_overrides, override_columns
from ontosim.formats.source import Source, TableInput, read_source
from ontosim.ontology.document import Document
from ontosim.ontology.model import Ontology

if TYPE_CHECKING:
    from ontosim.formats.ontologies.edges import Graph


@check_scalar_arguments
def load(
    source: TableInput | Iterable[TableInput] | Iterable[Sequence[Any]] | Graph,
    *,
    relations: Sequence[str] | str | None = None,
    language: str = "en",
    imports: bool = True,
    cache: bool = True,
    columns: ColumnOverrides = None,
) -> Ontology:
    """Load an ontology. The format is detected from the content.

    Args:
        source: A path, an http(s) URL, `obo:hp`, `-` for standard input, a data frame, or a list of those to merge.
            A mapping file in the list joins its exact, broad and narrow matches into the taxonomy.
            Also a list of (child, parent) edges, or a networkx graph whose edges point from child to parent.
        relations: The relations that form the taxonomy. The default is is_a, plus part_of if there are aspects.
        language: The preferred language of labels.
        imports: Whether to resolve imports on disk.
        cache: Whether to read and write the disk cache.
        columns: The column of each role in a table, such as `{"child": "code", "parent": "group"}`.

    Raises:
        InputError: A file is missing, invalid or past a limit.
        OptionError: `source` has an unsupported type, or a relation is unknown.

    Examples:
        >>> load([("cat", "animal"), ("dog", "animal")])["cat"].parents
        (Concept('animal', 'animal'),)
    """
    settings = split_comma_list(relations), str(language or "en")
    with disable_garbage_collection(), override_columns(columns):
        if hasattr(source, "is_directed"):
            from ontosim.formats.ontologies.edges import read_graph

            return Ontology(_build_arrays(read_graph(source), "the graph", *settings), "graph")  # type: ignore[arg-type]
        items = _normalize_sources(source)
        if not all(isinstance(item, str | os.PathLike) or is_frame(item) for item in items):
            from ontosim.formats.ontologies.edges import read_edges

            return Ontology(_build_arrays(read_edges(items), "the edges", *settings), "edges")
        files = [_read_file(item, cache) for item in items]
        parts = _group_files(files)
        is_overridden = has_overrides() and any(
            _is_table(file) for file in files if not _is_rf2(file)
        )  # The cache key does not include overrides.
        ontology = load_parts(parts, settings, imports, cache and not is_overridden)
    if imports and (missing := ontology.header["findings"]["unresolved_imports"]):
        emit_warning(
            f"{ontology.source} is loaded without its imports {format_truncated_list(missing, max_count=3)}. "
            "Imports are not downloaded: put them in its directory, or list them in catalog-v001.xml."
        )
    if len(files) == 1 and ontology.header["format"] == "table":  # In other formats, a cycle states an equivalence.
        _warn_cycles(ontology)
    return ontology


def _warn_cycles(ontology: Ontology) -> None:
    members = ontology.taxonomy.members
    groups = map(members.get_row, (members.row_lengths > 1).nonzero()[0].tolist())
    if cycles := [format_truncated_list([ontology.names[index] for index in group], " = ") for group in groups]:
        emit_warning(
            f"The parents in {ontology.source} form a cycle, whose concepts count as one: "
            f"{format_truncated_list(cycles, '; ')}. Unless they are equivalent, correct a parent."
        )


def load_all(sources: Sequence[Any], **options: Any) -> list[Ontology]:
    """Call `load` on each of `sources` in parallel. Warnings and errors come in the order of `sources`."""

    def load_source(source: Any) -> tuple[Ontology, list[Diagnostic]]:
        with collect_warnings() as diagnostics:
            return load(source, **options), diagnostics

    tasks = [partial(copy_context().run, load_source, source) for source in sources]
    with disable_garbage_collection():
        results = list(map_on_threads(call, tasks))
    emit_warnings(diagnostic for _, diagnostics in results for diagnostic in diagnostics)
    return [ontology for ontology, _ in results]


def _read_file(location: TableInput, cache: bool) -> Source:
    """A directory gives a source with no content."""
    if isinstance(location, str | os.PathLike) and os.path.isdir(path := os.path.expanduser(location)):  # noqa: PTH111, PTH112 (these never raise)
        return Source(Path(path).resolve().name, b"", Path(path))
    return read_source(location, cache=cache)


def _is_rf2(file: Source) -> bool:
    """A zip archive lists its members at its end."""
    if file.raw_bytes[:2] == b"PK":
        return b"sct2_" in bytes(file.raw_bytes[-(1 << 16) :])
    has_header = b"id\teffectiveTime\tactive\t" in bytes(file.raw_bytes[:32])
    return has_header or file.name.startswith("sct2_") or bool(file.path and file.path.is_dir())


def _group_files(files: list[Source]) -> list[OntologyFile]:
    """Make one part of each file, except that all RF2 files form one."""
    parts: list[OntologyFile] = []
    rf2_files = list(filter(_is_rf2, files))
    for file in files:
        if not _is_rf2(file):
            parts.append(OntologyFile(file, f"file:///{file.name}" if parts else DEFAULT_BASE_IRI))
        elif file is rf2_files[0]:
            from ontosim.formats.ontologies.rf2 import Rf2Release

            parts.append(Rf2Release(rf2_files))
    return parts


def _is_table(file: Source) -> bool:
    from ontosim.formats.ontologies.detection import detect_formats

    with suppress(InputError):
        return "table" in detect_formats(file.read_content())
    return False


def _normalize_sources(source: Any) -> list[Any]:
    if isinstance(source, str | os.PathLike) or is_frame(source):
        return [source]
    # Iterating over these types yields integers, keys, lines or column names, not sources.
    is_unsupported_iterable = isinstance(source, bytes) or hasattr(source, "keys") or hasattr(source, "read")
    if is_unsupported_iterable or not isinstance(source, Iterable):
        raise OptionError(
            f"Cannot load a {type(source).__name__}. Give source as paths, (child, parent) pairs or a networkx graph."
        )
    if not (items := list(source)):
        raise InputError("source is empty. Give paths or (child, parent) pairs.")
    return items


def load_parts(
    input_parts: list[OntologyFile], settings: tuple[list[str], str], imports: bool, cache: bool
) -> Ontology:
    """Load and merge `input_parts` and their imports.

    The cache entry of `input_parts` holds the ontology, or is empty if they have imports, so a file without
    imports costs one lookup. Imports are resolved on every call and become part of the cache key.
    """
    name, mapping_parts = " + ".join(part.file.name for part in input_parts), list[OntologyFile]()
    if input_parts[1:]:
        from ontosim.formats.ontologies.mapping_edges import is_mapping_file, join_mappings

        mapping_parts = [part for part in input_parts[1:] if is_mapping_file(part.file)]
        input_parts = [part for part in input_parts if part not in mapping_parts]

    def build_if_self_contained() -> Arrays:
        return {} if imports and any(part.document.imports for part in parts) else build_merged()

    def build_merged() -> Arrays:
        document = parts[0].document
        if parts[1:]:
            from ontosim.ontology.builder.merging import merge_documents

            aliases = {f"file:///{parts[0].file.name}": DEFAULT_BASE_IRI}
            document = merge_documents([part.document for part in parts], aliases)
        document.imports = unresolved if imports else document.imports
        return _build_arrays(document, name, *settings)

    parts, unresolved, key_data = input_parts, list[str](), [settings, imports]
    if not (arrays := compute_cached(parts, key_data, build_if_self_contained, cache)):
        from ontosim.formats.ontologies.imports import follow_imports

        parts, unresolved = follow_imports(input_parts, cache)
        key_data = [settings, len(input_parts), unresolved]
        arrays = compute_cached(parts, key_data, build_merged, cache)
    if mapping_parts:
        key_data = [*key_data, compute_cache_key(mapping_parts, None)]
        join = partial(join_mappings, arrays, [part.file for part in mapping_parts])
        arrays = compute_cached(parts, key_data, join, cache)
    ontology = Ontology(arrays, name, compute_cache_key(parts, key_data) if cache else None)
    ontology.header["imported"] = [part.file.name for part in parts[len(input_parts) :]]
    return ontology


def _build_arrays(document: Document, name: str, relations: list[str], language: str) -> Arrays:
    from ontosim.ontology.builder.build import build_arrays

    try:
        return build_arrays(document, relations, language)
    except InputError as error:
        import_hint = f" Its imports are not loaded: {', '.join(document.imports[:5])}."
        raise InputError(f"Cannot load {name}. {error}{import_hint if document.imports else ''}") from error


@contextmanager
def disable_garbage_collection() -> Iterator[None]:
    """Disable the cyclic garbage collector temporarily: readers allocate millions of acyclic tuples."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
