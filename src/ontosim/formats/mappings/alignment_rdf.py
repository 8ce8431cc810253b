"""The OAEI Alignment format, level 0.

Real files omit the namespace's `#` and misspell datatypes, so they are parsed as plain XML. Fields with no
element in the format, such as a reason, are written as extension elements in the SSSOM namespace.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, Any

from ontosim.errors import InputError, emit_warning
from ontosim.formats.cells import parse_number
from ontosim.formats.mappings.rows import PREDICATE_BY_SYMBOL, parse_predicate
from ontosim.formats.mappings.sssom import ALIGNMENT_PREFIX, SOURCE_FIELDS, validate_metadata
from ontosim.formats.xml import parse_tree
from ontosim.ontology.identifiers import BUILT_IN_PREFIXES
from ontosim.ontology.mappings import EQUIVALENCES, UNSPECIFIED, UNSURE, Mapping, MappingSet

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
_RDF, _SSSOM = BUILT_IN_PREFIXES["rdf"], BUILT_IN_PREFIXES["sssom"]
_FLOAT, _JSON = "http://www.w3.org/2001/XMLSchema#float", _RDF + "JSON"
_DEFAULTS = {"alignment_xml": "yes", "alignment_level": "0", "alignment_type": "**"}
_FIELD_BY_ONTOLOGY_TAG = dict(zip(("onto1", "onto2"), SOURCE_FIELDS, strict=True))
_SYMBOL_BY_PREDICATE = {
    **{predicate: symbol for symbol, predicate in PREDICATE_BY_SYMBOL.items()},
    **dict.fromkeys(EQUIVALENCES, "="),
    **{"rdfs:subClassOf": "<", "rdfs:subPropertyOf": "<", "sssom:superClassOf": ">"},
}
_EXTENSION_IRI = re.compile(r"(.+://.+[#/])([A-Za-z_][\w.-]*)", re.ASCII)
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_alignment_rdf(data: bytes, name: str) -> MappingSet:
    try:
        root = parse_tree(data)
    except InputError as error:
        raise InputError(f"Cannot read {name}: {error}.") from error
    alignments = [element for element in root.iter() if _get_local_name(element.tag) == "Alignment"]
    if len(alignments) != 1:
        raise InputError(
            f"{name} has {len(alignments)} Alignment elements. "
            "Expected one alignment in the OAEI format, an SSSOM file or a table of pairs."
        )
    cells = [element for element in root.iter() if _get_local_name(element.tag) == "Cell"]
    mappings = [_parse_cell(cell, f"Cell {number} of {name}") for number, cell in enumerate(cells, start=1)]
    if complex_count := mappings.count(None):
        emit_warning(f"Skipped {complex_count:,} cells of {name} that map expressions instead of named entities.")
    return MappingSet([m for m in mappings if m is not None], _parse_metadata(alignments[0], name))


def format_alignment_rdf(mapping_set: MappingSet) -> str:
    metadata = _DEFAULTS | dict(mapping_set.metadata)
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        f'<rdf:RDF xmlns="{_ALIGNMENT}#"\n  xmlns:rdf="{_RDF}"\n  xmlns:sssom="{_SSSOM}">',
        "<Alignment>",
        *(f"  {_format_element(field, metadata.pop(field))}" for field in _DEFAULTS),
    ]
    for tag, field in _FIELD_BY_ONTOLOGY_TAG.items():
        iri, location = metadata.pop(field, ""), metadata.pop(f"{ALIGNMENT_PREFIX}{tag}_location", "")
        if iri or location:
            about = f' rdf:about="{_escape_xml(iri)}"' if iri else ""
            inner_xml = _format_element(ALIGNMENT_PREFIX + "location", location) if location else ""
            lines.append(f"  <{tag}><Ontology{about}>{inner_xml}</Ontology></{tag}>")
    lines += [f"  {_format_element(field, value)}" for field, value in metadata.items()]
    for mapping in mapping_set.mappings:
        lines += ["  <map><Cell>", *(f"    {line}" for line in _format_cell(mapping)), "  </Cell></map>"]
    return "\n".join([*lines, "</Alignment>", "</rdf:RDF>", ""])


def _parse_metadata(alignment: Element, name: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for element in alignment:
        if field := _FIELD_BY_ONTOLOGY_TAG.get(_get_local_name(element.tag)):
            fields[field] = _get_value(element)
            locations = (_get_value(part) for part in element.iter() if _get_local_name(part.tag) == "location")
            fields[f"{_get_field_name(element.tag)}_location"] = next(locations, "")
        elif _get_attribute(element, "datatype") == _JSON:
            try:
                fields[_get_field_name(element.tag)] = json.loads(element.text or "")
            except (ValueError, RecursionError) as error:
                raise InputError(f"The {_get_local_name(element.tag)} of {name} is not JSON. Correct it.") from error
        elif _get_local_name(element.tag) != "map":
            fields[_get_field_name(element.tag)] = _get_value(element)
    return validate_metadata({f: value for f, value in fields.items() if value != _DEFAULTS.get(f)}, name)


def _parse_cell(cell: Element, location: str) -> Mapping | None:
    fields = {
        ALIGNMENT_PREFIX + _get_local_name(key): text
        for key, text in cell.attrib.items()
        if not key.startswith("{" + _RDF)
    }
    fields |= {_get_field_name(element.tag): _get_value(element) for element in cell}
    if not {ALIGNMENT_PREFIX + "entity1", ALIGNMENT_PREFIX + "entity2"} <= fields.keys():
        raise InputError(f"{location} lacks entity1 or entity2. Add it, or remove the cell.")
    subject, object_ = fields.pop(ALIGNMENT_PREFIX + "entity1"), fields.pop(ALIGNMENT_PREFIX + "entity2")
    if not ((subject or "subject_label" in fields) and (object_ or "object_label" in fields)):
        return None
    measure = fields.pop(ALIGNMENT_PREFIX + "measure", "")
    confidence = parse_number(measure)
    if confidence is None:
        raise InputError(f"{location} has the measure {measure!r}; expected a number.")
    if confidence < 0 or confidence > 1:  # Some matchers write unnormalized sums.
        fields[ALIGNMENT_PREFIX + "measure"], confidence = measure, float(confidence > 1)
    relation = fields.pop(ALIGNMENT_PREFIX + "relation", "") or "="
    predicate = fields.pop("predicate_id", "") or parse_predicate(relation.removeprefix("!"))
    if predicate is None:
        fields[ALIGNMENT_PREFIX + "relation"] = relation
    reason, justification = fields.pop("comment", ""), fields.pop("mapping_justification", UNSPECIFIED)
    return Mapping(
        subject,
        object_,
        predicate or UNSURE,
        None if math.isnan(confidence) else confidence,
        reason,
        relation.startswith("!"),
        {field: text for field, text in fields.items() if text},
        justification,
    )


def _format_cell(mapping: Mapping) -> Iterator[str]:
    fields = dict(mapping.extra)
    yield f'<entity1 rdf:resource="{_escape_xml(mapping.subject)}"/>'
    yield f'<entity2 rdf:resource="{_escape_xml(mapping.object)}"/>'
    if (measure := fields.pop(ALIGNMENT_PREFIX + "measure", mapping.confidence)) is not None:
        yield f'<measure rdf:datatype="{_FLOAT}">{_escape_xml(str(measure))}</measure>'
    # The format has no negation. The "!" prefix stops other programs from reading the relation as asserted.
    symbol = _SYMBOL_BY_PREDICATE.get(mapping.predicate, mapping.predicate)
    yield _format_element(
        ALIGNMENT_PREFIX + "relation", fields.pop(ALIGNMENT_PREFIX + "relation", "!" * mapping.is_negated + symbol)
    )
    sssom_fields = {
        "predicate_id": mapping.predicate if parse_predicate(symbol) != mapping.predicate else "",
        "mapping_justification": mapping.justification if mapping.justification != UNSPECIFIED else "",
        "comment": mapping.reason,
    }
    yield from (_format_element(field, text) for field, text in (fields | sssom_fields).items() if text)


def _format_element(field: str, value: object) -> str:
    attributes = "" if isinstance(value, str) else f' rdf:datatype="{_JSON}"'
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    if extension := _EXTENSION_IRI.fullmatch(field):
        tag, attributes = f"ext:{extension[2]}", f' xmlns:ext="{_escape_xml(extension[1])}"{attributes}'
    else:
        # Column names may contain characters that are invalid in element names.
        name = field.removeprefix(ALIGNMENT_PREFIX) or field
        tag = re.sub(r"^[^A-Za-z]|_(?=x)|[^\w.-]", lambda c: f"_x{ord(c[0]):04X}_", name, flags=re.ASCII)
        tag = f"sssom:{tag}" if name == field else tag
    return f"<{tag}{attributes}>{_escape_xml(text, quote=False)}</{tag}>"


def _get_field_name(tag: str) -> str:
    namespace = tag[1:].partition("}")[0] if tag.startswith("{") else _ALIGNMENT
    name = re.sub(r"_x([0-9A-F]{4,5})_", lambda code: chr(int(code[1], 16)), _get_local_name(tag))
    if namespace.lower().rstrip("#/").endswith("/alignment"):
        return ALIGNMENT_PREFIX + name
    return name if namespace == _SSSOM else namespace + name


def _get_value(element: Element) -> str:
    """Return the element's rdf:resource, its only child's rdf:about, or its text."""
    inner = _get_attribute(element[0], "about") if len(element) == 1 else ""
    return _get_attribute(element, "resource") or inner or (element.text or "").strip()


def _get_attribute(element: Element, name: str) -> str:
    return next((text.strip() for key, text in element.attrib.items() if _get_local_name(key) == name), "")


def _get_local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _escape_xml(text: str, quote: bool = True) -> str:
    return escape(_INVALID_XML_CHARACTERS.sub(" ", text), quote)
