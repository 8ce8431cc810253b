"""Detection of a file's syntax from its first bytes."""

import re
from pathlib import PurePath
from typing import Literal

from ontosim.formats.documents import match_json_start
from ontosim.formats.source import Source, decode_text

HEAD_BYTES = 1 << 16
_match_xml_start = re.compile(rb"\s*<([?!]|[\w:.-]+(\s|/?>))").match
_match_turtle_start = re.compile(rb"(?:\s+|#[^\n]*)*+(@prefix|@base|(?i:prefix\s+\S*:|base)\s*<|<\w+:\S*>\s)").match
_match_yaml_start = re.compile(r"(?:\s+|#[^\n]*)*+(---|%YAML|(- +)?[\"']?[\w$-]+[\"']?:\s)").match
_search_yaml_keywords = re.compile(
    r"^([\"']?(openapi|swagger|tools|functions)[\"']?|- +(name|type)):", re.MULTILINE
).search


def get_suffix(name: str) -> str:
    return PurePath(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix


def detect_markup(content: bytes) -> Literal["turtle", "xml"] | None:
    head = _extract_head(content)
    return "turtle" if _match_turtle_start(head) else "xml" if _match_xml_start(head) else None


def decode_document(file: Source, content: bytes) -> str | None:
    """Return the text if it is JSON or YAML. Prose is often valid YAML, so YAML needs a known key or suffix."""
    head = _extract_head(content).decode("latin-1")
    has_document_suffix = get_suffix(file.name) in (".json", ".jsonl", ".yaml", ".yml")
    if not (has_document_suffix or match_json_start(head) or _match_yaml_start(head)):
        return None
    text = decode_text(content, file.name)
    return text if has_document_suffix or match_json_start(head) or _search_yaml_keywords(text) else None


def _extract_head(content: bytes) -> bytes:
    """Return the first bytes without NULs or a BOM, so that ASCII patterns match in any encoding."""
    return content[:HEAD_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
