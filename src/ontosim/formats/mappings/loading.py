"""Reading and writing mapping files: format dispatch and name resolution."""

import re
from collections.abc import Mapping as AbstractMapping, Sequence
from functools import cache
from typing import Any

from ontosim._core.files import PathLike
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.mappings.alignment_rdf import format_alignment_rdf, read_alignment_rdf
from ontosim.formats.mappings.pair_tables import parse_mapping_rows
from ontosim.formats.mappings.rows import build_mapping_columns
from ontosim.formats.mappings.sssom import format_sssom, read_header
from ontosim.formats.source import Source, TableInput, decode_text, read_source
from ontosim.formats.table_rows import is_binary_table
from ontosim.formats.tables import read_table
from ontosim.formats.writers import TABLE_FORMATS, get_output_format, write_bytes, write_table
from ontosim.formats.xml import to_utf8
from ontosim.ontology.document import Kind
from ontosim.ontology.identifiers import (
    PrefixMap,
    compress_iri,
    strip_local_namespace,
)
from ontosim.ontology.mappings import NO_TERM, Mapping, MappingSet, invert_mappings, swap_sides
from ontosim.ontology.model import Ontology
from ontosim.ontology.resolver import Resolution
from ontosim.table import Table

MAPPING_FORMATS = ("rdf", "xml", *TABLE_FORMATS)

_IS_XML = re.compile(rb"\s*<([?!]|(\w+:)?\w+[\s>])").match


def read_mappings(path: TableInput, source: Ontology | None, target: Ontology | None) -> MappingSet:
    """Read a mapping file, detecting its format from the content."""
    return parse_mappings(read_source(path), source, target)


def parse_mappings(file: Source, source: Ontology | None, target: Ontology | None) -> MappingSet:
    raw_bytes = bytes(file.read_content())
    mappings, metadata = (None, {}) if is_binary_table(raw_bytes) else _parse_text(file, raw_bytes)
    prefixes = PrefixMap(metadata.get("curie_map", {}))
    sides = _IriResolver(source, prefixes), _IriResolver(target, prefixes)
    if mappings is None:

        def is_entity(name: str) -> bool:
            return any(side.find_iri(name) for side in sides)

        mappings = parse_mapping_rows(read_table(file._replace(raw_bytes=raw_bytes), is_entity), is_entity, metadata)
    return _resolve_mapping_names(MappingSet(mappings, metadata), *sides, file.name)


def _parse_text(file: Source, content: bytes) -> tuple[Sequence[Mapping] | None, AbstractMapping[str, Any]]:
    """Return the mappings and metadata of Alignment RDF, or None and the SSSOM header of a table."""
    try:
        data = to_utf8(content)
    except InputError as error:
        raise InputError(f"Cannot read {file.name}: {error}.") from error
    if _IS_XML(data):
        return read_alignment_rdf(data, file.name)
    if data.lstrip().startswith((b"{", b"@prefix")):
        raise InputError(f"{file.name} is not SSSOM/TSV, Alignment RDF/XML or a table of pairs. Convert it.")
    return None, read_header(file, decode_text(data, file.name))


def write_mappings(mapping_set: MappingSet, path: PathLike | None = None) -> None:
    """Write SSSOM for .tsv or standard output, Alignment RDF for .rdf and .xml, and otherwise a table."""
    extension = get_output_format(path, MAPPING_FORMATS)
    if extension in ("tsv", "rdf", "xml"):
        text = format_sssom(mapping_set) if extension == "tsv" else format_alignment_rdf(mapping_set)
        write_bytes(text.encode(errors="replace"), path)
    else:
        write_table(build_mapping_table(mapping_set.mappings), path)


def build_mapping_table(mappings: Sequence[Mapping]) -> Table:
    return Table(build_mapping_columns(mappings, lambda iri: strip_local_namespace(compress_iri(iri))))


class _IriResolver:
    """Resolves the names on one side of a mapping file."""

    def __init__(self, ontology: Ontology | None, prefixes: PrefixMap) -> None:
        self._ontology, self._prefixes, self._resolve = ontology, prefixes, cache(self._resolve_uncached)

    def find_iri(self, name: str) -> str | None:
        if self._ontology is None:
            return None
        index = self._resolve(name).concept_index
        return None if index is None else self._ontology.iri(index)

    def resolve_names(self, names: list[str], file_name: str) -> list[str]:
        """Return IRIs. Unknown names are kept, so that no row is lost and recall is not inflated."""
        iris = {name: self.find_iri(name) or self._prefixes.expand(name) for name in dict.fromkeys(names)}
        if self._ontology is not None:
            resolutions = {name: self._resolve(name) for name, iri in iris.items() if iri not in ("", NO_TERM)}
            redirected = [
                f"{name!r} {resolution.reason}" for name, resolution in resolutions.items() if resolution.is_redirected
            ]
            unknown = [
                f"{name!r} {resolution.reason}"
                for name, resolution in resolutions.items()
                if resolution.concept_index is None
            ]
            for status, reasons in (("redirected", redirected), ("not found", unknown)):
                if examples := format_truncated_list(reasons, "; ", 3):
                    emit_warning(f"{len(reasons):,} of {len(iris):,} names in {file_name} {status}: {examples}.")
        elif undeclared := format_truncated_list(self._prefixes.find_undeclared_prefixes(iris)):
            emit_warning(f"The curie_map of {file_name} lacks {undeclared}; assuming OBO Foundry prefixes.")
        return [iris[name] for name in names]

    def _resolve_uncached(self, name: str) -> Resolution:
        assert self._ontology is not None
        resolver, prefix = self._ontology.resolver, name.partition(":")[0]
        # A curie_map may give a prefix another namespace than the ontology does, as with identifiers.org.
        if prefix in self._prefixes.declared or name.startswith("<"):
            resolution = resolver.resolve(self._prefixes.expand(name), ~Kind(0))
            if resolution.status != "unknown":
                return resolution
        return resolver.resolve(name, ~Kind(0))


def _resolve_mapping_names(
    mapping_set: MappingSet, source: _IriResolver, target: _IriResolver, file_name: str
) -> MappingSet:
    """Replace names by IRIs, and invert the rows that map the target to the source."""
    directions = [
        [bool(first.find_iri(m.subject) and second.find_iri(m.object)) for m in mapping_set.mappings]
        for first, second in ((source, target), (target, source))
    ]
    is_reversed_file = sum(directions[1]) > sum(directions[0])
    # A row that fits both directions, or neither, follows the rest of the file.
    is_reversed = [
        is_reversed_file if forward == backward else backward for forward, backward in zip(*directions, strict=True)
    ]
    if any(is_reversed):
        count = "its" if all(is_reversed) else f"{sum(is_reversed):,} of its"
        emit_warning(f"{file_name} maps the target to the source; {count} mappings were inverted.")
        mapping_set = MappingSet(
            invert_mappings(mapping_set.mappings, is_reversed),
            swap_sides(mapping_set.metadata) if is_reversed_file else mapping_set.metadata,
        )
    subjects = source.resolve_names([mapping.subject for mapping in mapping_set.mappings], file_name)
    objects = target.resolve_names([mapping.object for mapping in mapping_set.mappings], file_name)
    rows = zip(mapping_set.mappings, subjects, objects, strict=True)
    return mapping_set._replace(mappings=[m._replace(subject=a, object=b) for m, a, b in rows])
