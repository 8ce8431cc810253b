"""Helpers shared by the service readers: reference resolution and text cleanup."""

import html
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeGuard
from urllib.parse import unquote

from ontosim.errors import InputError
from ontosim.formats.ontologies.catalogs import is_regular_file
from ontosim.formats.source import Source, read_source

# The largest public OpenAPI documents are under 100 MB.
MAX_FILE_BYTES = 256 << 20
_MIN_CACHED_LENGTH = 256  # Shorter texts are checked faster than they are looked up.

_match_absolute_reference = re.compile(r"[A-Za-z][\w+.-]*:|[/\\]").match
# Only formatting tags, because a token such as <id> in a description is usually a placeholder.
_HTML_TAG = re.compile(
    r"</?(a|b|i|p|br|em|strong|code|pre|ul|ol|li|div|span|img|h[1-6]|table|t[rdh])(\s[^<>]*|/)?>", re.I
)
_HTML_ENTITY = re.compile(r"&#?\w{1,8};")


class NotAServiceError(InputError):
    """The file is well-formed but is not a service description."""


class ReadContext:
    """The state of reading one file. Only relative references to files inside `directory` are resolved."""

    def __init__(self, directory: Path | None, referenced_paths: list[Path]) -> None:
        self._directory, self._referenced_paths = directory, referenced_paths
        self.unresolved_references: dict[str, None] = {}
        """An ordered set."""
        self.warnings: list[str] = []
        """A clause for each cause of missing operations."""

    def resolve_path(self, reference: str, referrer: Path | None) -> Path | None:
        if self._directory is None or referrer is None or _match_absolute_reference(relative := unquote(reference)):
            return None
        path = referrer.parent / relative
        if "\0" in relative or not Path(os.path.realpath(path)).is_relative_to(self._directory.resolve()):
            return None
        self._referenced_paths.append(path)  # Even if it is missing, since it may be created later.
        return path.resolve() if is_regular_file(path) else None


def read_content(file: Source | Path) -> bytes:
    source = read_source(file) if isinstance(file, Path) else file
    content = source.read_content()
    if len(content) > MAX_FILE_BYTES:
        raise NotAServiceError(f"{source.name} exceeds the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
    return bytes(content)


def is_clean(value: object) -> TypeGuard[str]:
    """Return whether `value` is a short text that cleaning would not change. Most names and descriptions are."""
    return (
        type(value) is str
        and len(value) < _MIN_CACHED_LENGTH
        and value.isprintable()
        and not ("  " in value or "<" in value or "&" in value or value != value.strip())
    )


def clean_text(value: object) -> str:
    """Collapse whitespace and remove NUL characters. Return "" for a non-string."""
    return "" if not isinstance(value, str) else value if value.isidentifier() else _normalize_string(value)


@lru_cache(maxsize=4096)  # Repeated references to one long string share one result.
def _normalize_string(value: str) -> str:
    text = " ".join(value.replace("\0", "").split())
    return text if text.isascii() else text.encode(errors="replace").decode()  # JSON allows lone surrogates.


def clean_description(*values: object) -> str:
    """Join the distinct descriptions, with whitespace normalized and HTML removed."""
    texts = filter(None, map(clean_text, values))
    return " ".join(dict.fromkeys(_strip_html(text) if "<" in text or "&" in text else text for text in texts))


def are_sentences(cells: Sequence[Any]) -> bool:
    """Return whether all cells are strings and most contain a space or non-ASCII text."""
    if not all(isinstance(cell, str) for cell in cells):
        return False
    return 2 * sum(" " in cell.strip() or not cell.isascii() for cell in cells) > len(cells)


def _strip_html(text: str) -> str:
    return clean_text(_HTML_ENTITY.sub(lambda entity: html.unescape(entity[0]), _HTML_TAG.sub(" ", text)))
