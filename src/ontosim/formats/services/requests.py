"""`read_requests`: read example services or text queries."""

import os
from typing import Any

from ontosim._core.files import PathLike
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.documents import as_dict, parse_document
from ontosim.formats.services.common import are_sentences, clean_text, read_content
from ontosim.formats.services.syntax import decode_document, detect_markup
from ontosim.formats.services.text_tables import read_headerless_table, read_table_with_header
from ontosim.formats.source import Source, TableInput, read_source, resolve_path
from ontosim.ontology.services import Catalogue, Service

_COLUMN_NAMES = {
    "name": ("id", "query_id", "request_id", "qid", "name"),
    "text": (
        "text",
        "query",
        "request",
        "question",
        "query_text",
        "request_text",
        "prompt",
        "utterance",
        "description",
    ),
}

_Row = tuple[str, str, str]  # Id, text and location.


def read_requests(path: TableInput) -> Catalogue:
    """Read a directory or file of services, or a table or data frame of id and text.

    A text query is a `Service` with the format `text`, a description and no operations.
    Requests without ids are numbered from 1.
    """
    if isinstance(path, str | os.PathLike) and path != "-":
        if str(path).lower().startswith(("http://", "https://")) or resolve_path(path).is_dir():
            return _read_examples(path)
        path = resolve_path(path)
    content = read_content(file := read_source(path))
    if detect_markup(content):
        return _read_examples(file)
    if (text := decode_document(file, content)) is None:
        return _build_text_requests(_read_table_rows(file), file.name)
    try:
        rows = _read_document_rows(parse_document(text), file.name)
    except InputError as error:
        raise InputError(f"Cannot read {file.name}. {error}") from error
    return _build_text_requests(rows, file.name) if rows else _read_examples(file)


def _read_examples(source: Source | PathLike) -> Catalogue:
    from ontosim.formats.services.catalogue import read_catalogue, read_single_file

    return read_single_file(source) if isinstance(source, Source) else read_catalogue(source)


def _read_table_rows(file: Source) -> list[_Row]:
    table = read_table_with_header(file, _COLUMN_NAMES) or read_headerless_table(file, _COLUMN_NAMES)
    if table is None:
        raise InputError(f"Cannot identify the request column of {file.name}. Name the columns id and text.")
    names = table.names or [str(position) for position in range(1, len(table.texts) + 1)]
    return [(names[row], text, table.body.format_location(row)) for row, text in enumerate(table.texts)]


def _read_document_rows(content: Any, name: str) -> list[_Row]:
    """Read a list of texts or records, or a map from id to text. Return [] for any other structure."""
    keys = [key for key in _COLUMN_NAMES["text"] if key != "description"]  # That key identifies a tool.
    if isinstance(content, dict) and not content.keys() & {*keys, "name"} and are_sentences([*content.values()]):
        content = [{"id": key, "text": text} for key, text in content.items()]
    rows = []
    for position, item in enumerate(content if isinstance(content, list) else [content], 1):
        record = {"text": item} if isinstance(item, str) and isinstance(content, list) else as_dict(item)
        declared_id = next((record[key] for key in _COLUMN_NAMES["name"] if key in record), position)
        is_number = type(declared_id) in (int, float)
        identifier = repr(declared_id).removesuffix(".0") if is_number else clean_text(declared_id)
        text = next(filter(None, (clean_text(record.get(key)) for key in keys)), "")
        rows.append((identifier, text, f"item {position} of {name}"))
    return rows if any(text for _, text, _ in rows) else []


def _build_text_requests(rows: list[_Row], source: str) -> Catalogue:
    requests: dict[str, Service] = {}
    for identifier, text, location in rows:
        if not text:
            continue
        if not identifier or identifier in requests:
            problem = f"repeats the id {identifier!r}" if identifier else "has no id"
            raise InputError(f"The request on {location} {problem}. Give each request a unique id.")
        requests[identifier] = Service(identifier, description=clean_text(text), format="text")
    if not requests:
        raise InputError(f"{source} contains no request. Check that it is the right file.")
    if empty_locations := [location for _, text, location in rows if not text]:
        emit_warning(f"Skipped requests with no text: {format_truncated_list(empty_locations)}.")
    return Catalogue(tuple(requests.values()), source)
