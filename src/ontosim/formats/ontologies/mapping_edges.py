"""Mapping files as sources of taxonomy edges, for similarity across ontologies."""

import re

from ontosim._core.arrays import Array, Arrays, unzip_pairs
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.source import Source
from ontosim.formats.table_rows import is_binary_table
from ontosim.formats.tables import read_table
from ontosim.ontology.mappings import BROAD, EQUIVALENCES, NARROW, apply_review
from ontosim.ontology.model import Ontology

_HEAD_SIZE = 1 << 16
# SSSOM metadata or columns, or the Alignment format. A table of subClassOf edges has none of these.
_MAPPING_START = (
    rb"(?m)^(\xef\xbb\xbf)?#\s*(curie_map|mapping_set_id):|<(\w+:)?Alignment>"
    rb"|\A(?:#.*\n)*+(?=.*\bsubject_id\b)(?=.*\bobject_id\b)"
    rb"(?s:.*)(mapping_justification|:(exact|broad|narrow|close)Match)"
)
_SAME = (*EQUIVALENCES, "semapv:crossSpeciesExactMatch")
_UPWARD = (*_SAME, BROAD, "skos:broader", "rdfs:subClassOf", "semapv:crossSpeciesBroadMatch")
_DOWNWARD = (*_SAME, NARROW, "skos:narrower", "sssom:superClassOf", "semapv:crossSpeciesNarrowMatch")


def is_mapping_file(file: Source) -> bool:
    content = file.read_content()
    if is_binary_table(content):
        return "mapping_justification" in read_table(file).get_row(0)
    return re.search(_MAPPING_START, content[:_HEAD_SIZE]) is not None


def join_mappings(arrays: Arrays, files: list[Source]) -> Arrays:
    """Return the arrays of the ontology with the exact, broad and narrow matches of `files` as is_a edges."""
    from ontosim.ontology.builder.joining import add_subclass_edges

    for file in files:
        arrays = add_subclass_edges(arrays, _read_edges(file, Ontology(arrays)), file.name)
    return arrays


def _read_edges(file: Source, ontology: Ontology) -> Array:
    """Return (child, parent) columns. An exact match gives both directions, which makes its concepts equivalent."""
    from ontosim.formats.mappings.loading import parse_mappings

    edges, unused = [], []
    for mapping in map(apply_review, mappings := parse_mappings(file, ontology, ontology).mappings):
        subject, object_ = (ontology.resolver.resolve(name).concept_index for name in mapping.pair)
        if mapping.is_negated or mapping.predicate not in (*_UPWARD, *_DOWNWARD):
            unused.append(f"not {mapping.predicate}" if mapping.is_negated else mapping.predicate)
        elif subject is None or object_ is None:
            unused.append("a side that is not a loaded concept")
        else:
            edges += [(subject, object_)] * (mapping.predicate in _UPWARD)
            edges += [(object_, subject)] * (mapping.predicate in _DOWNWARD)
    causes = format_truncated_list(sorted(set(unused)))
    if not edges:
        raise InputError(
            f"{file.name} has no exact, broad or narrow match between two loaded concepts ({causes or 'it is empty'}). "
            "Load both ontologies with it."
        )
    if unused:
        emit_warning(f"{len(unused):,} of {len(mappings):,} mappings in {file.name} add no edge: {causes}.")
    return unzip_pairs(edges)
