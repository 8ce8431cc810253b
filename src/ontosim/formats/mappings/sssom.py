"""SSSOM/TSV 1.0: reading the YAML header, and writing whole files."""

import csv
import io
import json
import re
from collections.abc import Mapping
from itertools import chain, dropwhile, islice, takewhile
from textwrap import dedent
from typing import Any

from ontosim._core.cache import compute_hash
from ontosim.errors import InputError
from ontosim.formats.cells import parse_number
from ontosim.formats.documents import parse_yaml
from ontosim.formats.mappings.rows import build_mapping_columns
from ontosim.formats.source import Source, decode_text, read_source
from ontosim.formats.writers import FORMULA_PREFIXES
from ontosim.ontology.identifiers import PrefixMap
from ontosim.ontology.mappings import NEEDS_REVIEW, MappingSet

SOURCE_FIELDS = ("subject_source", "object_source")
ALIGNMENT_PREFIX = "alignment_"  # Prefix of the fields and columns that hold Alignment format elements.

_MAX_YAML_DEPTH = 20
_MAX_TITLE_LINES = 10
_IS_COMMENT = re.compile('"?#').match
_FORMULA_CELL = re.compile(rf"\0\s*[{re.escape(''.join(FORMULA_PREFIXES))}]")
_needs_quotes = re.compile(r'["\t\n]').search
_NO_LICENSE = "https://w3id.org/sssom/license/unspecified"
_IS_HEADER = re.compile(r"^\s*(curie_map|mapping_set_\w+|license)\s*:", re.MULTILINE).search


def read_header(file: Source, text: str) -> dict[str, Any]:
    """Return the metadata in the `#` header, or else in a .sssom.yml sidecar file, or else {}."""
    name, header = file.name, _extract_comment_block(text)
    if not _IS_HEADER(header):
        sidecar_path = file.path and file.path.with_name(re.sub(r"(\.sssom)?\.tsv.*", "", name) + ".sssom.yml")
        if not sidecar_path or not sidecar_path.is_file():
            return {}
        name, header = sidecar_path.name, decode_text(read_source(sidecar_path).read_content(), sidecar_path.name)
    metadata = validate_metadata(_parse_yaml_header(header, name), name)
    prefixes = PrefixMap(metadata.get("curie_map", {}))
    return metadata | {field: prefixes.expand(metadata[field]) for field in SOURCE_FIELDS if field in metadata}


def validate_metadata(fields: Any, name: str) -> dict[str, Any]:
    if not isinstance(fields, dict):
        raise InputError(f"The header of {name} must be a YAML mapping of `field: value` lines.")
    metadata = {field: value for field, value in fields.items() if value}
    declared = metadata.get("curie_map", {})
    if not isinstance(declared, dict) or not all(isinstance(base, str) for base in declared.values()):
        raise InputError(f"Invalid curie_map in {name}. Write one indented `prefix: IRI` per line.")
    for field in SOURCE_FIELDS:
        if not isinstance(metadata.get(field, ""), str):
            raise InputError(f"The {field} of {name} must be a single id.")
    return metadata


def format_sssom(mapping_set: MappingSet) -> str:
    prefixes = PrefixMap(mapping_set.metadata.get("curie_map", {}))
    columns = build_mapping_columns(mapping_set.mappings, prefixes.compress)
    cells = (_format_column([name, *values]) for name, values in columns.items())
    body = "\n".join(map("\t".join, zip(*cells, strict=True))) + "\n"
    metadata = dict(mapping_set.metadata)
    extension_names = [
        name for name in (*metadata, *columns) if name.startswith(ALIGNMENT_PREFIX) or name == NEEDS_REVIEW
    ]
    if extension_names and "extension_definitions" not in metadata:
        metadata["extension_definitions"] = [{"slot_name": name} for name in dict.fromkeys(extension_names)]
    return format_sssom_header(metadata, prefixes, compute_hash(body)) + body


def format_sssom_header(metadata: Mapping[str, Any], prefixes: PrefixMap, content_hash: str) -> str:
    """Format the header. The default id derives from `content_hash`, so that output is reproducible."""
    import yaml

    fields = {
        "curie_map": {},
        "mapping_set_id": f"https://w3id.org/sssom/mappings/{content_hash[:32]}",
        "license": _NO_LICENSE,
        **metadata,
        **{field: prefixes.compress(metadata[field]) for field in SOURCE_FIELDS if field in metadata},
    }
    fields["curie_map"] = dict(sorted(prefixes.declared.items()))
    if "mapping_set_confidence" in fields:
        fields["mapping_set_confidence"] = parse_number(str(fields["mapping_set_confidence"]))
    # The JSON round trip removes shared objects, which YAML would write as aliases.
    text = yaml.safe_dump(json.loads(json.dumps(fields, default=str)), sort_keys=False, width=1 << 30)
    return "".join(f"#{line}\n" for line in text.splitlines())


def _format_column(values: list[Any]) -> list[str]:
    """Escape and quote as needed. Searching the joined cells once is several times faster than `csv.writer`."""
    cells = ["" if value is None else str(value) for value in values]
    text = "\0".join(["", *cells])
    if "\r" in text or _FORMULA_CELL.search(text):
        cells = list(map(_escape_cell, cells))
    if any(character in text for character in '"\t\n\r'):
        cells = ['"' + cell.replace('"', '""') + '"' if _needs_quotes(cell) else cell for cell in cells]
    return cells


def _escape_cell(cell: str) -> str:
    """Escape spreadsheet formulas with a leading apostrophe, which the reader removes."""
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if text.lstrip().startswith(FORMULA_PREFIXES) and parse_number(text) is None else text


def _extract_comment_block(text: str) -> str:
    """Return the leading comments, without the quotes and empty cells that spreadsheets add."""
    lines = (line.rstrip("\r\n") for line in io.StringIO(text, newline=None))
    titles = dropwhile(lambda line: not _IS_COMMENT(line), list(islice(lines, _MAX_TITLE_LINES)))
    leading = takewhile(lambda line: _IS_COMMENT(line) or not line.strip('\t,; "'), chain(titles, lines))
    comments = [line for line in leading if "#" in line]
    for delimiter in "\t,;":
        if all(line.endswith(delimiter) for line in comments):
            comments = [line.rstrip(delimiter) for line in comments]
    cells = (next(csv.reader([line], delimiter="\t"))[0] if line[0] == '"' else line for line in comments)
    return dedent("\n".join(cell[1:].rstrip() for cell in cells))


def _parse_yaml_header(header: str, name: str) -> Any:
    """Parse all scalars as strings, so that version 1.10 does not become 1.1."""
    try:
        documents = parse_yaml(header, max_depth=_MAX_YAML_DEPTH, is_literal=True)
    except InputError as error:
        raise InputError(f"The header of {name} is not YAML that SSSOM allows. {error}") from error
    return documents[0] if len(documents) == 1 else documents
