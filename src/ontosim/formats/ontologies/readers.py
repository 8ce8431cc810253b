"""Parse one ontology file into a Document. Only the reader of the detected format is imported."""

import re
from collections.abc import Callable
from functools import cached_property
from importlib import import_module

from ontosim._core.arrays import Arrays
from ontosim._core.cache import compute_hash, get_or_compute
from ontosim.errors import InputError
from ontosim.formats.source import Source
from ontosim.ontology.document import Document

# A fixed base, so that relative IRIs, and therefore ids, do not depend on the file's path.
DEFAULT_BASE_IRI = "file:///ontology"

# Each reader, given as module:function, takes an OntologyFile's bytes and base IRI, then the listed arguments.
# It returns a Document or a list of axioms.
_READERS = {
    "obo": ["obo:read_obo"],
    "obographs": ["obographs:read_obographs"],
    "owlxml": ["owl_xml:read_owl_xml"],
    "claml": ["claml:read_claml"],
    "functional": ["functional:read_functional"],
    "manchester": ["manchester:read_manchester"],
    **{syntax: ["rdf:read_rdf", syntax] for syntax in ("rdfxml", "turtle", "trig", "ntriples", "nquads", "jsonld")},
}


class OntologyFile:
    """One file of an ontology, parsed lazily."""

    def __init__(self, file: Source, base_iri: str = DEFAULT_BASE_IRI) -> None:
        self.file = file
        self.base_iri = base_iri

    @cached_property
    def content_hash(self) -> str:
        return compute_hash(self.file.raw_bytes)

    @cached_property
    def document(self) -> Document:
        content = self.file.read_content()
        try:
            return read_document(Source(self.file.name, content), self.base_iri)
        except InputError as error:
            raise InputError(f"Cannot load {self.file.name}. {error}") from error


def compute_cache_key(parts: list[OntologyFile], key_data: object) -> str:
    return compute_hash([(part.content_hash, part.base_iri, part.file.name) for part in parts], key_data)


def compute_cached(parts: list[OntologyFile], key_data: object, compute: Callable[[], Arrays], cache: bool) -> Arrays:
    """Return `compute()`, cached under the content of `parts` and `key_data` if `cache` is set."""
    return get_or_compute(compute_cache_key(parts, key_data), compute) if cache else compute()


def read_document(file: Source, base: str) -> Document:
    from ontosim.formats.ontologies.detection import detect_formats

    errors = []
    for syntax in detect_formats(file.raw_bytes):
        try:
            document = _read_format(syntax, file, base)
        except InputError as error:
            errors.append(error)
        else:
            document.format = syntax
            return document
    # The format that parsed the most lines is the likeliest.
    raise max(errors, key=lambda error: int(match[1]) if (match := re.match(r"(?i)line (\d+)", str(error))) else 0)


def _read_format(syntax: str, file: Source, base: str) -> Document:
    if syntax == "table":
        from ontosim.formats.ontologies.hierarchies.reader import read_hierarchy_table

        return read_hierarchy_table(file)
    reader, *arguments = _READERS[syntax]
    module, function = reader.split(":")
    result = getattr(import_module(f"{__package__}.{module}"), function)(file.raw_bytes, base, *arguments)
    if isinstance(result, Document):
        return result
    from ontosim.ontology.builder.consumer import consume_axioms

    return consume_axioms(result)
